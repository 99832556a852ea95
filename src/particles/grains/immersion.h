// Grains in a fluid: buoyancy, drag, and the impulse that goes back. Collective unless marked.
#pragma once

#include "particles/grains/grain.h"

// Local. Checks a set against the fluid, or the lack of one, and adds to its plan.
bool immersion_plan(ParticleCase source, const GrainSettings *own, const char *key, SetPlan *plan, Error *error);

// Local, and adds columns. NULL if the case has no fluid.
Immersion *immersion_create(Grains *grains, const struct Carrier *carrier);
void immersion_destroy(Immersion *immersion);

// Once the grains' sizes have been surveyed.
bool immersion_start(Immersion *immersion, Error *error);
// Local. The longest step that the fluid may take; the grains take substeps within it.
double immersion_step_limit(const Immersion *immersion);

// Tells each grain the fluid's velocity and its own resistance, which hold throughout the step.
bool immersion_begin(Immersion *immersion, Step step, Error *error);
// Local. Until the next step, grains that were born in this one are alone in a fluid that moves as they were launched.
void immersion_welcome(const Immersion *immersion);
// Local. Adds drag and buoyancy to a leap that these rows have just made. `begin` starts a register.
void immersion_leap(const Immersion *immersion, const Sweep *sweep, const Load *loads, int64_t begin, int64_t end);
// Gives the fluid what the drag has taken.
void immersion_end(Immersion *immersion, Step step);
