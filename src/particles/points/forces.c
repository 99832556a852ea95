// The acceleration of point masses. In a flock, with d and u a neighbour's relative position and velocity, r = |d| and
// the weight w = (1 - r^2 / radius^2)^2, the three rules of Reynolds (1987) add
//
//     sum w (cohesion d + alignment u) / (1 + sum w)  -  separation sum max(separation_radius - r, 0) d / r.
//
// The means count the particle itself, and a neighbour fades in from the edge of sight, so that nothing jumps.
#include "particles/points/swarm.h"
#include "particles/pushes.h"

typedef struct {
    real *at[3];
} Arrays;

// In 2D the last is never used.
static Arrays arrays_of(const Column *column) {
    Strip *const *strips = column->strips;
    return (Arrays){{strips[0]->rows, strips[1]->rows, strips[column->components - 1]->rows}};
}

KERNEL Vector load(Arrays arrays, int64_t row, int dim) {
    return (Vector){{arrays.at[0][row], arrays.at[1][row], dim == 3 ? arrays.at[2][row] : 0}};
}

KERNEL void add(Arrays arrays, int64_t row, double factor, Vector vector, int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        arrays.at[axis][row] += (real)(factor * vector.at[axis]);
}

// Ghosts too, as a pair adds to both of its rows.
static void clear(const Swarm *swarm, const Column *column) {
    const size_t rows = (size_t)(swarm_count(swarm) + swarm->population.store.rows.ghost_count);
    for (int axis = 0; axis < column->components && rows; axis++)
        memset(column_reals(column, axis), 0, rows * sizeof(real));
}

KERNEL void add_pair_forces(const Swarm *swarm, int dim) {
    const Pairs pairs = swarm->neighbours.pairs;
    const Arrays position = arrays_of(swarm->population.store.position), force = arrays_of(swarm->acceleration);
    const ForceTable *table = swarm->table;
    for (int64_t pair = 0; pair < pairs.count;) {
        const int32_t first = pairs.first[pair];
        const Vector here = load(position, first, dim);
        Vector sum = {0};
        for (; pair < pairs.count && pairs.first[pair] == first; pair++) {
            const Vector apart = vector_subtract(load(position, pairs.second[pair], dim), here);
            const double ratio = force_table_ratio(table, vector_dot(apart, apart));
            add(force, pairs.second[pair], ratio, apart, dim);
            sum = vector_step(sum, ratio, apart);
        }
        add(force, first, -1, sum, dim);
    }
    const real *masses = column_reals(swarm->population.mass, 0);
    for (int axis = 0; axis < dim; axis++)
        for (int64_t row = 0; row < swarm_count(swarm); row++)
            force.at[axis][row] /= masses[row];
}

KERNEL void add_flocking(const Swarm *swarm, const Column *velocities, int dim) {
    const Flocking rules = swarm->settings->flocking;
    const Pairs pairs = swarm->neighbours.pairs;
    const Arrays position = arrays_of(swarm->population.store.position), velocity = arrays_of(velocities);
    const Arrays steering = arrays_of(swarm->steering), acceleration = arrays_of(swarm->acceleration);
    const double inverse_square = 1 / (rules.radius * rules.radius),
                 close = rules.separation_radius * rules.separation_radius;
    real *crowd = column_reals(swarm->crowd, 0);
    for (int64_t pair = 0; pair < pairs.count; pair++) {
        const int32_t first = pairs.first[pair], second = pairs.second[pair];
        const Vector apart = vector_subtract(load(position, second, dim), load(position, first, dim));
        const Vector faster = vector_subtract(load(velocity, second, dim), load(velocity, first, dim));
        const double square = vector_dot(apart, apart), sight = larger(1 - square * inverse_square, 0),
                     weight = sight * sight;
        const Vector pull = vector_step(vector_scale(rules.cohesion, apart), rules.alignment, faster);
        add(steering, first, weight, pull, dim);
        add(steering, second, -weight, pull, dim);
        crowd[first] += (real)weight;
        crowd[second] += (real)weight;
        if (square < close && square > 0) {
            const double push = rules.separation * (rules.separation_radius / sqrt(square) - 1);
            add(acceleration, first, -push, apart, dim);
            add(acceleration, second, push, apart, dim);
        }
    }
    for (int64_t row = 0; row < swarm_count(swarm); row++)
        add(acceleration, row, 1 / (1 + (double)crowd[row]), load(steering, row, dim), dim);
}

KERNEL void add_interactions(Swarm *swarm, const Column *velocity, int dim) {
    Store *store = &swarm->population.store;
    store_refresh_ghosts(store, (const Column *[]){store->position, swarm->crowd ? velocity : NULL, NULL});
    if (swarm->table)
        add_pair_forces(swarm, dim);
    if (swarm->crowd) {
        clear(swarm, swarm->crowd);
        clear(swarm, swarm->steering);
        add_flocking(swarm, velocity, dim);
    }
}

// Between migrations a particle may be past a periodic face.
static Vector place_of(const Swarm *swarm, int64_t row) {
    const Store *store = &swarm->population.store;
    return store_case_point(store, swarm_get(store->position, row));
}

static Vector formula_at(const Swarm *swarm, Vector place, Vector velocity, double time) {
    Vector value = {0};
    for (int axis = 0; axis < swarm->population.store.dim; axis++)
        value.at[axis] = expression_evaluate_moving(swarm->settings->acceleration[axis], place.at, velocity.at, time);
    return value;
}

// Gravity and the formulas. One of time alone is evaluated once.
static void add_outer_forces(Swarm *swarm, const Column *velocity, double time) {
    const Vector gravity = population_gravity(&swarm->population, time);
    const int64_t count = swarm_count(swarm);
    for (int axis = 0; axis < swarm->population.store.dim; axis++) {
        Expression *formula = swarm->settings->acceleration[axis];
        real *acceleration = column_reals(swarm->acceleration, axis);
        if (expression_variables(formula) & ~(unsigned)USES_TIME) {
            for (int64_t row = 0; row < count; row++)
                acceleration[row] +=
                    (real)(gravity.at[axis] + expression_evaluate_moving(formula, place_of(swarm, row).at,
                                                                         swarm_get(velocity, row).at, time));
        } else {
            const real uniform = (real)(gravity.at[axis] + expression_evaluate(formula, (double[3]){0}, time));
            for (int64_t row = 0; row < count; row++)
                acceleration[row] += uniform;
        }
    }
}

void forces_evaluate_nearby(Swarm *swarm, const Column *velocity, double time) {
    clear(swarm, swarm->acceleration);
    if (swarm->neighbours.reach > 0 && swarm->population.store.dim == 3)
        add_interactions(swarm, velocity, 3);
    else if (swarm->neighbours.reach > 0)
        add_interactions(swarm, velocity, 2);
    add_outer_forces(swarm, velocity, time);
    const Quad *pushes = population_find_pushes(&swarm->population, velocity, time, 0);
    for (int axis = 0; pushes && axis < velocity->components; axis++)
        for (int64_t row = 0; row < swarm_count(swarm); row++)
            column_reals(swarm->acceleration, axis)[row] += pushes[row][axis];
    const bool may_stick = flight_stuck(swarm->flight) != NULL;
    for (int64_t row = 0; may_stick && row < swarm_count(swarm); row++)
        if (swarm_is_stuck(swarm, row))
            swarm_put(swarm->acceleration, row, (Vector){0});
}

void forces_evaluate(Swarm *swarm, const Column *velocity, double time) {
    if (swarm->neighbours.reach > 0)
        neighbours_follow(swarm);
    forces_evaluate_nearby(swarm, velocity, time);
}

void forces_check(Swarm *swarm) {
    for (int64_t row = 0; row < swarm_count(swarm); row++) {
        const Vector acceleration = swarm_get(swarm->acceleration, row);
        if (!isfinite(acceleration.at[0] + acceleration.at[1] + acceleration.at[2]))
            population_fail(&swarm->population, row, "has an acceleration that is not finite");
    }
}

// Forward differences, over the square root of round-off times the scale of each variable.
Slopes forces_slopes(const Swarm *swarm, int64_t row, double time) {
    if (swarm_is_stuck(swarm, row))
        return (Slopes){0};
    const Vector place = place_of(swarm, row), velocity = swarm_get(swarm->population.velocity, row);
    Slopes slopes = {formula_at(swarm, place, velocity, time)};
    const double speed = vector_length(velocity) + sqrt(vector_length(slopes.value) * swarm->length);
    const double shift = sqrt(DBL_EPSILON * swarm->length * (vector_length(place) + swarm->length));
    const double boost = sqrt(DBL_EPSILON) * (speed > 0 ? speed : 1);
    for (int axis = 0; axis < swarm->population.store.dim; axis++) {
        if (swarm->variables & USES_X << axis) {
            const Vector there = formula_at(swarm, vector_add(place, vector_along(axis, shift)), velocity, time);
            slopes.by_position[axis] = vector_scale(1 / shift, vector_subtract(there, slopes.value));
        }
        if (swarm->variables & USES_VX << axis) {
            const Vector faster = formula_at(swarm, place, vector_add(velocity, vector_along(axis, boost)), time);
            slopes.by_velocity[axis] = vector_scale(1 / boost, vector_subtract(faster, slopes.value));
        }
    }
    return slopes;
}
