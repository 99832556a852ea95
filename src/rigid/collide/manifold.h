// Where two solids touch, or soon may. Points count from the domain's origin. Local.
#pragma once

#include "rigid/collide/support.h"

enum { MOST_POINTS = 4 }; // and 2 in 2D

// Points that share a normal, and span the patch in which the two can press on each other.
typedef struct {
    int count;
    Vector normal;              // the way in which the first is pushed
    Vector points[MOST_POINTS]; // on the surface of the first
    double gaps[MOST_POINTS];   // along the normal; negative where they overlap
} Manifold;

// Of one or more.
static inline int deepest_of(const double gaps[], int count) {
    int deepest = 0;
    for (int k = 1; k < count; k++)
        deepest = gaps[k] < gaps[deepest] ? k : deepest;
    return deepest;
}

static inline double manifold_least_gap(const Manifold *manifold) {
    return manifold->gaps[deepest_of(manifold->gaps, manifold->count)];
}

// The place on the second solid that one of the points faces.
static inline Vector manifold_place(const Manifold *manifold, int point) {
    return vector_step(manifold->points[point], -manifold->gaps[point], manifold->normal);
}

static inline Vector manifold_nearest_place(const Manifold *manifold) {
    return manifold_place(manifold, deepest_of(manifold->gaps, manifold->count));
}

// Keeps points whose gap is under `margin`, and returns whether there are any. Solids with flush faces that could meet
// only along the edge of those faces, as neighbours across a seam do, slide past each other and have none.
bool manifold_between(const Convex *first, const Frame *first_frame, const Convex *second, const Frame *second_frame,
                      double margin, Manifold *manifold);

// Whether the first, moving by `move` as the second sees it, only skims a face that it is flush with, although the
// manifold stands in its way. That is how a ball meets the edge of the next tile; drop the manifold, or the ball hops.
bool manifold_is_skimmed(const Manifold *manifold, Placed first, Placed second, Vector move);

// The second solid is all that lies behind a plane.
bool manifold_with_plane(const Convex *convex, const Frame *frame, Vector point, Vector normal, double margin,
                         Manifold *manifold);

// The second solid is a triangle with an area, in 3D. With a `normal`, only what lies over it that way counts.
bool manifold_with_triangle(const Convex *convex, const Frame *frame, const Vector corners[3], const Vector *normal,
                            double margin, Manifold *manifold);
