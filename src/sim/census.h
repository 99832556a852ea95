// How many particles a run has had, and how evenly its ranks have shared them. Collective unless marked.
#pragma once

#include "core/model.h"
#include "core/team.h"

// The counts of this many steps are compared at once, so that a step needs no reduction for them.
enum { CENSUS_BATCH = 512 };

// Its owner sets the first two members, and zeroes the rest.
typedef struct {
    Team *team;
    Models models;
    double pending[CENSUS_BATCH]; // this rank's count in each step
    int pending_count;
    double particle_steps;
    double imbalance_sum, populated_steps;
} Census;

// Once a step. Collective only when a batch is full.
void census_take(Census *census);
// Brings the sums up to date, and returns the number of particles now.
int64_t census_settle(Census *census);
// Local. The fullest rank's count over the mean, averaged over the steps that had particles.
double census_imbalance(const Census *census);
