// What walls do to one particle in one step: it bounces off them, or rests and slides on them. Local.
#pragma once

#include "particles/walls/path.h"

enum { MOST_SUPPORTS = 4, MOST_HITS = 1000, MOST_RESTS = 32 };

// A wall that the particle rests on.
typedef struct {
    Touch touch;
    double friction;
    Vector hold;          // where it would end if it did not slip
    Vector push, impulse; // what the wall has added to its position and its velocity
} Support;

typedef struct {
    Barriers *barriers; // takes the loads
    double mass, dt;    // without mass, only the path changes
    double load_time;   // that impulses are spread over
    Vector velocity;    // at the end of the step
    Vector gain;        // of velocity in the step, without walls
    Waypoint launch;    // the step's start, or the last bounce
    Support supports[MOST_SUPPORTS];
    int support_count, rest_count;
} Rebound;

// Changes the end of the path and the velocity there.
void rebound_from(Rebound *rebound, Path *path, const Wall *wall, double restitution, double friction);
// A particle that has met so many walls in one step, as one that is being crushed does, stays where it has got to.
static inline bool rebound_is_exhausted(const Rebound *rebound, const Path *path) {
    return path->met_count == MOST_HITS || rebound->rest_count == MOST_RESTS;
}
// Puts the supports' loads on their surfaces.
void rebound_finish(Rebound *rebound);
// Gives the particle a surface's velocity.
void rebound_stick(Rebound *rebound, const Touch *touch);
