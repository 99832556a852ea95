// A model's fields and columns as a calling program reads and writes them. Collective.
#pragma once

#include "core/model.h"
#include "core/team.h"
#include "scene/scene.h"
#include "slurry.h"

typedef struct {
    const Model *model;
    const Field *field; // or else a column
    int component;      // of a staggered field, on its faces; -1 for all, at the centres
    const Column *column;
    int set;
    Text name; // with its group
} Quantity;

// Local. A failure lists the names that there are.
bool quantity_find(Models models, const char *group, const char *name, Quantity *found, Error *error);

// Local. Whether it may be worked out from the fluid's state, which must then have no changes waiting.
bool quantity_follows_fluid(const Quantity *quantity);

bool quantity_read(const Quantity *quantity, slurry_array *array, Error *error);
// Changes nothing unless every rank's array will do. The model then needs its `revise`.
bool quantity_write(const Quantity *quantity, const slurry_array *array, const Domain *domain, Team *team,
                    Error *error);
