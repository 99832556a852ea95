// What hard particles need before they are searched for pairs.
#pragma once

#include "particles/population.h"

// Collective. Refuses a periodic axis so short that a particle, there already or of this set, could meet two images of
// another.
bool overlaps_check_periods(Population *population, const Set *set, Error *error);
