// The surface of obstacles inside a box of cells, at the grid's resolution: triangles, or in 2D lines. Local.
#pragma once

#include "scene/obstacles.h"
#include "scene/vector.h"

// Each cell lists as many points as the lattice has axes, anticlockwise as seen from the fluid; a line has the solid on
// its left.
typedef struct {
    Vector *points;
    int64_t *cells;
    int64_t point_count, cell_count;
} Contour;

Contour contour_create(const Obstacles *obstacles, const Lattice *lattice, Box cells);
void contour_destroy(Contour *contour);
