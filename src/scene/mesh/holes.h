// Covers the small holes of a surface with triangles.
#pragma once

#include "scene/mesh/bvh.h"

// An edge that the surface runs along in one direction only.
typedef struct {
    int32_t start, end;
} Border;

typedef struct {
    double width; // a hole that is no wider, on average, is a slit
    double area;  // of all other holes together
    double total; // of all holes; a narrow strip is not to be closed by a copy of itself
} HoleLimits;

// Adds the corners of the covers to `corners`, in threes, and sorts the borders. Returns false if the holes pass the
// limits.
bool holes_cover(const Triangles *triangles, Border *borders, size_t count, HoleLimits limits, Indices *corners);
