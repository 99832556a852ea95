// The forces that a calling program adds by callback, which models ask for a batch of points at a time. Local.
#pragma once

#include "slurry.h"

typedef struct {
    const slurry_force *items;
    int count;
} Pushes;

enum { PUSH_BATCH = 256 };

typedef struct {
    double time;
    int count;
    bool are_particles; // with ids and masses
    double position[3][PUSH_BATCH], velocity[3][PUSH_BATCH], mass[PUSH_BATCH];
    int64_t id[PUSH_BATCH];
    double acceleration[3][PUSH_BATCH];
} PushBatch;

bool pushes_act_on(Pushes pushes, const char *target);
// Sets the accelerations to the sum of those that act on the target.
void pushes_evaluate(Pushes pushes, const char *target, PushBatch *batch);
