// The linearised solve of implicit Euler. With x = x0 + dt v, only the velocity is unknown:
//
//     (I - dt da/dv - dt^2 da/dx) change = v0 + dt a - v.
//
// Without interactions the matrix has a small block for each particle, which is inverted. With them those blocks
// precondition BiCGStab (van der Vorst, 1992), whose products are differences of the forces, so no matrix is formed.
#include "particles/points/swarm.h"

#include "core/memory.h"

#include <stdlib.h>

// Newton's iteration ends at a change of this share of the highest speed, or at one lost in the round-off of a
// position.
static const double NEWTON_TOLERANCE = REAL_BYTES == 8 ? 1e-11 : 1e-6, KRYLOV_TOLERANCE = 1e-3;
enum { MOST_KRYLOV_ITERATIONS = 200 };

typedef struct {
    Vector rows[3];
} Matrix;

// The vectors after the first two are for particles that interact.
enum { RESIDUAL, CHANGE, VELOCITY, ACCELERATION, SHADOW, DIRECTION, TRIAL, IMAGE, SECOND_IMAGE, VECTOR_COUNT };

typedef struct Linearised {
    Swarm *swarm;
    Step attempt;
    int64_t count;
    Matrix *inverses;
    Vector *vectors[VECTOR_COUNT];
    size_t inverse_capacity, capacities[VECTOR_COUNT];
} Linearised;

void implicit_destroy(Linearised *linearised) {
    if (!linearised)
        return;
    for (int i = 0; i < VECTOR_COUNT; i++)
        free(linearised->vectors[i]);
    free(linearised->inverses);
    free(linearised);
}

static Linearised *prepare(Swarm *swarm, Step attempt) {
    Linearised *system = swarm->linearised = swarm->linearised ? swarm->linearised : ALLOCATE(Linearised, 1);
    const size_t room = (size_t)swarm_count(swarm) + 1;
    system->swarm = swarm;
    system->attempt = attempt;
    system->count = swarm_count(swarm);
    system->inverses = memory_reserve(system->inverses, &system->inverse_capacity, room, sizeof(Matrix));
    for (int i = 0; i < (swarm->neighbours.reach > 0 ? VECTOR_COUNT : VELOCITY); i++)
        system->vectors[i] = memory_reserve(system->vectors[i], &system->capacities[i], room, sizeof(Vector));
    return system;
}

// The rows of an inverse are the cross products of the columns, over the determinant.
static Matrix invert_block(const Slopes *slopes, double dt) {
    Vector columns[3];
    for (int axis = 0; axis < 3; axis++)
        columns[axis] = vector_step(vector_along(axis, 1), -dt,
                                    vector_step(slopes->by_velocity[axis], dt, slopes->by_position[axis]));
    const double scale = 1 / vector_dot(columns[0], vector_cross(columns[1], columns[2]));
    Matrix inverse;
    for (int axis = 0; axis < 3; axis++)
        inverse.rows[axis] = vector_scale(scale, vector_cross(columns[(axis + 1) % 3], columns[(axis + 2) % 3]));
    return inverse;
}

static void precondition(const Linearised *system, const Vector *given, Vector *result) {
    for (int64_t row = 0; row < system->count; row++)
        for (int axis = 0; axis < 3; axis++)
            result[row].at[axis] = vector_dot(system->inverses[row].rows[axis], given[row]);
}

static double dot(const Linearised *system, const Vector *one, const Vector *other) {
    double sum = 0;
    for (int64_t row = 0; row < system->count; row++)
        sum += vector_dot(one[row], other[row]);
    team_sum(system->swarm->population.team, &sum, 1);
    return sum;
}

// result = base + factor * other
static void combine(const Linearised *system, Vector *result, const Vector *base, double factor, const Vector *other) {
    for (int64_t row = 0; row < system->count; row++)
        result[row] = vector_step(base[row], factor, other[row]);
}

static void follow_velocity(const Swarm *swarm, double dt) {
    swarm_add(swarm, swarm->population.store.position, swarm->registers[REGISTER_START].position, dt,
              swarm->population.velocity);
}

// The probe's length balances the round-off of positions against the curvature of the forces.
static void multiply(const Linearised *system, const Vector *given, Vector *result) {
    Swarm *swarm = system->swarm;
    const Column *velocity = swarm->population.velocity;
    const double dt = system->attempt.dt;
    double longest = 0;
    for (int64_t row = 0; row < system->count; row++)
        longest = swarm_longer(longest, given[row]);
    team_max(swarm->population.team, &longest, 1);
    const double probe = sqrt(REAL_EPSILON * swarm->length * smaller(swarm->neighbours.reach, swarm->length) / 10);
    const double share = longest > 0 ? probe / (dt * sqrt(longest)) : 1;

    for (int64_t row = 0; row < system->count; row++)
        swarm_put(velocity, row, vector_step(system->vectors[VELOCITY][row], share, given[row]));
    follow_velocity(swarm, dt);
    forces_evaluate_nearby(swarm, velocity, system->attempt.end);
    for (int64_t row = 0; row < system->count; row++) {
        const Vector gain = vector_subtract(swarm_get(swarm->acceleration, row), system->vectors[ACCELERATION][row]);
        result[row] = vector_step(given[row], -dt / share, gain);
        swarm_put(velocity, row, system->vectors[VELOCITY][row]);
    }
}

// Adds `length` of the trial vector, whose image is given, to the change. Returns the squared residual.
static double descend(const Linearised *system, double length, const Vector *image) {
    Vector *const *v = system->vectors;
    combine(system, v[CHANGE], v[CHANGE], length, v[TRIAL]);
    combine(system, v[RESIDUAL], v[RESIDUAL], -length, image);
    return dot(system, v[RESIDUAL], v[RESIDUAL]);
}

static bool solve_coupled(const Linearised *system) {
    Vector *const *v = system->vectors;
    for (int64_t row = 0; row < system->count; row++) {
        v[VELOCITY][row] = swarm_get(system->swarm->population.velocity, row);
        v[ACCELERATION][row] = swarm_get(system->swarm->acceleration, row);
        v[SHADOW][row] = v[DIRECTION][row] = v[RESIDUAL][row];
        v[CHANGE][row] = (Vector){0};
    }
    double rho = dot(system, v[RESIDUAL], v[RESIDUAL]);
    const double goal = KRYLOV_TOLERANCE * KRYLOV_TOLERANCE * rho;
    for (int iteration = 0; iteration < MOST_KRYLOV_ITERATIONS && isnormal(rho); iteration++) {
        precondition(system, v[DIRECTION], v[TRIAL]);
        multiply(system, v[TRIAL], v[IMAGE]);
        const double alpha = rho / dot(system, v[SHADOW], v[IMAGE]);
        if (descend(system, alpha, v[IMAGE]) <= goal)
            return true;
        precondition(system, v[RESIDUAL], v[TRIAL]);
        multiply(system, v[TRIAL], v[SECOND_IMAGE]);
        const double along = dot(system, v[SECOND_IMAGE], v[RESIDUAL]);
        const double omega = along / dot(system, v[SECOND_IMAGE], v[SECOND_IMAGE]);
        if (descend(system, omega, v[SECOND_IMAGE]) <= goal)
            return true;
        const double previous = rho;
        rho = dot(system, v[SHADOW], v[RESIDUAL]);
        combine(system, v[DIRECTION], v[DIRECTION], -omega, v[IMAGE]);
        combine(system, v[DIRECTION], v[RESIDUAL], rho / previous * alpha / omega, v[DIRECTION]);
    }
    return goal < DBL_MIN; // there was nothing to solve
}

static void linearise(const Linearised *system) {
    const Swarm *swarm = system->swarm;
    for (int64_t row = 0; row < system->count; row++) {
        const Slopes slopes = forces_slopes(swarm, row, system->attempt.end);
        const Vector lag = vector_subtract(swarm_get(swarm->registers[REGISTER_START].velocity, row),
                                           swarm_get(swarm->population.velocity, row));
        system->inverses[row] = invert_block(&slopes, system->attempt.dt);
        system->vectors[RESIDUAL][row] = vector_step(lag, system->attempt.dt, swarm_get(swarm->acceleration, row));
    }
}

static double apply_change(const Linearised *system) {
    const Swarm *swarm = system->swarm;
    const Column *velocity = swarm->population.velocity;
    struct {
        double change, speed;
    } most = {0};
    for (int64_t row = 0; row < system->count; row++) {
        swarm_put(velocity, row, vector_add(swarm_get(velocity, row), system->vectors[CHANGE][row]));
        most.change = swarm_longer(most.change, system->vectors[CHANGE][row]);
        most.speed = swarm_longer(most.speed, swarm_get(velocity, row));
    }
    follow_velocity(swarm, system->attempt.dt);
    team_max(swarm->population.team, (double *)&most, 2);
    const Store *store = &swarm->population.store;
    const double extent = vector_length(store->domain.high);
    return sqrt(most.change) / (NEWTON_TOLERANCE * sqrt(most.speed) + 2 * REAL_EPSILON * extent / system->attempt.dt);
}

double implicit_solve_linearised(void *self, Step attempt) {
    Swarm *swarm = self;
    follow_velocity(swarm, attempt.dt);
    forces_evaluate(swarm, swarm->population.velocity, attempt.end);
    const Linearised *system = prepare(swarm, attempt);
    linearise(system);
    if (swarm->neighbours.reach == 0)
        precondition(system, system->vectors[RESIDUAL], system->vectors[CHANGE]);
    else if (!solve_coupled(system))
        return NAN;
    return apply_change(system);
}
