// The Eulerian model: incompressible flow on a staggered grid.
#pragma once

#include "core/model.h"
#include "scene/medium.h"
#include "scene/scene.h"
#include "solvers/poisson/poisson.h"

enum { ADVECTION_AUTO, ADVECTION_CENTRAL, ADVECTION_UPWIND };
enum { DIFFUSION_AUTO, DIFFUSION_EXPLICIT, DIFFUSION_IMPLICIT };
enum { TURBULENCE_WALE, TURBULENCE_VREMAN };

typedef struct {
    bool enabled;
    int model;
    double constant, prandtl; // the first is NaN for the model's usual one
} TurbulenceSettings;

typedef struct {
    bool enabled;
    double mean[3]; // NaN along an axis that is not driven
} BulkSettings;

typedef struct {
    double diffusivity, expansion, reference;
    Expression *initial, *source;
} ScalarSettings;

typedef struct {
    bool enabled;
    double density, kinematic_viscosity, noise, tolerance;
    int integrator, advection, diffusion;
    Expression *velocity[3], *body_force[3];
    BulkSettings bulk;
    TurbulenceSettings turbulence;
    Named scalars; // of ScalarSettings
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

// The fields that the model can show, in the order of its state; NULL past the last.
const char *fluid_field_name(FluidCase source, int index);

// The extremes of the flow and of what drives it, over the whole domain.
typedef struct {
    double crossing_rate; // the largest sum over axes of |velocity| / width
    double speed_squared;
    double wall_speed[3], force[3]; // by component
    double force_growth[3];         // how fast sources can add to the buoyancy
    double eddy_rate;               // the largest eigenvalue of the eddy viscosity's term
} Motion;

// What a case asks of the scheme. A plain box, with none of these, runs the leanest kernels.
typedef struct {
    bool has_obstacles, is_open, is_stretched, is_upwind;
    bool may_be_implicit; // the viscous term, along some axes and in some steps
    bool is_linearised;   // viscosity and advection are implicit, along all axes and in every step
    int halo;
    bool takes_impulse; // from other models
} FluidTraits;

typedef struct {
    PoissonPlan pressure; // the fluid takes its layout
    FluidTraits traits;
    const char *integrator;
    double bytes;           // on the fullest rank
    Motion initial_motion;  // estimated from a sample of the initial field
    double stable_step;     // at that motion
    unsigned implicit_axes; // in such a step, a bit for each
    Text warning;           // about an obstacle that the grid holds badly
} FluidPlan;

// Local, and allocates nothing that grows with the grid.
bool fluid_plan(FluidCase source, int ranks, FluidPlan *plan, Error *error);

// Local. Makes room for the momentum that other models give the fluid.
void fluid_plan_for_impulse(FluidPlan *plan);

// Local. What one rank sends in a step. Returns false if the pressure solver's share is not known, and so left out.
bool fluid_traffic(FluidCase source, const FluidPlan *plan, int rank, TrafficPlan *traffic);
// The bytes that a step moves to and from memory on all ranks, if no array stays in cache; NaN where that is not known.
double fluid_memory_traffic(FluidCase source, const FluidPlan *plan, double pressure_iterations);

// Collective. `note` receives anything that the user should know.
bool fluid_create(FluidCase source, const FluidPlan *plan, Team *team, Model *model, Text *note, Error *error);
// Local. It holds as long as the model stays where it is.
Medium fluid_medium(const Model *model);
