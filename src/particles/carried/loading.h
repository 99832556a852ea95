// How heavily drops weigh on the fluid in each cell. The fluid feels their impulse a step late, and would overshoot
// without end if in one step they exchanged more momentum with it than it has.
#pragma once

#include "domain/deposit.h"

// Of a cell's drops and of their drag, both over the mass of its fluid.
typedef struct {
    real mass, rate;
} CellLoading;

typedef struct {
    Team *team;
    Deposit *deposit;
    double fluid_density;
    double bearable; // the loading in a step beyond which drops must hold back
    CellLoading *of_cell;
    int32_t *cells; // of each drop
    size_t cell_capacity;
} Loading;

// These are local.
Loading loading_create(Team *team, Deposit *deposit, double fluid_density, double bearable);
void loading_destroy(Loading *loading);
void loading_begin(Loading *loading, int64_t count, real *const position[3]);
// For the register of drops from `first` on.
void loading_add(Loading *loading, int64_t first, Wide mass, Wide drag_rate);

// Means over the drops, by their mass.
typedef struct {
    double mass;  // the loading
    double haste; // the steps per unit time at which holding back adds only a given time to their response
} MeanLoading;

// Collective, once all have been added.
MeanLoading loading_finish(Loading *loading, double given_time);

// Local. The share of its change of velocity that each drop may make in a step. The loading in a step is the mass that
// the fluid brings to its own velocity, which is bounded both by all of it and by the rate of the drag.
void loading_allow(const Loading *loading, int64_t first, int64_t count, real dt, real shares[]);
