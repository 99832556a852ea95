#include "grid/step_limit.h"

#include <math.h>

// The growth of the fastest wave's energy in one step that is put up with where viscosity cannot cancel it.
static const double TOLERATED_GROWTH = 1e-4;

double step_limit_per_cell(const Lattice *lattice, const double values[3]) {
    double sum = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        sum += values[axis] / lattice->spacing[axis];
    return sum;
}

double step_limit_diffusion_rate(const StepLimit *limit) {
    const Lattice *lattice = &limit->lattice;
    double rate = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        if (lattice->cells[axis] > 1 || !lattice->periodic[axis])
            rate += 4 * limit->viscosity / (lattice->spacing[axis] * lattice->spacing[axis]);
    return rate;
}

// A wave of number k and frequency w <= min(speed k, rate) gains growth (w dt)^(2 order) in a step, and viscosity takes
// 2 nu k^2 dt away.
static double step_without_growth(const StepLimit *limit, double rate, double speed_squared) {
    const double growth = limit->integrator->growth, power = 2 * limit->integrator->order;
    if (growth == 0 || rate == 0)
        return INFINITY;
    const double damped = pow(2 * limit->viscosity / (growth * speed_squared * pow(rate, power - 2)), 1 / (power - 1));
    return fmax(damped, pow(TOLERATED_GROWTH / growth, 1 / power) / rate);
}

// Counts the speed that the forces will have added by the end of the step:
//     (rate + acceleration dt) dt / imaginary_limit + diffusion dt / real_limit = 1.
static double stable_step(const StepLimit *limit, Motion motion) {
    const Integrator *integrator = limit->integrator;
    const double *wall = motion.wall_speed;
    const double rate = fmax(motion.crossing_rate, step_limit_per_cell(&limit->lattice, wall));
    const double speed_squared = fmax(motion.speed_squared, wall[0] * wall[0] + wall[1] * wall[1] + wall[2] * wall[2]);
    const double linear =
        rate / integrator->imaginary_limit + step_limit_diffusion_rate(limit) / integrator->real_limit;
    const double quadratic = step_limit_per_cell(&limit->lattice, motion.force) / integrator->imaginary_limit;
    return fmin(2 / (linear + sqrt(linear * linear + 4 * quadratic)), step_without_growth(limit, rate, speed_squared));
}

// With the walls and forces as strong as they may become within a step of `dt`.
static double stable_step_ahead(const StepLimit *limit, Motion motion, double time, double dt) {
    for (const Drive *drive = limit->drives; drive < limit->drives + limit->drive_count; drive++)
        (drive->is_force ? motion.force : motion.wall_speed)[drive->component] +=
            variation_change(&drive->variation, time, dt);
    return stable_step(limit, motion);
}

double step_limit(const StepLimit *limit, Motion motion, double time) {
    double dt = stable_step(limit, motion);
    for (const Drive *drive = limit->drives; drive < limit->drives + limit->drive_count; drive++)
        dt = variation_limit(&drive->variation, time, dt);
    // A shorter step sees less change, so the limit that a long one finds may be far too cautious.
    double stable = stable_step_ahead(limit, motion, time, dt);
    while (stable < dt / 2) {
        dt /= 2;
        stable = stable_step_ahead(limit, motion, time, dt);
    }
    return fmin(dt, stable);
}

// A face past the last is the whole domain, where the forces act.
static void watch(StepLimit *limit, Expression *const expressions[3], const Domain *domain, int face, double horizon) {
    double low[3], high[3];
    for (int axis = 0; axis < 3; axis++) {
        low[axis] = domain->origin[axis] + (face == 2 * axis + 1 ? domain->size.length[axis] : 0);
        high[axis] = domain->origin[axis] + (face == 2 * axis ? 0 : domain->size.length[axis]);
    }
    for (int component = 0; component < 3; component++)
        if (expressions[component] && expression_variables(expressions[component]) & USES_TIME)
            limit->drives[limit->drive_count++] =
                (Drive){variation_create(expressions[component], low, high, horizon), component, face == FACE_COUNT};
}

void step_limit_create(StepLimit *limit, FluidCase source, Motion initial) {
    const Domain *domain = &source.scene->domain;
    const TimeSettings *time = source.time;
    *limit = (StepLimit){.integrator = integrator_at(source.settings->integrator),
                         .lattice = domain_lattice(domain),
                         .viscosity = source.settings->kinematic_viscosity};
    if (!isnan(time->dt))
        return;
    double horizon = time->end;
    if (isnan(horizon))
        horizon = (double)time->steps * fmin(stable_step(limit, initial), time->max_dt);
    if (!(horizon > 0 && isfinite(horizon)))
        horizon = 1; // nothing in the case gives a time scale
    for (int face = 0; face < FACE_COUNT; face++)
        watch(limit, domain->boundaries[face].velocity, domain, face, horizon);
    watch(limit, source.settings->body_force, domain, FACE_COUNT, horizon);
}
