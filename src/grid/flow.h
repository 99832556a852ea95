// The fluid's working state, and the phases that act on it. Private to this folder.
//
// Velocity component `axis` of a cell lives on the cell's low face along that axis. On an axis with walls the first of
// those faces is the low wall, and the high wall's face lies in the halo.
#pragma once

#include "domain/exchange.h"
#include "grid/guess.h"
#include "grid/step_limit.h"
#include "grid/walls.h"
#include "solvers/integrator.h"

typedef struct {
    double kinetic_energy, max_divergence, pressure_iterations;
    Motion motion;
    double plausible_speed; // the most that the initial field, the walls and the forces have supplied
} Measures;

typedef struct {
    FluidCase source;
    Team *team;
    const Integrator *integrator;
    Block block;
    Exchange *halo;           // all round, with corners
    Exchange *high_faces[3];  // what the divergence needs of each component
    Exchange *low_neighbours; // what the gradient needs
    Poisson *poisson;
    StepLimit step_limit;

    double time;
    real *registers[REGISTER_COUNT][3];
    real **velocity;      // the state register; between stages its halo and wall values are valid
    real *pressure;       // over density, from the last projection; after flow_derive_pressure(), that at `time`
    bool pressure_is_now; // the latter
    Guess guess;
    real *pending_rates; // see momentum.c
    Samples force[3];    // with no values where the force is zero
    Walls walls;
    Error local_error; // a failure on this rank, which waits for the end of the step to be agreed
    Measures measures;
    State state;
} Flow;

static inline Reach reach_of_divergence(int component) {
    Reach reach = {0};
    reach.high[component] = 1;
    return reach;
}

static inline Reach reach_of_gradient(int dim) {
    return (Reach){.low = {1, 1, dim == 3}};
}

// momentum.c
int64_t momentum_pending_count(const Block *block);
// Evaluates advection, diffusion and forces at the velocity, and applies the stage's updates.
void momentum_apply_stage(Flow *flow, const Stage *stage, double dt);

// projection.c. These are collective.
// Solves for the pressure whose gradient, acting for `dt`, leaves `field` free of divergence. `rate_scale` is the size
// of sum |field| / spacing.
bool projection_solve(Flow *flow, real *const field[3], double dt, double rate_scale, PoissonResult *result,
                      Error *error);
// Lets that gradient act on the velocity.
void projection_correct(Flow *flow, double dt);
// Brings the velocity's halo and wall values up to date, as the above does.
void projection_fill_halo(Flow *flow);

// measures.c. Collective.
void measures_update(Flow *flow);
// Fails, naming the place, if the step of `dt` that led to the measures has blown up.
bool measures_check(Flow *flow, double dt, Error *error);

// derived.c. Each is a Field's refresh; they use the sum register, which is free between steps.
bool flow_derive_pressure(void *self, Error *error);
bool flow_derive_vorticity(void *self, Error *error);
bool flow_derive_q_criterion(void *self, Error *error);
