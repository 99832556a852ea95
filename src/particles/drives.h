// What changes round a population in time, and so limits the step that its model chooses: gravity, moving obstacles,
// births and deaths. Local, and the same on every rank.
#pragma once

#include "particles/population.h"
#include "scene/variation.h"

typedef struct {
    const Population *population;
    double horizon;       // how long the run may last
    double emission_step; // the longest while a set has `emit`
    Variation gravity[3];
    int gravity_count;
} Drives;

Drives drives_create(const Population *population);
// The longest step from the population's time, up to `dt`, that follows them, and in which no surface sweeps further
// than `distance`.
double drives_step_limit(const Drives *drives, double dt, double distance);
// Its size at the start, for plans; 0 if that is not finite, which the run will report.
double drives_first_gravity(const Scene *scene);
