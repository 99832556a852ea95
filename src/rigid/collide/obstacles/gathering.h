// The contacts of one body with the pieces of obstacles, joined into patches. Points count from its centre. Local.
#pragma once

#include "rigid/collide/patch.h"
#include "rigid/collide/surroundings.h"

typedef struct {
    int surface;
    double height, least_gap; // the former of the surface, along the normal
    Patch patch;
} Gathered;

typedef struct {
    int dim, count, room;
    double thickness; // of the body
    Gathered heaps[MOST_MEETINGS];
} Gathering;

// Of more than `room` patches, the furthest are dropped.
void gathering_start(Gathering *gathering, int room, const Convex *body);
void gathering_add(Gathering *gathering, int surface, const Manifold *manifold);
// Returns how many.
int gathering_finish(Gathering *gathering, Vector centre, Meeting meetings[]);
