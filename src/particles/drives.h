// What changes round a population in time, and so limits the step that its model chooses: gravity, moving obstacles,
// births and deaths. Local, and the same on every rank.
#pragma once

#include "particles/population.h"
#include "scene/variation.h"

// Those components of a vector of formulas that change in time. There are none where the case fixes the step.
typedef struct {
    Variation components[3];
    int count;
} Trend;

// The formulas may be NULL.
Trend trend_create(const Population *population, Expression *const formulas[3], double horizon);
// The longest step from `time`, up to `dt`, that follows it.
double trend_step_limit(const Trend *trend, double time, double dt);

typedef struct {
    const Population *population;
    double horizon;       // how long the run may last
    double emission_step; // the longest while a set has `emit`
    Trend gravity;
} Drives;

// How long the run may last.
double drives_horizon(const Population *population);
Drives drives_create(const Population *population);
// The longest step from the population's time, up to `dt`, that follows them, and in which no surface sweeps further
// than `distance`.
double drives_step_limit(const Drives *drives, double dt, double distance);
// Its size at the start, for plans; 0 if that is not finite, which the run will report.
double drives_first_gravity(const Scene *scene);

// In which something that starts at this speed goes so far.
static inline double time_to_cover(double distance, double speed, double acceleration) {
    return 2 * distance / (speed + sqrt(speed * speed + 2 * acceleration * distance));
}
