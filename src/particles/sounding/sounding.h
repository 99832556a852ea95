// What probes and gauges read of particles that fill space. Points are in the case's coordinates, and lie in the
// domain.
#pragma once

#include "particles/population.h"

// Local. The axis that gravity mostly follows at the start; the last one where it leaves a doubt.
int sounding_vertical_axis(const Scene *scene);

// Collective. Gives each point the velocity and the pressure, SOUNDING_VALUES in all; zeros in the air.
enum { SOUNDING_VALUES = 4 };
bool sounding_flow(Population *population, const Vector points[], int64_t count, double values[], Error *error);
// Collective. Gives each point the height of the liquid in the column through it.
bool sounding_heights(Population *population, const Vector points[], int64_t count, double heights[], Error *error);
