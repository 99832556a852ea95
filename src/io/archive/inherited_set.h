// A set of particles from a snapshot or checkpoint of another run, whose origin, columns and ranks may all differ.
#pragma once

#include "io/archive/saved_sets.h"

// Collective. Appends an even share of the set of the same name and dimension, and marks the set as inherited. It takes
// `id`, the COLUMN_GIVEN columns that the file has, and any links. Particles that had left are passed over.
void inherited_set_read(Reader *reader, Team *team, const Particles *particles, int set);
