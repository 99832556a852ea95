// The values at and beyond the faces of the domain that make the carrier's spline right there. Local.
#pragma once

#include "domain/block.h"
#include "scene/scene.h"

// The arrays come with the fluid's own ghosts, and the result holds in all but the outermost layer of the halo. The
// widths are indexed by a cell's place in the block's box.
void rim_fit(const Block *block, const Domain *domain, const real *const inverse_widths[3], real *const velocity[3]);
