// Incompressible Navier-Stokes,
//
//     du/dt + div(u u) = -grad(p) / density + nu laplacian(u) + f,        div(u) = 0,
//
// by a Runge-Kutta scheme with a projection after every stage. The projection is linear and leaves the step's
// starting field unchanged, so the integrator's other registers need none, and the scheme keeps its full order. The
// stiff terms, which are the walls of obstacles and any implicit viscosity, likewise act on each stage's result alone,
// over the time since the start of the step.
#include "grid/flow.h"

#include <math.h>

bool flow_agree(Flow *flow, Error *error) {
    if (team_agree(flow->team, &flow->local_error))
        return true;
    *error = flow->local_error;
    return false;
}

void flow_drive(Flow *flow, double time) {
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

bool flow_project(Flow *flow, double dt, Error *error) {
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
        implicit_begin_stage(flow, stage, span);
    momentum_apply_stage(flow, stage, dt);
    if (flow->implicit_axes)
        implicit_finish_stage(flow, span, stage->reaches);
    else if (flow->traits.has_obstacles)
        solids_constrain(flow, span.dt, stage->reaches);
    flow_drive(flow, span.end);
    if (flow->source.settings->bulk.enabled)
        hold_bulk(flow, span, stage == &flow->integrator->stages[flow->integrator->stage_count - 1]);
    const bool solved = flow_project(flow, span.dt, error);

    const Phase outer = timer_enter(&flow->team->timer, PHASE_PRESSURE);
    guess_learn(&flow->guess, flow->pressure);
    timer_leave(&flow->team->timer, outer);
    return solved;
}

bool flow_move_obstacles(Flow *flow, Step step, Error *error) {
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
    flow_move_obstacles(flow, attempt, &flow->local_error);
    attempt_keep(flow);
}

static void undo_attempt(void *self, Step attempt) {
    attempt_restore(self);
    flow_drive(self, attempt.start);
}

static bool advance_velocity(Flow *flow, Step step, Error *error) {
    static const Dynamics DYNAMICS = {perform_stage, .begin = begin_attempt, .undo = undo_attempt,
                                      .excess = attempt_excess};
    if (flow->integrator->family != INTEGRATORS_ADAPTIVE)
        return flow_move_obstacles(flow, step, error) &&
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

void flow_add_buoyancy_to_motion(Flow *flow) {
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
    if (flow->traits.takes_impulse)
        impulse_begin_step(flow, step);
    bool well = advance_velocity(flow, step, error);
    if (flow->traits.takes_impulse)
        impulse_end_step(flow, step);
    flow->implicit_axes = 0;
    flow->time = step.end;
    measures_update(flow);
    well = well && measures_are_sane(flow);
    if (well) {
        advance_scalars(flow, step, false);
        flow_add_buoyancy_to_motion(flow);
    }
    if (flow_agree(flow, error))
        return error->status == STATUS_OK && measures_check(flow, step.dt, error);
    error->status = STATUS_NUMERICAL;
    return false;
}
