// Parts of a step, for models that divide it.
#pragma once

#include "core/model.h"

// Part `index` of `count` equal ones.
static inline Step step_part(Step step, int64_t index, int64_t count) {
    const double dt = step.dt / (double)count, start = step.start + (double)index * dt;
    return (Step){start, dt, index + 1 == count ? step.end : start + dt};
}

// What is left of it from `time` on.
static inline Step step_after(Step step, double time) {
    return time == step.start ? step : (Step){time, step.end - time, step.end};
}
