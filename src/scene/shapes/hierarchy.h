// A tree of boxes, for finding the few of many parts that lie near a point.
#pragma once

#include "scene/vector.h"

typedef struct {
    Bounds bounds;
    int part;
} Leaf;

// Starts zeroed.
typedef struct {
    Leaf *nodes; // each is followed by its first child; a `part` below zero is minus the distance to the second
} Hierarchy;

// Replaces the tree, and reorders the leaves. There must be at least one.
void hierarchy_build(Hierarchy *hierarchy, Leaf *leaves, int count);
void hierarchy_destroy(Hierarchy *hierarchy);

// Visits, roughly the nearest first, each part whose box holds the point or lies within `*reach` of it. A visit may
// lower `*reach`.
typedef void Visit(void *context, int part);
void hierarchy_visit(const Hierarchy *hierarchy, const Vector *point, const double *reach, Visit *visit, void *context);
