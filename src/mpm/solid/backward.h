// `implicit_euler` for the solid model. Collective unless marked.
#pragma once

#include "mpm/solid/solid.h"

// Lists its monitors in the model's state.
Backward *backward_create(Solid *solid, Error *error);
// Takes NULL too.
void backward_destroy(Backward *backward);
// Local. The memory that it adds for each particle of a compact body.
double backward_bytes(int dim);

// Local. Shortens a step, which may be infinite, to one that follows gravity.
double backward_limit_step(Backward *backward, double dt);
bool backward_advance(Backward *backward, Step step, Error *error);
