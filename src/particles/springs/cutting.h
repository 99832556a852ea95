// Makes the nodes and springs of each set from its pattern.
#pragma once

#include "particles/springs/settings.h"

// Local. Checks where the nodes lie and which are pinned, unless they are too many to be quick. `key` is the set's.
bool cutting_check(ParticleCase source, const ClothSettings *own, const char *key, Error *error);
// Collective. The model's `seed`. An inherited node keeps its place and velocity, and gets all else from its id.
bool cutting_seed(void *self, Error *error);
// Collective. Its `start`, which refuses inherited nodes that cannot be those of their pattern.
bool cutting_start(void *self, Error *error);
