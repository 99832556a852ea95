// Fields of the fluid at the places of particles, as columns for snapshots.
#pragma once

#include "particles/population.h"
#include "scene/medium.h"

// Local. Checks that the fluid, which may be NULL, has fields of these names.
bool record_validate(const Named *names, const FluidOutline *fluid, const char *key, Error *error);

typedef struct Record Record;

// Local. Adds a column for each name. NULL if there are none. The particles must follow the fluid's layout.
Record *record_create(Population *population, const Named *names, const Medium *medium);
void record_destroy(Record *record);
// Collective. Fills the columns from the fluid's present state.
bool record_refresh(Record *record, Error *error);
