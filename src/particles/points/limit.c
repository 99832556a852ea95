// The step that point masses take without a fixed time.dt. It resolves their fastest oscillation or decay, keeps each
// move short beside the domain and the reach of the forces, and follows whatever changes in time.
#include "particles/points/swarm.h"

// The radians of the fastest oscillation in a step, by the scheme's order. Each errs by about 1e-5 a radian, but for
// the first, which could not afford to.
static const double ANGLES[] = {0, 0.001, 0.01, 0.04, 0.1};
// The bound on the frequency of a crowd is generous, and few of its particles come near it. A flock has no
// energy to keep.
static const double PAIR_LEEWAY = 5, FLOCK_LEEWAY = 20, WIDEST_ANGLE = 0.5;
// The longest move: in a stage, of the domain's shortest side; in a step, of the cut-off and of a flock's radius.
static const double SHARE_OF_DOMAIN = 0.01, SHARE_OF_CUTOFF = 0.01, SHARE_OF_SIGHT = 0.1;

static double longest_move(const Swarm *swarm) {
    const PointSettings *settings = swarm->settings;
    return fmin(SHARE_OF_DOMAIN * swarm->length * larger(swarm->integrator->stage_count, 1),
                smaller(settings->pair.enabled ? SHARE_OF_CUTOFF * settings->pair.cutoff : INFINITY,
                        settings->flocking.enabled ? SHARE_OF_SIGHT * settings->flocking.radius : INFINITY));
}

static double moving_rate(const Swarm *swarm, int64_t row, double move) {
    return 1 / time_to_cover(move, vector_length(swarm_get(swarm->population.velocity, row)),
                             vector_length(swarm_get(swarm->acceleration, row)));
}

// The Frobenius norms bound the eigenvalues.
static double formula_frequency(const Swarm *swarm, int64_t row) {
    const Slopes slopes = forces_slopes(swarm, row, swarm->population.time);
    double by_position = 0, by_velocity = 0;
    for (int axis = 0; axis < 3; axis++) {
        by_position += vector_dot(slopes.by_position[axis], slopes.by_position[axis]);
        by_velocity += vector_dot(slopes.by_velocity[axis], slopes.by_velocity[axis]);
    }
    return sqrt(sqrt(by_position)) + sqrt(by_velocity);
}

// What a pair adds to the squared frequency of one of its particles, when as close as a step can bring it.
static double pair_share(const Swarm *swarm, double distance, int64_t row) {
    const Flocking *flocking = &swarm->settings->flocking;
    return (swarm->table ? 2 * force_table_stiffness(swarm->table, distance) / population_mass(&swarm->population, row)
                         : 0) +
           (flocking->enabled && distance < flocking->separation_radius ? 2 * flocking->separation : 0);
}

// By Gershgorin's circles. Every particle is taken to be about to meet one more, which may not be listed yet.
static double crowd_frequency(Swarm *swarm, double move) {
    Store *store = &swarm->population.store;
    const Flocking *flocking = &swarm->settings->flocking;
    const Pairs pairs = swarm->neighbours.pairs;
    real *sums = column_reals(swarm->neighbours.departure.position, 0); // free between steps
    store_refresh_ghosts(store, (const Column *[]){store->position, NULL});
    for (int64_t row = 0; row < swarm_count(swarm); row++)
        sums[row] = (real)pair_share(swarm, swarm->table ? swarm->table->cutoff - 2 * move : 0, row);
    for (int64_t pair = 0; pair < pairs.count; pair++) {
        const int32_t first = pairs.first[pair], second = pairs.second[pair];
        const double distance =
            vector_length(vector_subtract(swarm_get(store->position, second), swarm_get(store->position, first)));
        if (distance >= swarm->neighbours.reach) // the lists, and so the ranks, must have no say
            continue;
        sums[first] += (real)pair_share(swarm, distance - 2 * move, first);
        if (second < swarm_count(swarm))
            sums[second] += (real)pair_share(swarm, distance - 2 * move, second);
    }
    double largest = 0;
    for (int64_t row = 0; row < swarm_count(swarm); row++)
        largest = larger(largest, sums[row]);
    return flocking->enabled ? sqrt(largest + 2 * flocking->cohesion) + flocking->alignment : sqrt(largest);
}

// On this rank. An adaptive scheme needs the frequencies only for its first step.
static double fastest_rate(Swarm *swarm, double move) {
    const bool resolves = swarm->control.next == 0;
    const double angle = ANGLES[swarm->integrator->order];
    const double crowd_angle = smaller((swarm->table ? PAIR_LEEWAY : FLOCK_LEEWAY) * angle, WIDEST_ANGLE);
    double rate = resolves && swarm->neighbours.reach > 0 ? crowd_frequency(swarm, move) / crowd_angle : 0;
    for (int64_t row = 0; row < swarm_count(swarm); row++) {
        rate = fmax(rate, moving_rate(swarm, row, move));
        if (resolves && swarm->variables & (USES_SPACE | USES_VELOCITY))
            rate = fmax(rate, formula_frequency(swarm, row) / angle);
    }
    return rate;
}

double limit_step(void *self) {
    Swarm *swarm = self;
    Population *population = &swarm->population;
    if (!isnan(population->source.time->dt))
        return INFINITY;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    const double move = longest_move(swarm);
    double rate = fastest_rate(swarm, move);
    team_max(population->team, &rate, 1);
    double dt = integrator_round_step(1 / rate);
    dt = swarm->control.next > 0 ? smaller(dt, swarm->control.next) : dt;
    dt = trend_step_limit(&swarm->trend, population->time, drives_step_limit(&swarm->drives, dt, move));
    timer_leave(&population->team->timer, outer);
    return dt;
}
