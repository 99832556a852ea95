#include "grid/step_limit.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// The growth of the fastest wave's energy in one step that is put up with where viscosity cannot cancel it.
static const double TOLERATED_GROWTH = 1e-4;

// What a step with implicit diffusion costs more than one without, and what each implicit axis adds to that.
static const struct {
    double at_all, per_axis;
} IMPLICIT_COST[] = {[false] = {0.45, 0.25}, [true] = {0.15, 0.1}}; // by whether the pressure solver is iterative

// What an implicit viscosity adds to the advective limit, times the cell Reynolds number. It counts up to a doubling.
static const double VISCOUS_GAIN = 3.4;

// How far an obstacle may move in a step, in cells.
static const double LONGEST_MOVE = 0.5;

// A run that ends only when it is steady is surveyed for so many steps.
static const double OPEN_ENDED_STEPS = 1e4;

enum { ALL_AXES = 7 };

void motion_add_buoyancy(Motion *motion, const double gravity[3], double change, double growth) {
    for (int axis = 0; axis < 3; axis++) {
        motion->force[axis] += fabs(gravity[axis] * change);
        motion->force_growth[axis] += fabs(gravity[axis] * growth);
    }
}

double step_limit_per_cell(const StepLimit *limit, const double values[3]) {
    double sum = 0;
    for (int axis = 0; axis < limit->lattice.dim; axis++)
        sum += values[axis] / limit->narrowest[axis];
    return sum;
}

// The largest eigenvalue of the Laplacian along some axes.
static double fastest_decay(const StepLimit *limit, unsigned axes) {
    const Lattice *lattice = &limit->lattice;
    double rate = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        if (axes & 1U << axis && (lattice->cells[axis] > 1 || !lattice->periodic[axis]))
            rate += 4 / (limit->narrowest[axis] * limit->narrowest[axis]);
    return rate;
}

static double slowest_decay(const Lattice *lattice) {
    double bounded = 0, periodic = INFINITY;
    for (int axis = 0; axis < lattice->dim; axis++) {
        const double rate = pow(M_PI / lattice->length[axis], 2);
        bounded += lattice->periodic[axis] ? 0 : rate;
        periodic = fmin(periodic, 4 * rate);
    }
    return bounded > 0 ? bounded : periodic;
}

// Under the trapezoidal rule a mode of rate r loses about min(r dt, 4 / (r dt)) a step. This step lets none linger
// longer than the slowest does, and gives that one an error in time like its error in space.
static double accurate_step(const StepLimit *limit, double diffusivity) {
    return 0.5 / (diffusivity * sqrt(fastest_decay(limit, ALL_AXES) * slowest_decay(&limit->lattice)));
}

double step_limit_diffusion_rate(const StepLimit *limit) {
    return limit->source.settings->kinematic_viscosity * fastest_decay(limit, ALL_AXES);
}

// A wave of number k and frequency w <= min(speed k, rate) gains growth (w dt)^(2 order) in a step, and viscosity takes
// 2 nu k^2 dt away.
static double step_without_growth(const StepLimit *limit, double rate, double speed_squared) {
    const double growth = limit->integrator->growth, power = 2 * limit->integrator->order;
    const double viscosity = limit->source.settings->kinematic_viscosity;
    if (growth == 0 || rate == 0 || limit->integrator->family == INTEGRATORS_LINEARISED)
        return INFINITY;
    const double damped = pow(2 * viscosity / (growth * speed_squared * pow(rate, power - 2)), 1 / (power - 1));
    return fmax(damped, pow(TOLERATED_GROWTH / growth, 1 / power) / rate);
}

// Damping moves the waves off the imaginary axis, to where the integrator is stable for longer steps. That of the
// upwind term gives a fixed gain, and an implicit viscosity one that grows as the cell Reynolds number falls. The
// bounds are from a von Neumann analysis of the whole scheme.
static double advective_limit(const StepLimit *limit, double rate, double speed_squared, unsigned implicit_axes) {
    const Integrator *integrator = limit->integrator;
    if (!limit->is_upwind)
        return integrator->imaginary_limit;
    const bool is_all_implicit = implicit_axes == (1U << limit->lattice.dim) - 1 && speed_squared > 0;
    const double gain =
        is_all_implicit ? VISCOUS_GAIN * limit->source.settings->kinematic_viscosity * rate / speed_squared : 0;
    return fmax(integrator->upwind_limit, integrator->imaginary_limit + fmin(gain, integrator->imaginary_limit));
}

// Counts the speed that the forces will have added by the end of the step:
//     rate dt / advective_limit + acceleration dt^2 / imaginary_limit + diffusion dt / real_limit = 1.
static double stable_step_with(const StepLimit *limit, Motion motion, unsigned implicit_axes) {
    const Integrator *integrator = limit->integrator;
    const double *wall = motion.wall_speed, viscosity = limit->source.settings->kinematic_viscosity;
    const double rate = fmax(motion.crossing_rate, step_limit_per_cell(limit, wall));
    const double speed_squared = fmax(motion.speed_squared, wall[0] * wall[0] + wall[1] * wall[1] + wall[2] * wall[2]);
    const double diffusion = viscosity * fastest_decay(limit, ~implicit_axes) + motion.eddy_rate;
    const double linear =
        rate / advective_limit(limit, rate, speed_squared, implicit_axes) + diffusion / integrator->real_limit;
    const double quadratic = step_limit_per_cell(limit, motion.force) / integrator->imaginary_limit;
    const double stable =
        fmin(2 / (linear + sqrt(linear * linear + 4 * quadratic)), step_without_growth(limit, rate, speed_squared));
    return fmin(fmin(stable, 1 / cbrt(step_limit_per_cell(limit, motion.force_growth))),
                implicit_axes ? fmax(accurate_step(limit, viscosity), stable_step_with(limit, motion, 0)) : INFINITY);
}

// The `count` axes with the narrowest cells.
static unsigned stiffest_axes(const StepLimit *limit, int count) {
    unsigned axes = 0;
    for (int axis = 0; axis < limit->lattice.dim; axis++) {
        int stiffer = 0;
        for (int other = 0; other < limit->lattice.dim; other++)
            stiffer += limit->narrowest[other] < limit->narrowest[axis] ||
                       (limit->narrowest[other] == limit->narrowest[axis] && other > axis);
        axes |= (unsigned)(stiffer < count) << axis;
    }
    return axes;
}

bool step_limit_is_always_implicit(const StepLimit *limit) {
    return limit->source.settings->diffusion == DIFFUSION_IMPLICIT ||
           limit->integrator->family == INTEGRATORS_LINEARISED;
}

static int fewest_implicit(const StepLimit *limit) {
    return limit->may_be_implicit && step_limit_is_always_implicit(limit) ? limit->lattice.dim : 0;
}

// That of the choice of implicit axes which covers the most time for its cost.
static double stable_step(const StepLimit *limit, Motion motion) {
    const TimeSettings *time = limit->source.time;
    double best = 0, best_pace = -1;
    for (int count = fewest_implicit(limit); count <= (limit->may_be_implicit ? limit->lattice.dim : 0); count++) {
        const double dt = fmin(stable_step_with(limit, motion, stiffest_axes(limit, count)), limit->longest_step);
        const double cost = 1 + (count > 0) * IMPLICIT_COST[limit->is_iterative].at_all +
                            count * IMPLICIT_COST[limit->is_iterative].per_axis;
        const double pace = isnan(time->dt) ? fmin(dt, time->max_dt / time->cfl) / cost : dt;
        best = pace > best_pace ? dt : best;
        best_pace = fmax(best_pace, pace);
    }
    return best;
}

unsigned step_limit_implicit_axes(const StepLimit *limit, Motion motion, double dt) {
    const TimeSettings *time = limit->source.time;
    const double margin = isnan(time->dt) ? time->cfl * (1 + 1e-9) : 1;
    int count = fewest_implicit(limit);
    while (limit->may_be_implicit && count < limit->lattice.dim &&
           dt > margin * stable_step_with(limit, motion, stiffest_axes(limit, count)))
        count++;
    return stiffest_axes(limit, count);
}

// With the walls and forces as strong as they may become within a step of `dt`.
static double stable_step_ahead(const StepLimit *limit, Motion motion, double time, double dt) {
    for (const Drive *drive = limit->drives; drive < limit->drives + limit->drive_count; drive++)
        if (drive->kind != DRIVES_OTHER)
            (drive->kind == DRIVES_FORCE ? motion.force : motion.wall_speed)[drive->component] +=
                variation_change(&drive->variation, time, dt);
    return stable_step(limit, motion);
}

double step_limit(const StepLimit *limit, Motion motion, double time) {
    double dt = stable_step(limit, motion);
    if (!isnan(limit->source.time->dt))
        return dt;
    for (const Drive *drive = limit->drives; drive < limit->drives + limit->drive_count; drive++)
        dt = variation_limit(&drive->variation, time, dt);
    const double *narrowest = limit->narrowest;
    const double cell = fmin(fmin(narrowest[0], narrowest[1]), narrowest[limit->lattice.dim - 1]);
    if (limit->obstacles)
        dt = obstacles_step_limit(limit->obstacles, time, dt, LONGEST_MOVE * cell, limit->horizon);
    // A shorter step sees less change, so the limit that a long one finds may be far too cautious.
    double stable = stable_step_ahead(limit, motion, time, dt);
    while (stable < dt / 2) {
        dt /= 2;
        stable = stable_step_ahead(limit, motion, time, dt);
    }
    return fmin(dt, stable);
}

// A surface past the faces of the domain stands for all of the domain.
static void watch(StepLimit *limit, Expression *expression, int surface, Drive drive) {
    const Domain *domain = &limit->source.scene->domain;
    if (!expression || !(expression_variables(expression) & USES_TIME))
        return;
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = domain->origin[axis] + (surface == 2 * axis + 1 ? domain->size.length[axis] : 0);
        high[axis] = domain->origin[axis] + (surface == 2 * axis ? 0 : domain->size.length[axis]);
    }
    drive.variation = variation_create(expression, low, high, limit->horizon);
    limit->drives = memory_reserve(limit->drives, &limit->drive_capacity, limit->drive_count + 1, sizeof drive);
    limit->drives[limit->drive_count++] = drive;
}

static void watch_everything(StepLimit *limit) {
    const FluidCase source = limit->source;
    const Drive other = {.kind = DRIVES_OTHER};
    for (int axis = 0; axis < 3; axis++) {
        for (int surface = 0; surface < scene_surface_count(source.scene); surface++)
            watch(limit, scene_surface(source.scene, surface)->velocity[axis], surface,
                  (Drive){.kind = DRIVES_WALL, axis});
        watch(limit, source.settings->body_force[axis], FACE_COUNT, (Drive){.kind = DRIVES_FORCE, axis});
        if (fluid_is_buoyant(source.settings))
            watch(limit, source.scene->gravity[axis], FACE_COUNT, other);
    }
    for (int scalar = 0; scalar < source.settings->scalars.count; scalar++) {
        watch(limit, fluid_scalar(source.settings, scalar)->source, FACE_COUNT, other);
        for (int surface = 0; surface < scene_surface_count(source.scene); surface++)
            watch(limit, condition_given(fluid_scalar_condition(source, surface, scalar)), surface, other);
    }
}

static double find_horizon(const StepLimit *limit, Motion initial) {
    const TimeSettings *time = limit->source.time;
    const double steps = time->steps < 0 ? OPEN_ENDED_STEPS : (double)time->steps;
    const double horizon = isnan(time->end) ? steps * fmin(stable_step(limit, initial), time->max_dt) : time->end;
    return horizon > 0 && isfinite(horizon) ? horizon : 1; // nothing in the case gives a time scale
}

void step_limit_create(StepLimit *limit, FluidCase source, const FluidPlan *plan) {
    *limit = (StepLimit){source,
                         integrator_at(source.settings->integrator),
                         plan->pressure.layout.lattice,
                         .longest_step = INFINITY,
                         plan->traits.may_be_implicit,
                         plan->pressure.iterative,
                         plan->traits.is_upwind};
    for (int axis = 0; axis < limit->lattice.dim; axis++)
        limit->narrowest[axis] = lattice_narrowest(&limit->lattice, axis);
    for (int i = 0; i < source.settings->scalars.count; i++)
        limit->longest_step =
            fmin(limit->longest_step, accurate_step(limit, fluid_scalar(source.settings, i)->diffusivity));
    if (!isnan(source.time->dt))
        return;
    limit->horizon = find_horizon(limit, plan->initial_motion);
    limit->obstacles = plan->traits.has_obstacles ? obstacles_create(source.scene) : NULL;
    watch_everything(limit);
}

void step_limit_destroy(StepLimit *limit) {
    if (limit->obstacles)
        obstacles_destroy(limit->obstacles);
    free(limit->drives);
}
