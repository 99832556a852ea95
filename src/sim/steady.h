// Tells when a model has stopped changing, for time.until_steady. Collective unless marked, and idle without that key.
#pragma once

#include "core/team.h"
#include "sim/case.h"

typedef struct {
    const Case *source;
    Team *team;
    const Model *model;
    struct Watched *fields;
    int field_count;
    double rates[2];     // of change, at the last check and the one before
    double fastest_rate; // at any check
} Steadiness;

// Adds what checkpoints must hold to `saved`. Call steadiness_destroy() whether or not it succeeds.
bool steadiness_create(Steadiness *steadiness, const Case *source, Team *team, const Model *model, State *saved,
                       Error *error);
void steadiness_destroy(Steadiness *steadiness);

// Round each step, with the clock at the step's end. The first is local.
void steadiness_before_step(Steadiness *steadiness, const Clock *clock);
bool steadiness_after_step(Steadiness *steadiness, Clock *clock, Error *error);

// Local. Tells the clock what follows from the checks so far.
void steadiness_judge(const Steadiness *steadiness, Clock *clock);
