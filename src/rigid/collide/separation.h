// The direction in which two solids lie furthest apart, or overlap least. Local.
#pragma once

#include "rigid/collide/support.h"

typedef struct {
    Vector normal; // from the second to the first
    double gap;    // along it; never more than the true one
    Vector point;  // of the first, where that gap is
} Separation;

// Returns false as soon as the gap is known to be `margin` or more.
bool separation_find(Placed first, Placed second, double margin, Separation *separation);

// The second solid is a point. The frame's axes may have any lengths.
Separation separation_from_point(Placed solid, Vector point);

// The rest is shared by separation.c and overlap.c. Both search the set of all differences between a point of the
// first core and a point of the second, which holds the origin if the cores overlap.
typedef struct {
    Vector at, on_first;
} Difference;

typedef struct {
    int count;
    Difference corners[4];
    double weights[4]; // of its point that is nearest to the origin
} Simplex;

static inline Vector simplex_point(const Simplex *simplex) {
    Vector point = {0};
    for (int k = 0; k < simplex->count; k++)
        point = vector_step(point, simplex->weights[k], simplex->corners[k].on_first);
    return point;
}

// The one that lies least far along a normal.
static inline Difference difference_lowest(Placed first, Placed second, Vector normal) {
    const Vector on_first = placed_core_support(first, vector_scale(-1, normal));
    return (Difference){vector_subtract(on_first, placed_core_support(second, normal)), on_first};
}

// Of a triangle's corners, for the point of its plane that is nearest to the origin. They are not finite if it has
// none.
static inline Vector triangle_weights(Vector a, Vector b, Vector c) {
    const Vector ab = vector_subtract(b, a), ac = vector_subtract(c, a), normal = vector_cross(ab, ac);
    const Vector turned = vector_scale(1 / vector_dot(normal, normal), vector_cross(normal, a));
    const double second = vector_dot(turned, vector_scale(-1, ac)), third = vector_dot(turned, ab);
    return (Vector){{1 - second - third, second, third}};
}

// Of the cores, given a simplex that holds the origin or comes very close.
Separation overlap_find(Placed first, Placed second, const Simplex *simplex);
