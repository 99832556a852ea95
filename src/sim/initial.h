// `initial.from`: a new run that starts from the state of an earlier one. Collective.
#pragma once

#include "core/model.h"
#include "core/option.h"
#include "core/team.h"
#include "domain/lattice.h"
#include "io/file.h"

typedef struct {
    const char *from; // NULL to start as the case describes
} InitialSettings;

extern const Option INITIAL_OPTIONS[];

// Finds the file that `from` stands for, and checks that it is whole and can fill the lattice. `notes` gets a line on
// each checkpoint that was passed over.
bool initial_find(Team *team, const char *from, const char *model_name, const Lattice *lattice, Path *file,
                  Buffer *notes, Error *error);

// Replaces the seeded fields of a model with those that the file has. `notes` gets a line on which.
bool initial_inherit(Team *team, const char *file, const Model *model, Buffer *notes, Error *error);
