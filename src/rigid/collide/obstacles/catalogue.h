// The convex solids among the parts of obstacles, made once. Local.
#pragma once

#include "rigid/collide/convex.h"

typedef struct {
    const Shape *shape;
    Convex convex; // for a cylinder without ends, a length of it that is longer than any body
    Frame frame;
} ConvexPart;

// Starts zeroed.
typedef struct {
    ConvexPart *parts;
    size_t count, capacity;
} Catalogue;

// Adds all that a shape is made of. Sort them before looking for any.
void catalogue_add(Catalogue *catalogue, const Shape *shape, const Space *space);
void catalogue_sort(Catalogue *catalogue);
void catalogue_destroy(Catalogue *catalogue);

// For a box, a sphere, a capsule, a cylinder or a cone.
const ConvexPart *catalogue_find(const Catalogue *catalogue, const Shape *shape);
