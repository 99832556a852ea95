// The time step of position-based fluid: the particles move freely, their positions are corrected until the liquid has
// its density, and the corrections over the step's length are added to their velocities.
#include "particles/pbf/pbf.h"

#include "particles/seeding/birth.h"
#include "solvers/integrator.h"
#include "solvers/substeps.h"

// The longest move in a substep, in spacings.
static const double LONGEST_MOVE = 0.7;
// Particles that start with more than this compression would fly apart.
static const double MOST_FIRST_COMPRESSION = 0.5;
static const double MOST_SUBSTEPS = 1e6;

static real *positions(const Pool *pool, int axis) {
    return column_reals(pool->population.store.position, axis);
}

static real *velocities(const Pool *pool, int axis) {
    return column_reals(pool->population.velocity, axis);
}

static double fastest_squared(Pool *pool) {
    Wide most = {0};
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide squared = {0};
        for (int axis = 0; axis < pool->dim; axis++)
            squared += wide_load(velocities(pool, axis) + first) * wide_load(velocities(pool, axis) + first);
        squared = wide_keep(squared, wide_first(pool_count(pool) - first));
        const unsigned lost = wide_bits(~(squared < (real)INFINITY));
        if (lost)
            population_fail(&pool->population, first + __builtin_ctz(lost), "has a velocity that is not finite");
        most = wide_max(most, squared);
    }
    return wide_largest(most);
}

// Finds the speed and the largest compression, and agrees on any failure.
static bool survey(Pool *pool, Error *error) {
    Population *population = &pool->population;
    double most[] = {fastest_squared(pool), pool->most_compression, 0};
    most[2] = population->local_error.status != STATUS_OK;
    team_max(population->team, most, LENGTH(most));
    pool->speed = sqrt(most[0]);
    pool->most_compression = most[1];
    return !most[2] || population_agree(population, error);
}

// With a `dt` of 0 the velocities stay as they are.
static void take_corrections(Pool *pool, double dt, double duration) {
    const real rate = dt > 0 ? (real)(1 / dt) : 0, density = (real)pool->materials->density;
    banks_finish(pool, dt, duration);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide correction[4];
        wide_load_quads(column_quads(pool->correction) + first, correction);
        for (int axis = 0; axis < pool->dim; axis++) {
            *(Wide *)(positions(pool, axis) + first) += correction[axis];
            *(Wide *)(velocities(pool, axis) + first) += rate * correction[axis];
        }
        wide_store(column_reals(pool->pressure, 0) + first,
                   density * rate * rate * wide_load(pool->multiplier + first));
    }
}

static bool check_crowding(Pool *pool, Error *error) {
    Population *population = &pool->population;
    for (int64_t row = 0; row < pool_count(pool); row++) {
        const Set *set = population_set(population, row);
        const double compression = column_get(pool->compression, 0, row);
        if (compression <= MOST_FIRST_COMPRESSION ||
            population->state.particles.sets[set - population->sets].is_inherited)
            continue;
        error_at_key(
            &population->local_error, set_place_key(set->settings, set_key(set->settings, set->name).text).text,
            "the liquid starts %.1f times as dense as at rest at %s. Its particles are closer than their spacing "
            "of %g there, or sets overlap",
            1 + compression, text_point(birth_place(population, row).at, pool->dim).text, pool->kernel.spacing);
        break;
    }
    return population_agree(population, error);
}

// A lattice does not fit a curved or sloping solid. It is eased into place, as the first step would set it moving.
bool pool_start(void *self, Error *error) {
    Pool *pool = self;
    Population *population = &pool->population;
    if (!population_start(population, error))
        return false;
    company_find(pool);
    density_measure(pool);
    if (!check_crowding(pool, error) || !survey(pool, error))
        return false;
    if (pool->most_compression <= pool->settings->tolerance || population->source.inherits)
        return true;
    density_ease(pool);
    take_corrections(pool, 0, 0);

    return survey(pool, error);
}

static double longest_substep(Pool *pool, double dt) {
    Population *population = &pool->population;
    const double move = LONGEST_MOVE * pool->kernel.spacing;
    const double resting = pbf_resting_step(population->source, vector_length(population_present_gravity(population)));
    dt = fmin(dt, fmin(integrator_round_step(fmin(move / pool->speed, density_step_limit(pool))), resting));
    return barriers_step_limit(population->barriers, population->time, dt, move, pool->drives.horizon);
}

double pool_stable_step(void *self) {
    Pool *pool = self;
    if (!isnan(pool->population.source.time->dt))
        return INFINITY;
    return drives_step_limit(&pool->drives, longest_substep(pool, INFINITY), INFINITY);
}

static void move_freely(Pool *pool, Step substep, Step step) {
    const Vector gravity = population_gravity(&pool->population, substep.start + substep.dt / 2);
    const real dt = (real)substep.dt;
    flight_begin(pool->flight);
    for (int axis = 0; axis < pool->dim; axis++) {
        real *restrict position = positions(pool, axis), *restrict velocity = velocities(pool, axis);
        const real gain = (real)(substep.dt * gravity.at[axis]);
        for (int64_t row = 0, count = pool_count(pool); row < count; row++)
            position[row] += dt * (velocity[row] += gain);
    }
    flight_end_part(pool->flight, substep, step);
    pool->population.time = substep.end;
    population_renew(&pool->population);
}

// An artificial viscosity, by the speed that the step allows for.
static double smoothing_viscosity(const Pool *pool, double dt) {
    return pool->settings->smoothing * pool->kernel.spacing * pool->kernel.spacing / dt;
}

static bool take_substep(Pool *pool, Step substep, Step step, double usual_dt, Error *error) {
    Timer *timer = &pool->population.team->timer;
    move_freely(pool, substep, step);
    company_find(pool);
    const Phase outer = timer_enter(timer, PHASE_CONSTRAINTS);
    const bool is_solved = density_solve(pool, substep.dt, usual_dt);
    take_corrections(pool, substep.dt, step.dt);
    timer_enter(timer, PHASE_DIFFUSION);
    eddies_apply(pool, substep.dt, smoothing_viscosity(pool, usual_dt));
    timer_leave(timer, outer);
    pool->substeps++;
    return survey(pool, error) &&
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
    // The last step of a run may be a sliver.
    const double usual_step = pool->last_step =
        step.end == population->source.time->end ? larger(step.dt, pool->last_step) : step.dt;
    bool is_sound = true;
    for (Step rest = step; is_sound && population->time < step.end; rest = step_after(step, population->time)) {
        const double usual_dt = longest_substep(pool, usual_step), count = ceil(rest.dt / usual_dt - 1e-6);
        is_sound = count < MOST_SUBSTEPS
                       ? take_substep(pool, step_part(rest, 0, (int64_t)count), step, usual_dt, error)
                       : error_set(error, STATUS_NUMERICAL, "the liquid needs %.2g substeps in a step", count);
    }
    timer_leave(&population->team->timer, outer);
    return is_sound;
}
