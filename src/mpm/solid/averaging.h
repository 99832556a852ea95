// Keeps weakly compressible liquids from locking, by averaging their pressure over the nodes after each step.
#pragma once

#include "mpm/solid/solid.h"

// Local, and adds columns. NULL if no body is a liquid.
Averaging *averaging_create(Solid *solid);
void averaging_destroy(Averaging *averaging);

// Local, before a step.
void averaging_begin(const Averaging *averaging);
// Collective, once the step has been finished.
void averaging_finish(Averaging *averaging, Step step);
