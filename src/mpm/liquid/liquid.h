// The working state of the incompressible liquid, and the phases of its step. Private to this folder.
#pragma once

#include "mpm/liquid/basin.h"

// A cell beside a solid surface.
typedef struct {
    ptrdiff_t index;
    Vector area; // of the surface within the cell, times its normal
    Touch touch; // from the cell's centre, with the surface's mean velocity over the step
} Contact;

// A face with a smaller aperture may have to pass all that a whole one brings. That speed must not reach the particles,
// which see the face as closed.
static const real NARROW_APERTURE = 0.25F;

// A face that is closed or narrow, and that particles reach.
typedef struct {
    ptrdiff_t index;
    int axis;
    Touch touch;
    real held; // the velocity that the solid leaves it
} ClosedFace;

// A cell whose kernel reaches into an obstacle.
typedef struct {
    ptrdiff_t index;
    real lift; // how far above its centre the rest of the kernel has its own, in cells
} RimCell;

// The solids, as the rank's part of the basin sees them.
typedef struct {
    bool is_known, moves;
    Contact *contacts;
    ClosedFace *faces;
    RimCell *rim;
    size_t contact_count, contact_capacity, face_count, face_capacity, rim_count, rim_capacity;
} Shore;

// The registers of faces along one axis in which some wait for a value from their neighbours.
typedef struct {
    struct Waiting {
        ptrdiff_t index;
        int64_t rest; // of the row, from there
        WideUnaligned values;
    } * faces;
    size_t count, capacity;
} Fringe;

typedef struct {
    Continuum continuum;
    Column *guess; // the pressure of the cell that a particle is in

    double density, viscosity; // the largest
    double piece_width;        // of the liquid that a particle stands for, in cells; the largest
    real *viscosities;         // by set
    double *frictions;         // by surface; infinite where the liquid sticks
    Extras extras;
    Vector up; // against gravity at the start; zero without any

    Box box;     // the basin's, which checkpoints hold
    Span *spans; // each rank's
    Basin *basin;
    Shore shore;
    Fringe fringes[3];
    double wet_share;  // of the box, in this step
    double iterations; // the most of any solve in the last step
} Liquid;

static inline bool liquid_sticks_to(const Liquid *liquid, int surface) {
    return isinf(liquid->frictions[surface]);
}

// All are collective unless marked.

// step.c
bool liquid_start(void *self, Error *error);
bool liquid_revise(void *self, Error *error);
bool liquid_resume(void *self, double time, Error *error);
double liquid_stable_step(void *self);
bool liquid_advance(void *self, Step step, Error *error);
// Local. The cells per time that the step must follow: the particles' rms, unless a few are much faster.
double liquid_rate(const Liquid *liquid);
// Local. `rate` is in cells per time.
double liquid_step_limit(const Domain *domain, double rate, Vector gravity, double viscosity);

// deposit.c. Local. Fills the window's sums from the particles.
void liquid_deposit(const Liquid *liquid);

// transfer.c. Local, from the window to the particles.
// Gives the particles the window's velocity, and moves them with it and perhaps by its shift.
void liquid_move(const Liquid *liquid, double dt, bool with_shift);
// The window holds the pressure's gradient for a velocity, and the pressure for the first component of a shift.
void liquid_sample_pressure(const Liquid *liquid);
// Orders the particles by cell.
void liquid_sort(Liquid *liquid);

// window.c. Walls count the momentum that they take as a load over `dt`.
// Fills the basin's velocity, mass, fill, density, viscosity and pressure from the windows.
void window_collect(const Liquid *liquid, double dt);
// Copies arrays of the basin to the windows.
void window_copy(const Basin *basin, real *const from[], real *const to[], int count);
// The same for a field on faces, which it continues beyond the walls. With a `dt` of 0 they are at rest, and unloaded.
void window_share(const Liquid *liquid, real *const from[3], real *const to[3], double dt);

// shore.c
// Once the barriers have passed through a step: finds the apertures, the room and the shore as at its start.
void shore_find(Liquid *liquid);
void shore_destroy(Shore *shore);
// Local. The surface of the domain's face, or else of the obstacle, that is nearest to a point at the step's start.
enum { NEAREST_OBSTACLE = FACE_COUNT };
Touch shore_touch(const Liquid *liquid, int surface, Vector point);

// surface.c
// Gives the basin and the windows their level.
void surface_find(const Liquid *liquid);
// Local. Whether a cell, or one that shares a corner with it, is dry and mostly outside the solids.
bool surface_is_near(const Basin *basin, ptrdiff_t index);
// Replaces each NaN of the push by the mean of its neighbours, as far as that reaches. The halo is left valid.
void surface_extend_push(Liquid *liquid);

// forces.c
// Adds what gravity, viscosity and friction do to the velocity. The halo is left valid.
void forces_apply(const Liquid *liquid, Vector gravity, double dt);
// Adds the push to the velocity, and holds the closed faces to their solids.
void forces_add_push(const Liquid *liquid, double dt);
// Local. Gives each wall the momentum that the push is about to take from the liquid within half a cell of it.
void forces_load_walls(const Liquid *liquid, double dt);

// projection.c
// Solves for the pressure, and makes the push that it gives. It takes up to `rounds` solves to find where the liquid
// parts from the solids.
bool projection_find_push(Liquid *liquid, double dt, int rounds, Error *error);
// After that. Gives the windows the pressure as liquid_sample_pressure() wants it, and counts its loads.
void projection_share_pressure(const Liquid *liquid);
// After that too. Gives the windows the shift that restores the liquid's density.
bool projection_share_shift(Liquid *liquid, Error *error);

// collisions.c. Local.
// Where a particle that has just moved may have met a solid.
typedef struct {
    double clearance;        // at which it is left from a surface
    Bounds inside, occupied; // clear of the walls; round the obstacles as they pass through the step
} Hazards;

Hazards collisions_find_hazards(const Liquid *liquid);
// Stops a register of particles at the solids, once they have moved by `steps`.
void collisions_resolve(const Liquid *liquid, const Hazards *hazards, int64_t row, const Wide steps[3], double dt);
