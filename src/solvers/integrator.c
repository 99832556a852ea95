#include "solvers/integrator.h"

#include <stddef.h>

#define STATE REGISTER_STATE
#define SUM REGISTER_SUM
#define START REGISTER_START

// clang-format off
static const Integrator INTEGRATORS[] = {
    {"explicit_euler", .order = 1, .register_count = 1, .stage_count = 1,
     .stages = {{1, 1, {{STATE, STATE, 1}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1},

    {"midpoint", .order = 2, .register_count = 2, .stage_count = 2,
     .stages = {{1. / 2, 2, {{SUM, STATE, 0}, {STATE, STATE, 1. / 2}}},
                {1,      1, {{STATE, SUM, 1}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1. / 4},

    {"heun", .order = 2, .register_count = 2, .stage_count = 2,
     .stages = {{1, 2, {{SUM, STATE, 1. / 2}, {STATE, STATE, 1}}},
                {1, 1, {{STATE, SUM, 1. / 2}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1. / 4},

    // Wray's scheme. Its weights are (1/4, 0, 3/4), so the sum is written once and only read afterwards.
    {"rk3", .order = 3, .register_count = 2, .stage_count = 3,
     .stages = {{8. / 15, 2, {{SUM, STATE, 1. / 4}, {STATE, STATE, 8. / 15}}},
                {2. / 3,  1, {{STATE, SUM, 5. / 12}}},
                {1,       1, {{STATE, SUM, 3. / 4}}}},
     .real_limit = 2.51, .imaginary_limit = 1.73, .upwind_limit = 2.3, .takes_implicit = true},

    {"rk4", .order = 4, .register_count = 3, .stage_count = 4,
     .stages = {{1. / 2, 3, {{START, STATE, 0}, {SUM, STATE, 1. / 6}, {STATE, STATE, 1. / 2}}},
                {1. / 2, 2, {{SUM, SUM, 1. / 3}, {STATE, START, 1. / 2}}},
                {1,      2, {{SUM, SUM, 1. / 3}, {STATE, START, 1}}},
                {1,      1, {{STATE, SUM, 1. / 6}}}},
     .real_limit = 2.78, .imaginary_limit = 2.82},

    {"symplectic_euler", .order = 1, .leap_count = 1, .leaps = {{0, 1, 1}}},
    {"leapfrog", .order = 2, .leap_count = 1, .leaps = {{1. / 2, 1, 1. / 2}}},
    {"velocity_verlet", .order = 2, .leap_count = 2, .leaps = {{0, 1. / 2, 1, .reuses = true}, {0, 1. / 2, 0}}},
};
// clang-format on

const Integrator *integrator_at(int index) {
    return index < LENGTH(INTEGRATORS) ? &INTEGRATORS[index] : NULL;
}

const char *integrator_name(int index) {
    return integrator_at(index) ? integrator_at(index)->name : NULL;
}

bool integrator_advance(const Integrator *integrator, StageFunction *perform, void *model, Step step, Error *error) {
    for (const Stage *stage = integrator->stages; stage < integrator->stages + integrator->stage_count; stage++) {
        const double part = stage->reaches * step.dt;
        const Step span = {step.start, part, stage->reaches == 1 ? step.end : step.start + part};
        if (!perform(model, stage, step.dt, span, error))
            return false;
    }
    return true;
}

bool integrator_leap(const Integrator *integrator, LeapFunction *perform, void *model, Step step, Error *error) {
    double reached = 0;
    for (const Leap *leap = integrator->leaps; leap < integrator->leaps + integrator->leap_count; leap++) {
        reached += leap->before;
        if (!perform(model, leap, step.dt, reached == 1 ? step.end : step.start + reached * step.dt, error))
            return false;
        reached += leap->after;
    }
    return true;
}
