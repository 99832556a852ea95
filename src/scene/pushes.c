#include "scene/pushes.h"

#include <string.h>

bool pushes_act_on(Pushes pushes, const char *target) {
    for (int i = 0; i < pushes.count; i++)
        if (strcmp(pushes.items[i].target, target) == 0)
            return true;
    return false;
}

static void ask(const slurry_force *force, const PushBatch *batch, double acceleration[3][PUSH_BATCH]) {
    const slurry_points at = {batch->time,
                              batch->count,
                              {batch->position[0], batch->position[1], batch->position[2]},
                              {batch->velocity[0], batch->velocity[1], batch->velocity[2]},
                              batch->are_particles ? batch->mass : NULL,
                              batch->are_particles ? batch->id : NULL};
    for (int axis = 0; axis < 3; axis++)
        memset(acceleration[axis], 0, (size_t)batch->count * sizeof(double));
    force->function(&at, (double *[]){acceleration[0], acceleration[1], acceleration[2]}, force->context);
}

void pushes_evaluate(Pushes pushes, const char *target, PushBatch *batch) {
    double further[3][PUSH_BATCH];
    bool is_first = true;
    for (const slurry_force *force = pushes.items; force < pushes.items + pushes.count; force++) {
        if (strcmp(force->target, target) != 0)
            continue;
        ask(force, batch, is_first ? batch->acceleration : further);
        for (int axis = 0; axis < 3 && !is_first; axis++)
            for (int i = 0; i < batch->count; i++)
                batch->acceleration[axis][i] += further[axis][i];
        is_first = false;
    }
}
