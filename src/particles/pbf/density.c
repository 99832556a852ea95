// No particle may be denser than at rest. With C its density over that, less 1, and a multiplier L >= 0 for each,
//     C <= 0,    L C = 0,    correction_i = -sum_j (L_i + L_j) grad W_ij / mass_i
// The multipliers are found by projected Jacobi sweeps, so the order of the particles and the cuts play no part. The
// sweeps follow Chebyshev's polynomials of the fourth kind (Lottes 2023): n of them reach as deep as n^2 plain ones,
// and never overshoot by enough to feed a wave.
//
// So n sweeps of strength s make the liquid elastic, with a stiffness of s n (n + 1) / dt^2, whose numerator is their
// depth. The solver keeps that stiffness steady, and suits it to the tolerance. If it jumped with the step, the
// compression would be let go as speed.
#include "particles/pbf/pbf.h"

#include "solvers/projected.h"

// The stiffest mode of the particles over the stiffness of one, with a margin: on the lattice it is 2.9.
static const double STIFFEST_MODE = 4;
// Shares of the tolerance. Between them the stiffness stays as it is, so that the liquid can come to rest.
static const double EASY_SHARE = 0.45, HARD_SHARE = 0.65;
// A liquid in which nothing moves this many spacings in a pace has long steps to spare. It is held at smaller shares,
// to keep its level, and gets there too slowly to be stirred.
static const double CALM_MOVE = 0.05, CALM_EASY_SHARE = 0.2, CALM_HARD_SHARE = 0.3, CALM_STIFFENING = 1.005;
static const double FASTEST_EASING = 0.99, FASTEST_STIFFENING = 1.5;
// Shallow sweeps damp nothing, so in steps far shorter than the pace the liquid would ring. It stiffens until they are
// deep enough: at once if it starts with less than this share of the tolerance, and else slowly, so that it can swell.
static const double RELAXED_SHARE = 0.01, SLOW_STIFFENING = 1.01;
// The depth times the tolerance. At a few times this, pressure moves the particles so far in a step that they no longer
// push where the sweeps expect, and they fly apart.
static const double DEEPEST = 0.72;
enum { FEWEST_SWEEPS = 2, SHORT_RUN = 3, EASING_RUNS = 10 };

typedef struct {
    double sum, most;
} Compression;

KERNEL Wide weigh_stiffness(const Pool *pool, int64_t first, Wide *density, int dim) {
    const Bell *kernel = &pool->kernel;
    Wide own[3] = {0}, others = {0};
    Gaze gaze = gaze_begin(pool, first, dim);
    while (gaze_next(&gaze, dim)) {
        const Wide steepness = bell_steepness(kernel, gaze.seen.distance);
        *density += bell_shape(kernel, gaze.seen.distance);
        others += gaze.seen.last * steepness * steepness * gaze.seen.distance * gaze.seen.distance;
        for (int axis = 0; axis < dim; axis++)
            own[axis] += steepness * gaze.seen.apart[axis];
    }
    const Wide stiffness = (others + gaze.own[3] * wide_dot(own, own)) * kernel->slope_weight * kernel->slope_weight;
    return 1 / ((real)STIFFEST_MODE * wide_max(gaze.own[3] * kernel->stiffness,
                                               stiffness + gaze.own[3] * wide_load(pool->compliance + first) / 2));
}

// In the first sweep the last entry of each point is its mobility.
KERNEL Compression compress(Pool *pool, bool is_first, int dim) {
    const Bell kernel = pool->kernel;
    real *compressions = column_reals(pool->compression, 0);
    Compression all = {0};
    Wide most = {0};
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide density = {0};
        if (is_first)
            wide_store(pool->compliance + first, weigh_stiffness(pool, first, &density, dim));
        else
            for (Gaze gaze = gaze_begin(pool, first, dim); gaze_next(&gaze, dim);)
                density += bell_shape(&kernel, gaze.seen.distance);
        const Wide compression = density * kernel.weight + (kernel.own - 1) + wide_load(pool->beyond + first);
        const Wide counted = wide_keep(compression, (compression > 0) & wide_first(pool_count(pool) - first));
        wide_store(compressions + first, compression);
        all.sum += wide_sum(counted);
        most = wide_max(most, counted);
    }
    all.most = wide_largest(most);
    return all;
}

static Compression find_compression(Pool *pool, bool is_first) {
    banks_weigh(pool);
    if (is_first)
        banks_add_stiffness(pool);
    return pool->dim == 3 ? (is_first ? compress(pool, true, 3) : compress(pool, false, 3))
                          : (is_first ? compress(pool, true, 2) : compress(pool, false, 2));
}

// Leaves the change of each multiplier as the last entry of its point, also in the ghosts.
static void press(Pool *pool, int64_t sweep, double strength) {
    const real k = (real)sweep + 1, kept = (2 * k - 3) / (2 * k + 1),
               fresh = (real)strength * (8 * k - 4) / (2 * k + 1);
    const real *compressions = column_reals(pool->compression, 0);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        const Wide wanted = kept * wide_load(pool->change + first) +
                            fresh * wide_load(pool->compliance + first) * wide_load(compressions + first);
        wide_store(pool->change + first, projected_above((Wide *)(pool->multiplier + first), wanted, (Wide){0}));
    }
    real *shared = column_reals(pool->pressure, 0);
    memcpy(shared, pool->change, (size_t)pool_count(pool) * sizeof(real));
    pool_refresh_ghosts(pool, pool->pressure);
    for (int64_t row = 0, count = pool_count_with_ghosts(pool); row < count; row++)
        pool->points[row][3] = shared[row];
}

KERNEL void correct(Pool *pool, int dim) {
    const Bell kernel = pool->kernel;
    Quad *corrections = column_quads(pool->correction);
    for (int64_t first = 0; first < pool_count(pool); first += LANES) {
        Wide move[3] = {0}, correction[4];
        for (Gaze gaze = gaze_begin(pool, first, dim); gaze_next(&gaze, dim);) {
            const Wide strength = (gaze.own[3] + gaze.seen.last) * bell_steepness(&kernel, gaze.seen.distance);
            for (int axis = 0; axis < dim; axis++)
                move[axis] += strength * gaze.seen.apart[axis];
        }
        wide_load_quads(corrections + first, correction);
        for (int axis = 0; axis < dim; axis++)
            correction[axis] += kernel.slope_weight * wide_load(pool->mobility + first) * move[axis];
        wide_store_quads(corrections + first, correction);
    }
}

// A point is always its position plus its whole correction, so that round-off does not gather.
static void move_points(Pool *pool) {
    const int64_t count = pool_count_with_ghosts(pool);
    pool_refresh_ghosts(pool, pool->correction);
    for (int64_t first = 0; first < count; first += LANES) {
        Wide point[4];
        wide_load_quads(column_quads(pool->correction) + first, point);
        for (int axis = 0; axis < pool->dim; axis++)
            point[axis] += wide_load(pool_positions(pool, axis) + first);
        wide_store_quads(pool->points + first, point);
    }
    pool->points[count] = (Quad){-pool->kernel.far};
}

static void sweep(Pool *pool, int64_t index, double strength) {
    press(pool, index, strength);
    pool->dim == 3 ? correct(pool, 3) : correct(pool, 2);
    banks_push(pool);
    move_points(pool);
}

static void agree_on_mean(Pool *pool, Compression compression) {
    double sums[] = {compression.sum, (double)pool_count(pool)};
    team_sum(pool->population.team, sums, LENGTH(sums));
    pool->mean_compression = sums[0] / larger(sums[1], 1);
    pool->most_compression = compression.most;
}

void density_measure(Pool *pool) {
    agree_on_mean(pool, find_compression(pool, true));
}

static bool is_relaxed(const Pool *pool) {
    return pool->mean_compression < RELAXED_SHARE * pool->settings->tolerance;
}

// Where the compression is smooth, sweeps of depth d leave the multiplier at 2/3 d * compliance * compression.
void density_inherit_stiffness(Pool *pool) {
    double sums[2] = {0};
    for (int64_t row = 0; row < pool_count(pool); row++) {
        sums[0] += column_get(pool->pressure, 0, row) / pool->materials->density;
        sums[1] += 2. / 3 * pool->compliance[row] * larger(column_get(pool->compression, 0, row), 0);
    }
    team_sum(pool->population.team, sums, LENGTH(sums));
    pool->stiffness = is_relaxed(pool) ? 0 : larger(sums[0], 0) / sums[1];
}

static double depth_of(int64_t sweeps) {
    return (double)sweeps * (double)(sweeps + 1);
}

// Takes the sweeps that reach a depth, in one run of the polynomials.
static void reach(Pool *pool, double depth) {
    int64_t count = 1;
    while (depth_of(count) < depth * (1 - 1e-9))
        count++;
    memset(pool->change, 0, (size_t)pool_count(pool) * sizeof(real));
    Compression compression;
    for (int64_t i = 0; i < count; i++) {
        sweep(pool, i, depth / depth_of(count));
        compression = find_compression(pool, false);
    }
    agree_on_mean(pool, compression);
    pool->iterations += (double)count;
}

void density_ease(Pool *pool) {
    find_compression(pool, true);
    for (int i = 0; i < EASING_RUNS; i++)
        reach(pool, depth_of(SHORT_RUN));
    pool->iterations = 0;
}

double density_step_limit(const Pool *pool) {
    return sqrt(DEEPEST / (pool->settings->tolerance * pool->stiffness));
}

static double least_stiffness(const Pool *pool, double dt, double pace) {
    return depth_of(FEWEST_SWEEPS) / (pool->stiffness == 0 && is_relaxed(pool) ? dt * dt : pace * pace);
}

// The factor by which the stiffness should change.
static double suit_tolerance(const Pool *pool, double pace) {
    const double share = pool->mean_compression / pool->settings->tolerance;
    const bool is_calm = pool->speed * pace < CALM_MOVE * pool->kernel.spacing;
    const double easy = is_calm ? CALM_EASY_SHARE : EASY_SHARE;
    if (share > HARD_SHARE)
        return pow(share / HARD_SHARE, 0.25);
    if (share < easy)
        return larger(pow(share / easy, 0.25), FASTEST_EASING);
    return is_calm && share > CALM_HARD_SHARE ? CALM_STIFFENING : 1;
}

bool density_solve(Pool *pool, double dt, double pace) {
    const double stiffness = larger(pool->stiffness, least_stiffness(pool, dt, pace));
    const double most_iterations = pool->iterations + (double)pool->settings->max_iterations;
    double depth = stiffness * dt * dt;
    find_compression(pool, true);
    reach(pool, depth);
    while (pool->mean_compression > pool->settings->tolerance && pool->iterations < most_iterations) {
        const double further = smaller(depth, depth_of(SHORT_RUN));
        reach(pool, further);
        depth += further;
    }
    const double factor = larger(suit_tolerance(pool, pace), depth < depth_of(FEWEST_SWEEPS) ? SLOW_STIFFENING : 0);
    pool->stiffness = smaller(factor * depth / (dt * dt), FASTEST_STIFFENING * stiffness);
    return pool->mean_compression <= pool->settings->tolerance;
}
