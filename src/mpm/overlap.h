// Bodies that would share space.
#pragma once

#include "mpm/mpm.h"

// Local. Says which earlier shapes keep a part of this body's; empty if none does.
Text overlap_describe(ParticleCase source, const SetSettings *settings);
// Local, before seeding. Makes each shape that is to be filled leave out the earlier ones.
void overlap_give_way(Population *population);
// Collective, after it. Refuses the overlaps that remain, with particles from a file or an earlier run.
bool overlap_check(const Continuum *continuum, Error *error);
