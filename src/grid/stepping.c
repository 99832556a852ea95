// Incompressible Navier-Stokes,
//
//     du/dt + div(u u) = -grad(p) / density + nu laplacian(u) + f,        div(u) = 0,
//
// by an explicit Runge-Kutta scheme with a projection after every stage. The projection is linear and leaves the step's
// starting field unchanged, so the integrator's other registers need none, and the scheme keeps its full order. The
// stiff terms, which are the walls of obstacles and any implicit viscosity, likewise act on each stage's result alone,
// over the time since the start of the step.
#include "grid/flow.h"

#include "core/random.h"

#include <math.h>

// Obstacles take back part of a shift in the bulk velocity, so the first state is shifted until this little is missing.
static const double BULK_TOLERANCE = 1e-3;
enum { MOST_BULK_ROUNDS = 50 };

bool flow_agree(Flow *flow, Error *error) {
    if (team_agree(flow->team, &flow->local_error))
        return true;
    *error = flow->local_error;
    return false;
}

// Evaluates the forces and wall velocities. A failure waits in `local_error`, so that this rank keeps in step.
static void drive(Flow *flow, double time) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_BOUNDARIES);
    walls_update(&flow->walls, time, &flow->local_error);
    timer_enter(&flow->team->timer, PHASE_MOMENTUM);
    for (int axis = 0; axis < flow->block.dim; axis++)
        if (flow->force[axis].values)
            samples_update(&flow->force[axis], time, &flow->local_error);
    if (flow->pushes)
        flow_pushes_set_time(flow->pushes, time);
    fluid_gravity(flow->source, time, flow->gravity);
    if (!isfinite(flow->gravity[0] + flow->gravity[1] + flow->gravity[2]))
        error_at_key(&flow->local_error, "gravity", "not finite at t = %g", time);
    timer_leave(&flow->team->timer, outer);
}

static void hold_bulk(Flow *flow, Step span, bool ends_step) {
    double shifts[3] = {0};
    forces_hold_bulk(flow, span.dt, shifts);
    for (int axis = 0; axis < 3 && ends_step; axis++)
        flow->bulk_force[axis] += shifts[axis] / span.dt;
}

static bool project(Flow *flow, double dt, Error *error) {
    const Motion *motion = &flow->measures.motion;
    const double rate_scale =
        motion->crossing_rate + flow->last_dt * step_limit_per_cell(&flow->step_limit, motion->force);
    PoissonResult result;
    const bool solved = projection_solve(flow, flow->velocity, dt, rate_scale, flow->pressure, &result, error);
    projection_correct(flow, dt);
    flow->measures.pressure_iterations = fmax(flow->measures.pressure_iterations, (double)result.iterations);
    if (timer_is_stepping(&flow->team->timer)) {
        flow->state.pressure_solves++;
        flow->state.pressure_iterations += (double)result.iterations;
    }
    return solved;
}

static bool perform_stage(void *self, const Stage *stage, double dt, Step span, Error *error) {
    Flow *flow = self;
    if (flow->implicit_axes)
        implicit_begin_stage(flow, span);
    momentum_apply_stage(flow, stage, dt);
    if (flow->implicit_axes)
        implicit_finish_stage(flow, span, stage->reaches);
    else if (flow->traits.has_obstacles)
        solids_constrain(flow, span.dt, stage->reaches);
    drive(flow, span.end);
    if (flow->source.settings->bulk.enabled)
        hold_bulk(flow, span, stage == &flow->integrator->stages[flow->integrator->stage_count - 1]);
    const bool solved = project(flow, span.dt, error);

    const Phase outer = timer_enter(&flow->team->timer, PHASE_PRESSURE);
    guess_learn(&flow->guess, flow->pressure);
    timer_leave(&flow->team->timer, outer);
    return solved;
}

// The whole step sees the obstacles where they are at its end.
static bool move_obstacles(Flow *flow, Step step, Error *error) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_OBSTACLES);
    const bool has_new_cuts = solids_move(flow, step, false);
    if (has_new_cuts)
        projection_renew_weights(flow);
    solids_begin_step(flow);
    timer_leave(&flow->team->timer, outer);
    return !has_new_cuts || poisson_renew(flow->poisson, error);
}

// To all that follows the stages, such as the loads, the last attempt is the step. No obstacle changes its place.
static void begin_attempt(void *self, Step attempt) {
    Flow *flow = self;
    flow->last_dt = attempt.dt;
    move_obstacles(flow, attempt, &flow->local_error);
    attempt_keep(flow);
}

static void undo_attempt(void *self, Step attempt) {
    attempt_restore(self);
    drive(self, attempt.start);
}

static bool advance_velocity(Flow *flow, Step step, Error *error) {
    static const Dynamics DYNAMICS = {perform_stage, .begin = begin_attempt, .undo = undo_attempt,
                                      .excess = attempt_excess};
    if (flow->integrator->family != INTEGRATORS_ADAPTIVE)
        return move_obstacles(flow, step, error) &&
               integrator_advance(flow->integrator, perform_stage, flow, step, error);
    // An attempt that blows up would fail in the pressure solve, and not be repeated.
    if (!isnan(flow->source.time->dt)) {
        const double stable = step_limit(&flow->step_limit, flow->measures.motion, flow->time);
        flow->control.next = fmin(flow->control.next > 0 ? flow->control.next : step.dt, stable);
    }
    return integrator_step(flow->integrator, &DYNAMICS, flow, &flow->control, step, error);
}

static void advance_scalars(Flow *flow, Step step, bool is_first_half) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_SCALARS);
    const double middle = step.start + step.dt / 2;
    const Step half = {is_first_half ? step.start : middle, step.dt / 2, is_first_half ? middle : step.end};
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_advance(flow, &flow->scalars[i], half, is_first_half);
    timer_leave(&flow->team->timer, outer);
}

static void add_buoyancy_to_motion(Flow *flow) {
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_add_to_motion(flow, &flow->scalars[i], &flow->measures.motion);
}

bool flow_advance(void *self, Step step, Error *error) {
    Flow *flow = self;
    flow->last_dt = step.dt;
    flow->has_loads = false;
    flow->measures.pressure_iterations = 0;
    flow->implicit_axes = step_limit_implicit_axes(&flow->step_limit, flow->measures.motion, step.dt);

    advance_scalars(flow, step, true);
    if (flow->traits.is_pushed)
        impulse_begin_step(flow, step);
    if (flow->implicit_axes)
        implicit_begin_step(flow);
    bool well = advance_velocity(flow, step, error);
    if (flow->traits.is_pushed)
        impulse_end_step(flow, step);
    flow->implicit_axes = 0;
    flow->time = step.end;
    measures_update(flow);
    well = well && measures_are_sane(flow);
    if (well) {
        advance_scalars(flow, step, false);
        add_buoyancy_to_motion(flow);
    }
    if (flow_agree(flow, error))
        return error->status == STATUS_OK && measures_check(flow, step.dt, error);
    error->status = STATUS_NUMERICAL;
    return false;
}

// Keyed on the face's place in the whole lattice, so that it does not depend on the ranks.
static void add_noise(const Flow *flow, int axis) {
    const int64_t *cells = flow->block.layout.lattice.cells;
    const double size = flow->source.settings->noise;
    for (Row row = row_first(&flow->block, flow_faces(flow, axis)); row.valid && size > 0; row_next(&row)) {
        const int64_t first = ((axis * cells[2] + row.cell[2]) * cells[1] + row.cell[1]) * cells[0] + row.cell[0];
        for (int64_t i = 0; i < row.length; i++)
            flow->velocity[axis][row.index + i] +=
                (real)(size * flow_apertures(flow, axis, row.index)[i] *
                       (2 * random_uniform((uint64_t)flow->source.scene->seed, (uint64_t)(first + i)) - 1));
    }
}

bool flow_seed(void *self, Error *error) {
    Flow *flow = self;
    for (int axis = 0; axis < flow->block.dim; axis++)
        samples_add_to_field(flow->source.settings->velocity[axis], &flow->block, axis, flow_faces(flow, axis),
                             flow->velocity[axis], &flow->local_error);
    solids_blend(flow);
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_seed(flow, &flow->scalars[i]);
    return flow_agree(flow, error);
}

// All that follows from the velocity and the scalars.
static bool settle(Flow *flow, Error *error) {
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_drive(flow, &flow->scalars[i], flow->time, true);
    solids_begin_step(flow);
    measures_update(flow);
    add_buoyancy_to_motion(flow);
    return flow_agree(flow, error);
}

static void fill_solids(Flow *flow) {
    for (int axis = 0; axis < flow->block.dim; axis++)
        solids_fill(flow, axis, 1);
}

static bool project_first_state(Flow *flow, Error *error) {
    const BulkSettings *bulk = &flow->source.settings->bulk;
    fill_solids(flow);
    for (int round = 0; round < MOST_BULK_ROUNDS; round++) {
        double shifts[3] = {0}, missing = 0, wanted = 0;
        if (bulk->enabled)
            forces_hold_bulk(flow, 0, shifts);
        measures_update(flow);
        if (!project(flow, 1, error))
            return error_prefix(error, "projecting the initial velocity: ");
        for (int axis = 0; axis < 3 && bulk->enabled; axis++) {
            missing = fmax(missing, fabs(shifts[axis]));
            wanted = fmax(wanted, fabs(bulk->mean[axis]));
        }
        if (!flow->traits.has_obstacles || missing <= BULK_TOLERANCE * wanted)
            break;
    }
    return true;
}

static bool settle_first_state(Flow *flow, Error *error) {
    if (!settle(flow, error) || !measures_check(flow, 0, error))
        return false;
    if (!flow_keeps_pressure(flow->traits))
        return true;
    const bool solved = flow_solve_for_present_pressure(flow, flow->pressure, error);
    projection_fill_pressure_halo(flow);
    return solved;
}

bool flow_start(void *self, Error *error) {
    Flow *flow = self;
    drive(flow, 0);
    for (int axis = 0; axis < flow->block.dim; axis++)
        add_noise(flow, axis);
    return flow_agree(flow, error) && project_first_state(flow, error) && settle_first_state(flow, error);
}

// The pressure that removes the divergence is no part of the flow, which goes on from that of its last step.
static bool project_changed_velocity(Flow *flow, Error *error) {
    fill_solids(flow);
    projection_fill_halo(flow, flow->velocity);
    measures_update(flow);
    block_copy(&flow->block, flow->pressure, flow->scratch[0], sizeof(real));
    const bool solved = project(flow, flow->last_dt, error);
    block_copy(&flow->block, flow->scratch[0], flow->pressure, sizeof(real));
    return solved || error_prefix(error, "projecting the velocity that was written: ");
}

bool flow_revise(void *self, Error *error) {
    Flow *flow = self;
    const bool has_new_velocity = flow->state.changes & CHANGED_MOTION;
    flow->shows_pressure = false;
    if (flow->last_dt == 0) {
        flow->has_loads = false;
        projection_fill_halo(flow, flow->velocity);
        return (!has_new_velocity || project_first_state(flow, error)) && settle_first_state(flow, error);
    }
    if ((has_new_velocity && !project_changed_velocity(flow, error)) || !settle(flow, error))
        return false;
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_measure(flow, &flow->scalars[i]);
    Measures *measures = &flow->measures;
    measures->plausible_speed = fmax(measures->plausible_speed, sqrt(measures->motion.speed_squared));
    return true;
}

bool flow_resume(void *self, double time, Error *error) {
    Flow *flow = self;
    flow->time = time;
    flow->has_loads = true; // from the checkpoint
    drive(flow, time);
    if (!move_obstacles(flow, (Step){time, 0, time}, error))
        return false;
    projection_fill_halo(flow, flow->velocity);
    projection_fill_pressure_halo(flow);
    return settle(flow, error);
}
