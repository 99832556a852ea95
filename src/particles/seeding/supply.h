// How many particles an emitter owes: the integral of its rate. Local.
#pragma once

#include "particles/seeding/settings.h"

// Starts zeroed.
typedef struct {
    double time, total;
} Supply;

// Brings the total up to a later time. Fails, by key, where the rate is negative or not finite.
bool supply_advance(Supply *supply, const Emission *emit, double time, Error *error);
// The whole particles in it.
int64_t supply_count(Supply supply);
