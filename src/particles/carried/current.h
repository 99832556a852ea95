// A velocity that formulas give, for tracers that need no fluid. Points count from the domain's origin.
#pragma once

#include "particles/population.h"
#include "solvers/integrator.h"

typedef struct {
    Expression *const *formulas;
    const Integrator *integrator;
    ParticleCase source;
} Current;

// Local, as carrier_velocity(). Returns the first point whose velocity is not finite, or `count` if there is none.
int64_t current_velocity(const Current *current, double time, int64_t count, real *const position[3],
                         real *const velocity[3]);

// Local. A step that resolves the paths from a few points all over the domain. May be infinite, as may the next.
double current_survey(const Current *current, double time);
// Collective. One that resolves those of a sample of the particles, and the motions of obstacles.
double current_step_limit(const Current *current, const Population *population);
