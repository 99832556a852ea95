// A patch is a set of triangles that hang together across edges which no third triangle shares.
#pragma once

#include "scene/mesh/bvh.h"

typedef struct {
    int32_t first, count;         // in `members`
    int32_t first_rim, rim_count; // in `rims`
    double area;
} Patch;

typedef struct {
    int32_t count;
    Patch *at;
    int32_t *members;  // triangles, patch by patch
    Indices rims;      // the sides on the border of each patch
    int32_t *patch_of; // by triangle
    bool *is_flipped;  // by triangle: whether it must turn to face as most of its patch does
} Patches;

// `rings` is the triangles' edges_link().
Patches patches_find(const Triangles *triangles, const int32_t *rings);
void patches_free(Patches *patches);

// 1 if the side, with its triangle facing as its patch does, runs to the higher of its vertices; otherwise -1.
int patches_direction(const Patches *patches, const Triangles *triangles, int32_t side);
// The sum of that over a patch's sides on the same edge. It is zero unless the patch ends there.
int patches_net_direction(const Patches *patches, const Triangles *triangles, const int32_t *rings, int32_t side);
