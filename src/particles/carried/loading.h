// How heavily drops weigh on the fluid in each cell. The fluid feels their impulse a step late, and would overshoot
// without end if in one step they exchanged more momentum with it than it has.
#pragma once

#include "domain/deposit.h"

typedef struct {
    Team *team;
    Deposit *deposit;
    double fluid_density;
    real *mass, *rate; // of each cell's drops and of their drag, both over the mass of its fluid
    int32_t *cells;    // of each drop
    size_t cell_capacity;
} Loading;

// These are local.
Loading loading_create(Team *team, Deposit *deposit, double fluid_density);
void loading_destroy(Loading *loading);
void loading_clear(Loading *loading, int64_t count);
// For the register of drops from `first` on.
void loading_add(Loading *loading, real *const position[3], int64_t first, Wide mass, Wide drag_rate);

// Means over the drops, by their mass.
typedef struct {
    double mass;  // the loading
    double haste; // the loading over the sum of the drops' response time and a given time
} MeanLoading;

// Collective, once all have been added.
MeanLoading loading_finish(Loading *loading, double given_time);

// Local. A bound on the mass that the fluid round each drop has to bring to its own velocity in a step, over its own.
KERNEL Wide loading_in_step(const Loading *loading, int64_t first, real dt) {
    Wide mass, rate;
    for (int lane = 0; lane < LANES; lane++) {
        mass[lane] = loading->mass[loading->cells[first + lane]];
        rate[lane] = loading->rate[loading->cells[first + lane]];
    }
    return wide_min(mass, rate * dt);
}
