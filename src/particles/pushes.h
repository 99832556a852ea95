// The calling program's forces on particles. Local.
#pragma once

#include "particles/population.h"

// The acceleration of each row, followed by zeros for the ghosts and a register more, or NULL if no set is pushed. It
// is asked for at `time`, where the rows will be after moving on at `velocity` for `ahead`. The population owns the
// array, which holds until the next call. A failure waits in `local_error`.
Quad *population_find_pushes(Population *population, const Column *velocity, double time, double ahead);

// Adds to the velocities what those forces give in a step, as they are half-way through it.
void population_kick(Population *population, Step step);
