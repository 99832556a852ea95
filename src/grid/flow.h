// The fluid's working state, and the phases that act on it. Private to this folder.
//
// Velocity component `axis` of a cell lives on the cell's low face along that axis. On an axis that is not periodic the
// first of those faces bounds the domain, and the last one lies in the halo.
#pragma once

#include "domain/exchange.h"
#include "domain/metrics.h"
#include "grid/guess.h"
#include "grid/scalars/scalar.h"
#include "grid/solids/solids.h"
#include "grid/step_limit.h"
#include "grid/walls.h"
#include "solvers/integrator.h"
#include "solvers/lines.h"

typedef struct {
    double kinetic_energy, max_divergence, pressure_iterations;
    double cut_crossing_rate; // see scalars_cut_crossing_rate()
    double mean_divergence;   // of its magnitude; with obstacles only
    Motion motion;
    double plausible_speed; // the most that the initial field, the walls and the forces have supplied
} Measures;

// What the fluid does to a wall or an obstacle, or at an open face.
typedef struct {
    double force[3], torque[3];
    double flow_rate; // into the domain
} Load;

// What other models give the fluid, if any do.
typedef struct {
    real *pending[3]; // momentum, on faces
    double span;      // the time over which it acts; 0 before the first step
    double total[3];  // the fluid's momentum, with what is pending
} Impulse;

typedef struct FlowPushes FlowPushes;

typedef struct Flow {
    FluidCase source;
    FluidTraits traits;
    Team *team;
    const Integrator *integrator;
    Block block;
    Metrics metrics;
    Block with_last_faces;    // the same storage, with the last faces counted as cells so that they can be exchanged
    int64_t *cuts[3];         // of that layout
    Exchange *halo;           // all round, with corners
    Exchange *high_faces[3];  // what the divergence needs of each component
    Exchange *low_neighbours; // what the gradient needs
    Poisson *poisson;
    float *weights[3]; // of its problem, if it has any; the apertures themselves on an even grid
    Lines *lines;
    StepLimit step_limit;
    StepControl control;

    double time, last_dt; // the latter is 0 before the first step
    real *registers[REGISTER_COUNT][3];
    real **velocity;     // the state register; between stages its halo and wall values are valid
    real **scratch;      // the sum register, which is free between steps
    real *pressure;      // over density: its mean from the start of the step to the last projection
    bool shows_pressure; // the first scratch array holds that of the output
    Guess guess;
    real *pending_rates;    // see momentum.c
    unsigned implicit_axes; // in the present step
    float *sinks;           // for the line solves with obstacles; zero between them

    Samples force[3];   // with no values where the force is zero
    FlowPushes *pushes; // NULL unless the calling program adds a force
    double bulk_force[3], gravity[3];
    double kept_bulk_force[3]; // from the start of an attempt
    real *eddy_viscosity;      // NULL without a model
    Impulse impulse;
    Walls walls;
    Solids solids;
    Scalar *scalars;

    Error local_error; // a failure on this rank, which waits for the end of the step to be agreed
    Measures measures;
    Load *loads; // by surface
    bool has_loads;
    State state;
} Flow;

static inline int flow_scalar_count(const Flow *flow) {
    return flow->source.settings->scalars.count;
}

// The pressure of a moment would need the stiff terms of the obstacles, and the rate of change of an inflow.
static inline bool flow_shows_mean_pressure(FluidTraits traits) {
    return traits.has_obstacles || traits.is_open;
}

// Whether the last projection's pressure is state: it is shown, or the next stage's implicit terms start from it.
static inline bool flow_keeps_pressure(FluidTraits traits) {
    return flow_shows_mean_pressure(traits) || traits.may_be_implicit;
}

static inline bool flow_solves_lines(FluidCase source, FluidTraits traits) {
    return traits.may_be_implicit || source.settings->scalars.count > 0;
}

// Those along which the stages leave viscosity out of the rate, for the lines to add.
static inline unsigned flow_split_axes(const Flow *flow) {
    return flow->traits.is_linearised ? 0 : flow->implicit_axes;
}

// Derived fields need the sum register, whatever the scheme.
static inline int flow_register_count(const Integrator *integrator) {
    return integrator->register_count > REGISTER_SUM ? integrator->register_count : REGISTER_SUM + 1;
}

static inline Reach reach_of_divergence(int component) {
    Reach reach = {0};
    reach.high[component] = 1;
    return reach;
}

static inline Reach reach_of_gradient(int dim) {
    return (Reach){.low = {1, 1, dim == 3}};
}

// The rank's own faces of a component, without those that bound the domain.
static inline Box flow_faces(const Flow *flow, int axis) {
    return box_intersection(flow->block.box, inner_faces(&flow->block.layout.lattice, axis));
}

// A row's apertures, or ones where there are no obstacles.
static inline const float *flow_apertures(const Flow *flow, int axis, ptrdiff_t index) {
    return flow->solids.apertures[axis] ? flow->solids.apertures[axis] + index : flow->solids.ones;
}

static inline const float *flow_openness(const Flow *flow, ptrdiff_t index) {
    return flow->solids.openness ? flow->solids.openness + index : flow->solids.ones;
}

// A vector field, unpacked for a loop over its cells.
typedef struct {
    const real *components[3];
    ptrdiff_t stride[3];
    real inverse_spacing[3];
} FaceField;

KERNEL FaceField flow_face_field(const Flow *flow, real *const field[3]) {
    const Block *block = &flow->block;
    real *const(*metrics)[METRIC_COUNT] = flow->metrics.values;
    return (FaceField){
        {field[0], field[1], field[2]},
        {1, block->stride[1], block->stride[2]},
        {*metrics[0][METRIC_INVERSE_WIDTH], *metrics[1][METRIC_INVERSE_WIDTH], *metrics[2][METRIC_INVERSE_WIDTH]}};
}

// `along` may be NULL on an even grid.
KERNEL Wide face_field_inverse_width(const FaceField *field, const RowMetrics *along, int64_t i, int axis) {
    return along ? wide_metric(along, METRIC_INVERSE_WIDTH, axis, i, 0) : wide_fill(field->inverse_spacing[axis]);
}

// For the register of cells from `i` on, in the row that starts at `index`.
KERNEL Wide face_field_divergence(const FaceField *field, const RowMetrics *along, ptrdiff_t index, int64_t i,
                                  int dim) {
    Wide sum = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const real *low = field->components[axis < dim ? axis : 0] + index + i;
        if (axis < dim)
            sum += face_field_inverse_width(field, along, i, axis) *
                   (wide_load_unaligned(low + field->stride[axis]) - wide_load(low));
    }
    return sum;
}

// stepping.c. Collective unless marked.
bool flow_advance(void *self, Step step, Error *error);
// Gives every rank any one's `local_error`.
bool flow_agree(Flow *flow, Error *error);
// Local. Evaluates the forces and wall velocities. A failure waits in `local_error`, so that this rank keeps in step.
void flow_drive(Flow *flow, double time);
// The whole step sees the obstacles where they are at its end.
bool flow_move_obstacles(Flow *flow, Step step, Error *error);
// Makes the velocity free of divergence, by a pressure that acts for `dt`.
bool flow_project(Flow *flow, double dt, Error *error);
void flow_add_buoyancy_to_motion(Flow *flow);

// starting.c. The model's other operations.
bool flow_seed(void *self, Error *error);
bool flow_start(void *self, Error *error);
bool flow_resume(void *self, double time, Error *error);
bool flow_revise(void *self, Error *error);

// attempts.c. The first two are local, and keep and restore what a rejected step must not change.
void attempt_keep(Flow *flow);
void attempt_restore(Flow *flow);
// Collective. See Dynamics.excess.
double attempt_excess(void *self, Step attempt);

// momentum/momentum.c
int64_t momentum_pending_count(const Block *block);
// Evaluates advection, explicit diffusion and forces at the velocity, and applies the stage's updates.
void momentum_apply_stage(Flow *flow, const Stage *stage, double dt);

// momentum/forces.c. Adds the body force, the bulk force and buoyancy to the rates of a row of faces.
void forces_add_to_row(const Flow *flow, int axis, const Row *row, real *rates);
// Collective. Shifts the driven components so that the coming projection, acting for `dt`, leaves their means as asked.
// `shifts` receives by how much.
void forces_hold_bulk(Flow *flow, double dt, double shifts[3]);

// momentum/pushes.c. Local.
FlowPushes *flow_pushes_create(const Flow *flow);
void flow_pushes_destroy(FlowPushes *pushes);
void flow_pushes_set_time(FlowPushes *pushes, double time);
void flow_pushes_add_to_row(const Flow *flow, int axis, const Row *row, real *rates);
// The largest on this rank. One that is not finite waits in `local_error`.
double flow_pushes_peak(Flow *flow, int axis);

// momentum/impulse.c. For a fluid that takes impulse; the last is collective.
void impulse_declare_state(Flow *flow);
void impulse_begin_step(Flow *flow, Step step);
void impulse_add_to_row(const Flow *flow, int axis, const Row *row, real *rates);
void impulse_end_step(Flow *flow, Step step);
void impulse_measure(Flow *flow);

// momentum/turbulence.c
// Collective. Renews the eddy viscosity. Returns this rank's Motion.eddy_rate.
double turbulence_update(Flow *flow);
// Adds the divergence of its stress to a row's rates, whose components lie `pitch` apart.
void turbulence_add_to_row(const Flow *flow, const Row *row, real *rates, int64_t pitch);

// momentum/implicit.c. Collective.
void implicit_begin_stage(Flow *flow, const Stage *stage, Step span);
// Local. Turns a row's explicit result into the right-hand side for its change over `time`, while it is in cache.
void implicit_turn_row_to_change(const Flow *flow, const Row *row, double time);
// Solves for the change, holds it to the obstacles, and adds it to the base.
void implicit_finish_stage(Flow *flow, Step span, double share_of_step);

// projection.c. These are collective.
void projection_create_weights(Flow *flow, bool is_iterative);
void projection_renew_weights(Flow *flow);
// Solves for the pressure whose gradient, acting for `dt`, leaves `field` free of divergence. With `dt` = 0 the field
// is one of rates. `pressure` may be its first component. `rate_scale` is the size of sum |field| / width.
bool projection_solve(Flow *flow, real *const field[3], double dt, double rate_scale, real *pressure,
                      PoissonResult *result, Error *error);
// Lets the gradient of the flow's pressure act on the velocity.
void projection_correct(Flow *flow, double dt);
// Bring the halo and ghosts of the velocity, and those that the gradient needs of the pressure, up to date.
void projection_fill_halo(Flow *flow, real *const velocity[3]);
void projection_fill_pressure_halo(Flow *flow);

// measures.c. Collective.
void measures_update(Flow *flow);
// Local. Whether they are finite, and the flow within reach of the last step.
bool measures_are_sane(const Flow *flow);
// Fails, naming the place, if the step of `dt` that led to the measures has blown up.
bool measures_check(Flow *flow, double dt, Error *error);

// results/derived.c. Collective; they use the scratch arrays.
// The pressure over density that keeps the present rate of change free of divergence.
bool flow_solve_for_present_pressure(Flow *flow, real *pressure, Error *error);
// Puts a pressure into the first scratch array as the output has it: force per area, with a valid halo.
void flow_show_pressure(Flow *flow, const real *pressure);
// Each is a Field's refresh.
bool flow_derive_pressure(void *self, Error *error);
bool flow_derive_vorticity(void *self, Error *error);
bool flow_derive_q_criterion(void *self, Error *error);
bool flow_derive_solid(void *self, Error *error);

// results/loads.c
void loads_declare_state(Flow *flow);
// Collective. The model's `measure`.
bool loads_measure(void *self, Error *error);
