// What two models of one case do to each other: they meet, they pass with a note in the summary, or the case is
// refused. All local.
#pragma once

#include "core/memory.h"
#include "grid/fluid.h"
#include "mpm/mpm.h"
#include "rigid/rigid.h"

#include <stdio.h>

// The fluid, the sets of particles and the bodies of a case.
typedef struct {
    struct Party *parties;
    int count;
} Together;

// `sets` are those under `particles`. The result lasts as long as they and the arena do.
Together together_list(const Scene *scene, bool has_fluid, const Named *sets, const MpmSettings *mpm,
                       const RigidSettings *rigid, Arena *arena);
bool together_check(const Together *together, Error *error);
// The summary's lines on what does not meet. `plans` are those of the sets.
void together_print_notes(const Together *together, const SetPlan plans[], FILE *stream);
