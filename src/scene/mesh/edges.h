// Which triangles meet at each edge. Side 3 t + k of triangle t runs from its corner k to the next.
#pragma once

#include "io/input/triangles.h"

// Faces that meet at a smaller angle, in radians, lie on one another.
static const double FLAT_ANGLE = 1e-3;

static inline int32_t side_start(const Triangles *triangles, int32_t side) {
    return triangles->corners[side / 3][side % 3];
}

static inline int32_t side_end(const Triangles *triangles, int32_t side) {
    return triangles->corners[side / 3][(side + 1) % 3];
}

// The corner that is not on the side.
static inline int32_t side_apex(const Triangles *triangles, int32_t side) {
    return triangles->corners[side / 3][(side + 2) % 3];
}

// Links the sides on each edge in a ring, and returns each side's successor, for the caller to free.
int32_t *edges_link(const Triangles *triangles);

// Whether the side is the lowest on an edge that lacks a triangle: it has an odd number, or they all lie on one
// another.
bool edges_is_loose(const Triangles *triangles, const int32_t *rings, int32_t side);

// Removes the triangles that repeat another, whichever way they face, and renews the rings. Returns for each that
// stays whether it had a copy, for the caller to free.
bool *edges_drop_copies(Triangles *triangles, int32_t **rings);
