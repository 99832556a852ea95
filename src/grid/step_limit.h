// The longest step that the fluid can take. Local, and the same on every rank.
#pragma once

#include "grid/fluid.h"
#include "scene/variation.h"
#include "solvers/integrator.h"

// The extremes of the flow and of what drives it, over the whole domain.
typedef struct {
    double crossing_rate; // the largest sum over axes of |velocity| / spacing
    double speed_squared;
    double wall_speed[3], force[3]; // by component
} Motion;

// A wall velocity or a force that changes in time.
typedef struct {
    Variation variation;
    int component;
    bool is_force;
} Drive;

typedef struct {
    const Integrator *integrator;
    Lattice lattice;
    double viscosity;
    int drive_count;
    Drive drives[3 * (FACE_COUNT + 1)];
} StepLimit;

// `initial` is used only to judge how long a run of a given number of steps will last.
void step_limit_create(StepLimit *limit, FluidCase source, Motion initial);
double step_limit(const StepLimit *limit, Motion motion, double time);

// The sum over axes of values / spacing.
double step_limit_per_cell(const Lattice *lattice, const double values[3]);
// The largest eigenvalue of the viscous term.
double step_limit_diffusion_rate(const StepLimit *limit);
