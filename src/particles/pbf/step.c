// The time step of position-based fluid: the particles move freely, their positions are corrected until the liquid has
// its density, and the corrections over the step's length are added to their velocities.
#include "particles/pbf/pbf.h"

#include "particles/pushes.h"
#include "solvers/integrator.h"
#include "solvers/substeps.h"

// The longest move in a substep, in spacings.
static const double LONGEST_MOVE = 0.7;
static const double MOST_SUBSTEPS = 1e6;

static double fastest_squared(Pool *pool) {
    Wide most = {0};
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide squared = {0};
        for (int axis = 0; axis < pool->dim; axis++)
            squared += wide_load(pool_velocities(pool, axis) + first) * wide_load(pool_velocities(pool, axis) + first);
        squared = wide_keep(squared, wide_first(pool_count(pool) - first));
        const unsigned lost = wide_bits(~(squared < (real)INFINITY));
        if (lost)
            population_fail(&pool->population, first + __builtin_ctz(lost), "has a velocity that is not finite");
        most = wide_max(most, squared);
    }
    return wide_largest(most);
}

bool pool_survey(Pool *pool, Error *error) {
    Population *population = &pool->population;
    double most[] = {fastest_squared(pool), pool->most_compression, 0};
    most[2] = population->local_error.status != STATUS_OK;
    team_max(population->team, most, LENGTH(most));
    pool->speed = sqrt(most[0]);
    pool->most_compression = most[1];
    return !most[2] || population_agree(population, error);
}

// None goes further than surfaces have been looked for.
static void limit_corrections(Pool *pool) {
    const real most = (real)banks_reach(pool);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide correction[4];
        wide_load_quads(column_quads(pool->correction) + first, correction);
        const Wide length = wide_sqrt(wide_dot(correction, correction));
        flight_allow_for(pool->flight, first, length);
        if (!wide_bits(length > most))
            continue;
        for (int axis = 0; axis < pool->dim; axis++)
            correction[axis] *= most / wide_max(length, wide_fill(most));
        wide_store_quads(column_quads(pool->correction) + first, correction);
    }
}

void pool_take_corrections(Pool *pool, double dt, double duration) {
    const real rate = dt > 0 ? (real)(1 / dt) : 0, density = (real)pool->materials->density;
    limit_corrections(pool);
    banks_finish(pool, dt, duration);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide correction[4];
        wide_load_quads(column_quads(pool->correction) + first, correction);
        for (int axis = 0; axis < pool->dim; axis++) {
            *(Wide *)(pool_positions(pool, axis) + first) += correction[axis];
            *(Wide *)(pool_velocities(pool, axis) + first) += rate * correction[axis];
        }
        wide_store(column_reals(pool->pressure, 0) + first,
                   density * rate * rate * wide_load(pool->multiplier + first));
    }
}

// The substep that the motion allows. The least stiffness and the smoothing follow it and not the step that is taken,
// so that a short one neither jolts the liquid nor thickens it.
static double find_pace(Pool *pool) {
    Population *population = &pool->population;
    const double move = LONGEST_MOVE * pool->kernel.spacing, horizon = pool->drives.horizon;
    const double resting =
        pbf_resting_step(pool->kernel.spacing, vector_length(population_present_gravity(population)));
    const double dt = fmin(integrator_round_step(fmin(move / pool->speed, density_step_limit(pool))), resting);
    return barriers_step_limit(population->barriers, population->time, fmin(dt, horizon), move, horizon);
}

double pool_stable_step(void *self) {
    Pool *pool = self;
    const ParticleCase source = pool->population.source;
    if (!isnan(source.time->dt))
        return INFINITY;
    const double limit = drives_step_limit(&pool->drives, fmin(find_pace(pool), pbf_viscous_step(source)), INFINITY);
    return step_share_the_end(source.time, pool->population.time, limit);
}

static void move_freely(Pool *pool, Step substep, Step step) {
    const Vector gravity = population_gravity(&pool->population, substep.start + substep.dt / 2);
    const real dt = (real)substep.dt;
    flight_begin(pool->flight);
    population_kick(&pool->population, substep);
    for (int axis = 0; axis < pool->dim; axis++) {
        real *restrict position = pool_positions(pool, axis), *restrict velocity = pool_velocities(pool, axis);
        const real gain = (real)(substep.dt * gravity.at[axis]);
        for (int64_t row = 0, count = pool_count(pool); row < count; row++)
            position[row] += dt * (velocity[row] += gain);
    }
    flight_end_part(pool->flight, substep, step);
    pool->population.time = substep.end;
    population_renew(&pool->population);
}

// An artificial viscosity, by the speed that the pace allows for.
static double smoothing_viscosity(const Pool *pool, double pace) {
    return pool->settings->smoothing * pool->kernel.spacing * pool->kernel.spacing / pace;
}

static bool take_substep(Pool *pool, Step substep, Step step, double pace, Error *error) {
    Timer *timer = &pool->population.team->timer;
    move_freely(pool, substep, step);
    company_find(pool);
    const Phase outer = timer_enter(timer, PHASE_CONSTRAINTS);
    const bool is_solved = density_solve(pool, substep.dt, pace);
    pool_take_corrections(pool, substep.dt, step.dt);
    timer_enter(timer, PHASE_DIFFUSION);
    eddies_apply(pool, substep.dt, smoothing_viscosity(pool, pace));
    timer_leave(timer, outer);
    pool->substeps++;
    return pool_survey(pool, error) &&
           (is_solved ||
            error_set(
                error, STATUS_NUMERICAL,
                "the liquid is still compressed by %.3g%% after %lld iterations. Raise max_iterations or shorten the "
                "step, unless it has too little room",
                100 * pool->mean_compression, (long long)pool->settings->max_iterations));
}

bool pool_advance(void *self, Step step, Error *error) {
    Pool *pool = self;
    Population *population = &pool->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    population->time = step.start;
    population->steps++;
    pool->iterations = pool->substeps = 0;
    const double viscous_step = pbf_viscous_step(population->source);
    bool is_sound = true;
    for (Step rest = step; is_sound && population->time < step.end; rest = step_after(step, population->time)) {
        const double pace = find_pace(pool), count = larger(ceil(rest.dt / fmin(pace, viscous_step) - 1e-6), 1);
        is_sound = count < MOST_SUBSTEPS
                       ? take_substep(pool, step_part(rest, 0, (int64_t)count), step, pace, error)
                       : error_set(error, STATUS_NUMERICAL, "the liquid needs %.2g substeps in a step", count);
    }
    timer_leave(&population->team->timer, outer);
    return is_sound;
}
