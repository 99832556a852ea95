// Parts of a step, for models that divide it.
#pragma once

#include "core/model.h"

#include <math.h>

// Part `index` of `count` equal ones.
static inline Step step_part(Step step, int64_t index, int64_t count) {
    const double dt = step.dt / (double)count, start = step.start + (double)index * dt;
    return (Step){start, dt, index + 1 == count ? step.end : start + dt};
}

// What is left of it from `time` on.
static inline Step step_after(Step step, double time) {
    return time == step.start ? step : (Step){time, step.end - time, step.end};
}

// Shortens a stable step so that the last few share what is left of the run evenly. A liquid's pressure would be far
// off after a sliver.
static inline double step_share_the_end(const TimeSettings *settings, double time, double limit) {
    enum { LAST_STEPS = 6 };
    const double left = settings->end - time, steps = ceil(left / fmin(settings->cfl * limit, settings->max_dt) - 1e-6);
    return isnan(settings->dt) && steps > 1 && steps <= LAST_STEPS ? left / steps / settings->cfl : limit;
}
