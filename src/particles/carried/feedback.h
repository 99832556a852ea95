// Returns momentum to the fluid. It is spread over the cells round each particle, and each cell gives half of its part
// to either face. So the faces get exactly what the particles lost, but for those that bound the domain: a wall bears
// their share directly, and at an open face it leaves.
#pragma once

#include "domain/deposit.h"
#include "particles/population.h"
#include "scene/medium.h"

enum { COUPLING_ONE_WAY, COUPLING_TWO_WAY };
// NULL past the last.
const char *coupling_name(int index);
// Local, and `key` is a set's. They refuse two-way coupling without a fluid, a fluid whose density is not stated, and
// one that round particles with mass cannot feel the drag of.
bool coupling_check_push(ParticleCase source, int coupling, const char *key, Error *error);
bool coupling_check_density(ParticleCase source, const char *key, Error *error);
bool coupling_check_fluid(ParticleCase source, const char *key, Error *error);

// Collective. Hands over the momentum that has been deposited, after so many passes of smoothing, and clears it.
void feedback_deliver(Deposit *deposit, const int passes[3], Quad *momentum, const Medium *medium);
// The same for momentum that has been collected and smoothed already.
void feedback_give(Deposit *deposit, Quad *momentum, const Medium *medium);
