// Values between the points at which a field is stored.
#pragma once

#include "core/real.h"
#include "domain/block.h"

// The cell that holds a point. Cells are half-open, and the domain's far faces belong to the last ones.
void interpolation_find_cell(const Lattice *lattice, const double position[3], int64_t cell[3]);

// Linear along each axis. The point's cell is in the block's box, and the array's halo, with corners, is valid.
double interpolate(const Block *block, const real *array, int location, const double position[3]);
