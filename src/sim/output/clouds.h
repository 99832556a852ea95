// Running means of the sets of particles on the places of some moments. Private to moments.c.
#pragma once

#include "sim/output/moments.h"

// Local. A bound on the tallies that they add, and so on the statistics too.
int clouds_tally_count(Models models);
// Local. Adds the tallies and statistics of each set that has a velocity.
void clouds_plan(Moments *moments);
void clouds_destroy(Moments *moments);
// Collective, as moments_add().
bool clouds_add(Moments *moments, double share, Error *error);
