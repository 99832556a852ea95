#include "scene/mesh/bvh.h"

#include "core/memory.h"
#include "core/random.h"

#include <stdlib.h>

typedef struct {
    float centre[3];
    int32_t item;
} Entry;

static int widest_axis(const Entry *entries, int64_t count) {
    Bounds box = NOWHERE;
    for (int64_t i = 0; i < count; i++)
        bounds_include(&box, (Vector){{entries[i].centre[0], entries[i].centre[1], entries[i].centre[2]}});
    return vector_largest_axis(vector_subtract(box.high, box.low));
}

// Moves the entries below the limit to the front, without a branch to mispredict, and returns their number.
static int64_t partition(Entry *entries, int64_t count, int axis, float limit) {
    int64_t below = 0;
    for (int64_t i = 0; i < count; i++) {
        const Entry entry = entries[i];
        entries[i] = entries[below];
        entries[below] = entry;
        below += entry.centre[axis] < limit;
    }
    return below;
}

// Quickselect: brings the `wanted` lowest entries to the front.
static void select_lowest(Entry *entries, int64_t count, int64_t wanted, int axis) {
    while (wanted > 0 && wanted < count) {
        const float pivot = entries[random_mix((uint64_t)count) % (uint64_t)count].centre[axis];
        int64_t below = partition(entries, count, axis, pivot);
        if (below == 0) {
            below = partition(entries, count, axis, nextafterf(pivot, INFINITY));
            if (below >= wanted)
                return;
        }
        if (below >= wanted)
            count = below;
        else
            entries += below, count -= below, wanted -= below;
    }
}

// Cuts at powers of two, so that every node but the last of its level is full.
static void arrange(Entry *entries, int64_t count) {
    if (count <= FLOAT_LANES)
        return;
    int64_t first = FLOAT_LANES;
    while (2 * first < count)
        first *= 2;
    select_lowest(entries, count, first, widest_axis(entries, count));
    arrange(entries, first);
    arrange(entries + first, count - first);
}

static int32_t *order_items(int32_t count, Bounds (*box_of)(const void *, int32_t), const void *items) {
    Entry *entries = ALLOCATE(Entry, count);
    for (int32_t item = 0; item < count; item++) {
        const Bounds box = box_of(items, item);
        const Vector centre = vector_between(box.low, box.high, 0.5);
        entries[item] = (Entry){{(float)centre.at[0], (float)centre.at[1], (float)centre.at[2]}, item};
    }
    arrange(entries, count);
    int32_t *order = ALLOCATE(int32_t, count);
    for (int32_t place = 0; place < count; place++)
        order[place] = entries[place].item;
    free(entries);
    return order;
}

static Bounds node_box(const BvhNode *node) {
    Bounds box = NOWHERE;
    for (int lane = 0; lane < FLOAT_LANES && node->low[0][lane] < INFINITY; lane++) {
        bounds_include(&box, (Vector){{node->low[0][lane], node->low[1][lane], node->low[2][lane]}});
        bounds_include(&box, (Vector){{node->high[0][lane], node->high[1][lane], node->high[2][lane]}});
    }
    return box;
}

// Rounding keeps the order of numbers, so boxes that meet as doubles still meet as floats.
static void set_lane(BvhNode *nodes, int64_t child, Bounds box) {
    for (int axis = 0; axis < 3; axis++) {
        nodes[child / FLOAT_LANES].low[axis][child % FLOAT_LANES] = (float)box.low.at[axis];
        nodes[child / FLOAT_LANES].high[axis][child % FLOAT_LANES] = (float)box.high.at[axis];
    }
}

Bvh bvh_build(int32_t count, Bounds (*box_of)(const void *items, int32_t item), const void *items) {
    Bvh bvh = {.count = count, .order = order_items(count, box_of, items)};
    for (int64_t children = count;; bvh.top++) {
        const int64_t nodes = children ? floats_round_up(children) / FLOAT_LANES : 1;
        bvh.levels[bvh.top] = ALLOCATE(BvhNode, nodes);
        for (int64_t child = 0; child < nodes * FLOAT_LANES; child++)
            set_lane(bvh.levels[bvh.top], child,
                     child >= children ? NOWHERE
                     : bvh.top == 0    ? box_of(items, bvh.order[child])
                                       : node_box(&bvh.levels[bvh.top - 1][child]));
        if (nodes == 1)
            return bvh;
        children = nodes;
    }
}

void bvh_free(Bvh *bvh) {
    for (int level = 0; level <= bvh->top; level++)
        free(bvh->levels[level]);
    free(bvh->order);
    *bvh = (Bvh){0};
}

typedef struct {
    const Bvh *bvh;
    float low[3], high[3];
    void (*visit)(void *context, int32_t item);
    void *context;
} Visit;

static void visit_node(const Visit *visit, int level, int32_t index) {
    const BvhNode *node = &visit->bvh->levels[level][index];
    FloatsMask meets = node->low[0] <= node->high[0];
    for (int axis = 0; axis < 3; axis++)
        meets &= (node->low[axis] <= visit->high[axis]) & (node->high[axis] >= visit->low[axis]);
    for (uint32_t lanes = floats_bits(meets); lanes; lanes &= lanes - 1) {
        const int32_t child = index * FLOAT_LANES + __builtin_ctz(lanes);
        if (level > 0)
            visit_node(visit, level - 1, child);
        else
            visit->visit(visit->context, visit->bvh->order[child]);
    }
}

void bvh_visit(const Bvh *bvh, Bounds region, void (*visit)(void *context, int32_t item), void *context) {
    const Vector low = region.low, high = region.high;
    visit_node(&(Visit){bvh,
                        {(float)low.at[0], (float)low.at[1], (float)low.at[2]},
                        {(float)high.at[0], (float)high.at[1], (float)high.at[2]},
                        visit,
                        context},
               bvh->top, 0);
}

void indices_add(Indices *indices, int32_t index) {
    indices->at = memory_reserve(indices->at, &indices->capacity, indices->count + 1, sizeof index);
    indices->at[indices->count++] = index;
}

static void add_found(void *found, int32_t item) {
    indices_add(found, item);
}

void bvh_find(const Bvh *bvh, Bounds region, Indices *found) {
    found->count = 0;
    bvh_visit(bvh, region, add_found, found);
}
