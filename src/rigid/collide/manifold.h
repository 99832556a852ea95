// Where two solids touch, or soon may. Points count from the domain's origin. Local.
#pragma once

#include "rigid/collide/convex.h"

enum { MOST_POINTS = 4 }; // and 2 in 2D

// Points that share a normal, and span the patch in which the two can press on each other.
typedef struct {
    int count;
    Vector normal;              // the way in which the first is pushed
    Vector points[MOST_POINTS]; // on the surface of the first
    double gaps[MOST_POINTS];   // along the normal; negative where they overlap
} Manifold;

// Keeps points whose gap is under `margin`, and returns whether there are any.
bool manifold_between(const Convex *first, const Frame *first_frame, const Convex *second, const Frame *second_frame,
                      double margin, Manifold *manifold);
