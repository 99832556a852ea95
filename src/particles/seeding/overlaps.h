// What hard particles need before they are searched for pairs.
#pragma once

#include "scene/scene.h"

// Local. Refuses a periodic axis so short that a particle could meet two images of another.
bool overlaps_check_periods(const Domain *domain, double diameter, Error *error);
