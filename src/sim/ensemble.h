// A case's models, which take their steps together. The fluid goes first, so that the others can follow it. Collective.
#pragma once

#include "sim/case.h"
#include "sim/coupling.h"

typedef struct {
    Models models;
    const Model *fluid; // NULL if there is none
    Carrier *carrier;   // NULL unless particles need the fluid
    Team *team;
} Ensemble;

// `notes` gets a line on each thing that the user should know. Call ensemble_destroy() whether or not it succeeds.
bool ensemble_create(Ensemble *ensemble, const Case *source, Team *team, Buffer *notes, Error *error);
void ensemble_destroy(Ensemble *ensemble);

// Each does for all models what ModelOperations describes. `initial` is the file to inherit from, or empty.
bool ensemble_start(Ensemble *ensemble, const Case *source, const char *initial, Buffer *notes, Error *error);
bool ensemble_resume(Ensemble *ensemble, double time, Error *error);
double ensemble_stable_step(const Ensemble *ensemble);
bool ensemble_advance(Ensemble *ensemble, Step step, Error *error);
// Only those with changes, and of them `only` unless it is NULL.
bool ensemble_revise(Ensemble *ensemble, const Model *only, double time, Error *error);
bool ensemble_measure(const Ensemble *ensemble, Error *error);
// Measures too.
bool ensemble_save(const Ensemble *ensemble, Error *error);
