// `initial.from`: a new run that starts from the state of an earlier one. Collective.
#pragma once

#include "core/model.h"
#include "core/option.h"
#include "core/team.h"
#include "io/file.h"
#include "particles/particles.h"

typedef struct {
    const char *from; // NULL to start as the case describes
} InitialSettings;

extern const Option INITIAL_OPTIONS[];

// Finds the file that `from` stands for, and checks that it is whole and has something for the case's models. `notes`
// gets a line on each checkpoint that was passed over.
bool initial_find(Team *team, const char *from, ParticleCase heirs, Path *file, Buffer *notes, Error *error);

// Local. Corrects the plans' counts by those of the sets in a snapshot or checkpoint.
void initial_count_sets(const char *file, ParticleCase heirs, SetPlan plans[]);

// Gives a model the fields and sets that the file has, and seeds the rest. `notes` gets a line on which.
bool initial_inherit(Team *team, const char *file, const Domain *domain, const Model *model, Buffer *notes,
                     Error *error);
