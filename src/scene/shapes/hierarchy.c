#include "scene/shapes/hierarchy.h"

#include "core/memory.h"

#include <stdlib.h>

static Vector middle(const Leaf *leaf) {
    return bounds_centre(leaf->bounds, (Vector){0});
}

// Moves to the front the leaves in the lower half of the widest spread, and counts them.
static int split(Leaf *leaves, int count) {
    Bounds spread = NOWHERE;
    for (int i = 0; i < count; i++)
        bounds_include(&spread, middle(&leaves[i]));
    const Vector size = vector_subtract(spread.high, spread.low);
    const int axis = vector_largest_axis(size);

    int lower = 0;
    for (int i = 0; i < count; i++)
        if (middle(&leaves[i]).at[axis] < spread.low.at[axis] + size.at[axis] / 2) {
            const Leaf moved = leaves[i];
            leaves[i] = leaves[lower];
            leaves[lower++] = moved;
        }
    return lower > 0 && lower < count ? lower : count / 2;
}

static void build(Leaf *node, Leaf *leaves, int count) {
    if (count == 1) {
        *node = *leaves;
        return;
    }
    const int lower = split(leaves, count), second = 2 * lower;
    build(node + 1, leaves, lower);
    build(node + second, leaves + lower, count - lower);
    *node = (Leaf){bounds_union(node[1].bounds, node[second].bounds), -second};
}

void hierarchy_build(Hierarchy *hierarchy, Leaf *leaves, int count) {
    free(hierarchy->nodes);
    hierarchy->nodes = ALLOCATE(Leaf, 2 * count - 1);
    build(hierarchy->nodes, leaves, count);
}

void hierarchy_destroy(Hierarchy *hierarchy) {
    free(hierarchy->nodes);
}

typedef struct {
    const Vector *point;
    const double *reach;
    Visit *visit;
    void *context;
} Walk;

static inline double squared_gap(const Walk *walk, const Leaf *node) {
    double sum = 0;
    for (int axis = 0; axis < 3; axis++) {
        const double excess = larger(bounds_excess(&node->bounds, *walk->point, axis), 0);
        sum += excess * excess;
    }
    return sum;
}

static inline bool is_in_reach(const Walk *walk, double squared) {
    return squared <= *walk->reach * larger(*walk->reach, 0);
}

static void descend(const Walk *walk, const Leaf *node) {
    while (node->part < 0) {
        const Leaf *const children[2] = {node + 1, node - node->part};
        const double gaps[2] = {squared_gap(walk, children[0]), squared_gap(walk, children[1])};
        const int nearer = gaps[1] < gaps[0];
        if (is_in_reach(walk, gaps[nearer]))
            descend(walk, children[nearer]);
        if (!is_in_reach(walk, gaps[!nearer]))
            return;
        node = children[!nearer];
    }
    walk->visit(walk->context, node->part);
}

void hierarchy_visit(const Hierarchy *hierarchy, const Vector *point, const double *reach, Visit *visit,
                     void *context) {
    descend(&(Walk){point, reach, visit, context}, hierarchy->nodes);
}
