// What passes between the fluid and the particles in it. The fluid steps first, the carrier follows it, and then the
// particles step; the momentum that they return waits for the fluid's next step.
#pragma once

#include "grid/fluid.h"
#include "particles/carried/carrier.h"
#include "particles/particles.h"

// Local. Adds what the sets ask of the fluid to its plan.
void coupling_plan(const SetPlan sets[], int set_count, FluidPlan *fluid);
// Collective. NULL unless a set needs the fluid, whose model must then stay where it is.
Carrier *coupling_create_carrier(const SetPlan sets[], int set_count, Team *team, const Scene *scene,
                                 const Model *fluid);
// Collective. For after a model has taken a step or, with one of no length, has started or resumed. `carrier` may be
// NULL.
void coupling_pass_on(Carrier *carrier, Team *team, const Model *model, Step step);
