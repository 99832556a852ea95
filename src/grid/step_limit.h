// The longest step that the fluid can take, and which axes of the viscous term it takes implicitly. Local, and the same
// on every rank.
#pragma once

#include "grid/settings.h"
#include "scene/obstacles.h"
#include "scene/variation.h"
#include "solvers/integrator.h"

// Something that drives the flow and changes in time.
typedef struct {
    Variation variation;
    enum { DRIVES_WALL, DRIVES_FORCE, DRIVES_OTHER } kind;
    int component;
} Drive;

typedef struct {
    FluidCase source;
    const Integrator *integrator;
    Lattice lattice;
    double narrowest[3];
    double longest_step; // that the scalars' diffusion allows
    bool may_be_implicit, is_iterative, is_upwind;
    double horizon;       // how long the run may last
    Obstacles *obstacles; // NULL if there are none
    Drive *drives;
    size_t drive_count, drive_capacity;
} StepLimit;

// The plan needs its pressure, traits and initial motion.
void step_limit_create(StepLimit *limit, FluidCase source, const FluidPlan *plan);
void step_limit_destroy(StepLimit *limit);

double step_limit(const StepLimit *limit, Motion motion, double time);
bool step_limit_is_always_implicit(const StepLimit *limit);
// The fewest axes that must be implicit for a step of `dt`, with a bit for each.
unsigned step_limit_implicit_axes(const StepLimit *limit, Motion motion, double dt);

// The sum over axes of values / the narrowest width.
double step_limit_per_cell(const StepLimit *limit, const double values[3]);
// The largest eigenvalue of the viscous term.
double step_limit_diffusion_rate(const StepLimit *limit);

// `change` is the largest relative change of density, and `growth` how fast that can grow.
void motion_add_buoyancy(Motion *motion, const double gravity[3], double change, double growth);
