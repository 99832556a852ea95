// The working state of the model for compressible materials, and the phases that act on it. Private to this folder.
#pragma once

#include "mpm/materials/response.h"
#include "mpm/solid/supports.h"
#include "mpm/solid/transfer.h"
#include "solvers/integrator.h"

// The largest over all particles.
typedef struct {
    double speed_squared, wave_speed_squared;
    double has_failed;
} Peaks;

typedef struct Averaging Averaging;
typedef struct Backward Backward;
typedef struct Staged Staged;

typedef struct {
    Continuum continuum;
    const Integrator *integrator;
    Response *responses;                      // by set
    Column *strain, *plastic_strain, *memory; // see Matter
    Column *energy;                           // elastic
    Column *stress;                           // Cauchy's
    double viscosity;                         // the largest, kinematic
    Background background;
    Supports *supports;
    Nodes nodes, earlier; // velocity and mass; the latter are from before the forces, for FLIP
    double drift;         // how many cells a particle may have moved since the background was arranged
    Peaks peaks;
    Backward *backward; // each is NULL unless the integrator is of its family
    Staged *staged;
    Averaging *averaging; // NULL without a liquid
} Solid;

// That of the material at rest.
KERNEL Wide solid_density(const Solid *solid, int64_t row) {
    Wide density = wide_fill(solid->responses[0].density);
    for (int set = 1; set < solid->continuum.population.set_count; set++)
        density = wide_select(*lanes_at(solid->continuum.set, 0, row) == (real)set,
                              wide_fill(solid->responses[set].density), density);
    return density;
}

KERNEL Wide solid_first_volume(const Solid *solid, int64_t row) {
    return *lanes_at(solid->continuum.mass, 0, row) / solid_density(solid, row);
}

// deformation.c. Local.
// The change of shape over a step, less the identity.
typedef struct {
    Wide at[3][3];
} Increment;

// How `count` registers of particles from row `first` on would answer these increments, made over `dt`. Nothing is
// stored. A particle that they turn inside out gets a volume ratio that is not positive.
void deformation_try(const Solid *solid, int64_t first, int count, const Increment increments[], real dt,
                     Matter lanes[]);
// Stores the answers, and raises this rank's peak wave speed. A failure waits in `local_error`.
void deformation_commit(Solid *solid, int64_t first, int count, const Matter lanes[]);

// explicit.c
// Collective. Fills the nodes with the velocity that the particles' momentum gives them, plus `dt` times the
// acceleration of their stress, and with their mass. The nodes are left collected.
void explicit_gather_momentum(Solid *solid, double dt, Nodes *nodes);
// Collective. The same on the solid's own nodes, with the gravity of `time`.
void explicit_kick(Solid *solid, double dt, double time);
// Collective. Takes the step's last velocity on the shared nodes to the particles, and moves and deforms them with it.
void explicit_move_particles(Solid *solid, double dt);
LeapFunction explicit_leap;

// step.c. Collective.
// Migrates the particles, and makes the background anew.
bool solid_arrange(Solid *solid, Error *error);
// Makes the supports ready for the particles as they stand, and the barriers of `time`.
void solid_place_supports(Solid *solid, double time);
// Once particles have moved and this rank's peaks are known: puts them out of solids, agrees on the peaks and on any
// failure, and arranges the background anew if a particle may have left its tile.
bool solid_finish(Solid *solid, Step step, Error *error);
// The model's operations.
bool solid_start(void *self, Error *error);
bool solid_resume(void *self, double time, Error *error);
double solid_stable_step(void *self);
bool solid_advance(void *self, Step step, Error *error);
// Local. The longest step in a material with this speed of waves, this highest speed and this viscosity.
double solid_step_limit(const Integrator *integrator, const Domain *domain, double wave, double speed,
                        double viscosity);
