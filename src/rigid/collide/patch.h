// The region in which two solids face each other, and the few of its points that a manifold keeps. Local.
#pragma once

#include "rigid/collide/manifold.h"
#include "rigid/collide/support.h"

// These two are shares of the thickness of the thinner solid. Gaps that differ by less than the first are as good as
// equal, and the steadier choice is taken. Faces within the second of one plane are flush: it is several times what a
// load presses a contact in by.
static const double GAP_SLACK = 2e-4, FLUSH_SLACK = 0.01;
// The cosine from which faces count as parallel.
static const double PARALLEL_FACES = 0.9995;
// Lines that cross at a greater sine than this meet in one point.
static const double CROSSING = 0.2;

enum { MOST_PATCH_POINTS = 2 * MOST_CORNERS + 2 };

// A manifold with more room.
typedef struct {
    int count;
    Vector normal;
    Vector points[MOST_PATCH_POINTS];
    double gaps[MOST_PATCH_POINTS];
} Patch;

// There must be room. Clipping leaves some for one more.
static inline void patch_add(Patch *patch, Vector point, double gap) {
    patch->points[patch->count] = point;
    patch->gaps[patch->count++] = gap;
}

// The corners of what two features share when they are seen along the normal. There may be none.
void patch_clip(Patch *patch, const Feature *first, const Feature *second, Vector normal, double thickness);
// A line that lies along a side of a face leaves the face just anywhere, although it rests on all that side. Adds the
// ends of what the two share.
void patch_include_sides(Patch *patch, const Feature *first, const Feature *second, double thickness);

// Of the points whose gap is under `margin`, keeps the deepest and those that span the most. Returns whether any are.
bool patch_reduce(Patch *patch, double margin, double thickness, Manifold *manifold);
