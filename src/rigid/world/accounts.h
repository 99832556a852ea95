// The energies and momenta of each set of bodies, and of all, as monitors.
#pragma once

#include "rigid/world.h"

// Local. Release the world's `accounts` with free().
void accounts_create(World *world);
// Collective. The model's `measure`.
bool accounts_measure(void *self, Error *error);
