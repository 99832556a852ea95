// A bounding volume hierarchy with one child in each lane of a register.
//
// The tree is complete, so it needs no links: lane l of node n holds node n * FLOAT_LANES + l of the level below, and
// at level 0 that place in `order`. Boxes are floats, so items should lie round the origin.
#pragma once

#include "core/floats.h"
#include "scene/mesh/facet.h"

typedef struct {
    Floats low[3], high[3]; // an unused lane has an empty box
} BvhNode;

enum { BVH_MAX_LEVELS = 16 };

typedef struct {
    int32_t count, *order; // the items, with neighbours in space side by side
    int top;               // the level of the root
    BvhNode *levels[BVH_MAX_LEVELS];
} Bvh;

Bvh bvh_build(int32_t count, Bounds (*box_of)(const void *items, int32_t item), const void *items);
void bvh_free(Bvh *bvh);

// Starts zeroed, and may be reused; release `at` with free().
typedef struct {
    int32_t *at;
    size_t count, capacity;
} Indices;

void indices_add(Indices *indices, int32_t index);

// Calls `visit` for each item whose box meets the region.
void bvh_visit(const Bvh *bvh, Bounds region, void (*visit)(void *context, int32_t item), void *context);
// Lists them instead.
void bvh_find(const Bvh *bvh, Bounds region, Indices *found);
