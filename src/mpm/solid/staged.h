// The explicit Runge-Kutta schemes for the solid model. Collective unless marked.
#pragma once

#include "mpm/solid/solid.h"

// Local.
Staged *staged_create(Solid *solid);
// Local. Takes NULL too.
void staged_destroy(Staged *staged);
// Local. The memory that it adds for each particle.
double staged_bytes(const Integrator *integrator, int dim);

bool staged_advance(Staged *staged, Step step, Error *error);
