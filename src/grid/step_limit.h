// The longest step that the fluid can take. Local, and the same on every rank.
#pragma once

#include "grid/fluid.h"
#include "scene/variation.h"
#include "solvers/integrator.h"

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
