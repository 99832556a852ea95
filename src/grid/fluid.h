// The Eulerian model: incompressible flow on a staggered grid.
#pragma once

#include "core/model.h"
#include "scene/scene.h"
#include "solvers/poisson/poisson.h"

typedef struct {
    double density, kinematic_viscosity;
    int integrator;
    Expression *velocity[3], *body_force[3];
} FluidSettings;

#define FLUID_NAME "fluid"

extern const Option FLUID_OPTIONS[];

// The parts of a case that the fluid reads. They must outlive it.
typedef struct {
    const FluidSettings *settings;
    const Scene *scene;
    const PoissonSettings *pressure;
    const TimeSettings *time;
} FluidCase;

// The fields that the model can show in this case; NULL past the last.
const char *fluid_field_name(FluidCase source, int index);

// The extremes of the flow and of what drives it, over the whole domain.
typedef struct {
    double crossing_rate; // the largest sum over axes of |velocity| / spacing
    double speed_squared;
    double wall_speed[3], force[3]; // by component
} Motion;

typedef struct {
    PoissonPlan pressure; // the fluid takes its layout
    const char *integrator;
    double bytes;          // on the fullest rank
    Motion initial_motion; // estimated from a sample of the initial field
    double stable_step;    // at that motion
} FluidPlan;

// Local, and allocates nothing that grows with the grid.
bool fluid_plan(FluidCase source, int ranks, FluidPlan *plan, Error *error);

// Local. What one rank sends in a step. Returns false if the pressure solver's share is not known, and so left out.
bool fluid_traffic(FluidCase source, const FluidPlan *plan, int rank, TrafficPlan *traffic);
// The bytes that a step moves to and from memory on all ranks, if no array stays in cache; NaN where that is not known.
double fluid_memory_traffic(FluidCase source, const FluidPlan *plan, double pressure_iterations);

// Collective. `note` receives anything that the user should know.
bool fluid_create(FluidCase source, const FluidPlan *plan, Team *team, Model *model, Text *note, Error *error);
