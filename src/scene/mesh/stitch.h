// Closes the gaps and T-junctions between triangles that should share an edge.
#pragma once

#include "io/input/triangles.h"

// The triangles lie within a distance of 1 from the origin. Returns the result's edges_link().
int32_t *stitch(Triangles *triangles, double widest_gap);
