// Implicit Euler (Baraff and Witkin 1998). With x = x0 + h v, the new velocities solve
//     M (v - v0) = h f(x, v),
// by Newton's method with conjugate gradients. Errors count by their energy e.Ae in the matrix of the step, which is at
// least their kinetic energy. The tolerance is a share of the change that the step makes to the velocities.
#include "particles/springs/jacobian.h"
#include "particles/springs/outside.h"
#include "particles/springs/schemes.h"

static const double DEFAULT_TOLERANCE = 0.03;
// A linear solve may leave this share of its solution undone, as the next iteration has errors of that size anyway.
static const double LINEAR_TOLERANCE = 0.2;
// Near rest the change of the velocities counts as no less than this share of what gravity would make.
static const double SHARE_OF_GRAVITY = 0.03;
enum { MOST_LINEAR_ITERATIONS = 10000 };

struct Backward {
    Cloth *cloth;
    Pcg *pcg;
    Jacobian jacobian;
    Step pass;
    Quad *start_shift, *start_velocity; // one block
    size_t capacity;
    Quad gravity;

    // The first guess goes on with a share of the last acceleration: that which would have been best the last time.
    Strip *acceleration;
    double persistence;                        // negative before the first step
    int64_t newton_iterations, pcg_iterations; // in the last step, attempts that failed included
    int64_t rejected;                          // attempts so far
};

Backward *cloth_implicit_create(Cloth *cloth, Error *error) {
    Pcg *pcg = pcg_create(cloth->population.team, error);
    if (!pcg)
        return NULL;
    Columns *rows = &cloth->population.store.rows;
    State *state = &cloth->population.state;
    Backward *backward = memory_allocate(1, sizeof *backward);
    *backward = (Backward){.cloth = cloth, .pcg = pcg, .jacobian.cloth = cloth, .persistence = -1};
    backward->acceleration = columns_add_strip(rows, sizeof(Quad), false);
    columns_add_within(rows, backward->acceleration, 0, "last_acceleration", cloth->dim, COLUMN_SAVED);
    const unsigned counted = NUMBER_SAVED | NUMBER_MONITORED | NUMBER_IS_COUNT;
    state_add_number(state, &backward->persistence, NUMBER_SAVED, "persistence");
    state_add_number(state, &backward->newton_iterations, counted, SPRINGS_NAME ".newton_iterations");
    state_add_number(state, &backward->pcg_iterations, counted, SPRINGS_NAME ".pcg_iterations");
    state_add_number(state, &backward->rejected, counted, SPRINGS_NAME ".rejected_steps");
    return backward;
}

void cloth_implicit_destroy(Backward *backward) {
    if (!backward)
        return;
    pcg_destroy(backward->pcg);
    jacobian_destroy(&backward->jacobian);
    free(backward->start_shift);
    free(backward);
}

// Adds a change to the velocities, and moves the nodes with them.
static void correct(const Backward *backward, const Quad change[], real dt) {
    const Nodes *nodes = &backward->cloth->nodes;
    for (int32_t node = 0; node < nodes->count; node++) {
        nodes->velocity[node] += change[node];
        nodes->shift[node] = backward->start_shift[node] + dt * nodes->velocity[node];
    }
}

static void guess(Backward *backward, real dt) {
    const Cloth *cloth = backward->cloth;
    const Quad *last = (const Quad *)backward->acceleration->rows;
    Quad *change = memset(backward->jacobian.change, 0, cloth->nodes.count * sizeof(Quad));
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++)
        if (cloth->nodes.inverse_mass[row] > 0)
            change[row] = backward->persistence < 0 ? dt * cloth->nodes.weight[row] * backward->gravity
                                                    : dt * (real)backward->persistence * last[row];
    sharing_add_up(cloth->sharing, (real *)change, 4);
    correct(backward, change, dt);
}

static void begin(void *self, Step attempt) {
    Backward *backward = self;
    const Nodes *nodes = &backward->cloth->nodes;
    backward->start_shift =
        registers_reserve(backward->start_shift, &backward->capacity, (size_t)nodes->count, 2 * sizeof(Quad));
    backward->start_velocity = backward->start_shift + nodes->count;
    memcpy(backward->start_shift, nodes->shift, nodes->count * sizeof(Quad));
    memcpy(backward->start_velocity, nodes->velocity, nodes->count * sizeof(Quad));
    cloth_gravity(backward->cloth, attempt.end, &backward->gravity);
    jacobian_begin(&backward->jacobian, attempt.dt);
    guess(backward, (real)attempt.dt);
}

static void undo(void *self, Step attempt) {
    (void)attempt;
    Backward *backward = self;
    const Nodes *nodes = &backward->cloth->nodes;
    memcpy(nodes->shift, backward->start_shift, nodes->count * sizeof(Quad));
    memcpy(nodes->velocity, backward->start_velocity, nodes->count * sizeof(Quad));
    backward->rejected++;
}

static void add_masses(Backward *backward, real dt) {
    const Nodes *nodes = &backward->cloth->nodes;
    Jacobian *jacobian = &backward->jacobian;
    for (int32_t row = 0; row < backward->cloth->population.store.rows.count; row++) {
        if (nodes->inverse_mass[row] == 0)
            continue;
        const real mass = 1 / nodes->inverse_mass[row];
        Quad pull;
        nodes_pull(nodes, row, &backward->gravity, &nodes->velocity[row], &pull);
        jacobian->imbalance[row] += mass * (backward->start_velocity[row] - nodes->velocity[row] + dt * pull);
        jacobian->inertia[row].diagonal += mass * (1 + (nodes->wind ? dt * nodes->wind[row][3] : 0)) * (Quad){1, 1, 1};
        if (!nodes->wind)
            continue;
        const Quad facing = nodes->facing[row] * (Quad){1, 1, 1, 0};
        symmetric_add_outer(&jacobian->inertia[row], mass * dt * nodes->facing[row][3], &facing, &facing);
    }
}

// The energy of an error that no longer matters, or is lost in the round-off of the springs' lengths.
static double allowance(const Backward *backward, double dt) {
    const Cloth *cloth = backward->cloth;
    const Nodes *nodes = &cloth->nodes;
    const double tolerance = cloth->scheme->tolerance > 0 ? cloth->scheme->tolerance : DEFAULT_TOLERANCE,
                 least = SHARE_OF_GRAVITY * SHARE_OF_GRAVITY * dt * dt * QUAD_DOT(backward->gravity, backward->gravity),
                 stiffness = 1 + dt * (cloth->net->damping + dt * cloth->net->frequency * cloth->net->frequency);
    double changes = 0, sizes = 0;
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        if (nodes->inverse_mass[row] == 0)
            continue;
        const Quad velocity = nodes->velocity[row], change = velocity - backward->start_velocity[row];
        const double mass = 1 / nodes->inverse_mass[row], pace = (*cloth_position(cloth, row))[3] / dt;
        changes += mass * (QUAD_DOT(change, change) + least);
        sizes += mass * (QUAD_DOT(velocity, velocity) + pace * pace);
    }
    double sum = tolerance * tolerance * changes + REAL_EPSILON * REAL_EPSILON * stiffness * sizes;
    team_sum(cloth->population.team, &sum, 1);
    return sum;
}

static double solve_linearised(void *self, Step attempt) {
    Backward *backward = self;
    Jacobian *jacobian = &backward->jacobian;
    jacobian_linearise(jacobian);
    add_masses(backward, (real)attempt.dt);
    PcgSystem system = jacobian_pose(jacobian);
    system.tolerance = LINEAR_TOLERANCE;
    system.negligible = allowance(backward, attempt.dt);
    system.max_iterations = MOST_LINEAR_ITERATIONS;
    const PcgResult result = pcg_solve(backward->pcg, system);
    backward->newton_iterations++;
    backward->pcg_iterations += result.iterations;
    if (result.reason != PCG_CONVERGED)
        return NAN;
    jacobian_take(jacobian, &system);
    correct(backward, jacobian->change, (real)attempt.dt);
    return result.energy > 0 ? sqrt(result.energy / system.negligible) : 0;
}

static void remember_acceleration(Backward *backward, real dt) {
    const Cloth *cloth = backward->cloth;
    Quad *last = (Quad *)backward->acceleration->rows;
    double sums[2] = {0};
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        if (cloth->nodes.inverse_mass[row] == 0)
            continue;
        const Quad acceleration = (cloth->nodes.velocity[row] - backward->start_velocity[row]) * (1 / dt);
        sums[0] += QUAD_DOT(last[row], acceleration) / cloth->nodes.inverse_mass[row];
        sums[1] += QUAD_DOT(last[row], last[row]) / cloth->nodes.inverse_mass[row];
        last[row] = acceleration;
    }
    team_sum(cloth->population.team, sums, LENGTH(sums));
    backward->persistence = sums[1] > 0 ? fmax(0, fmin(1, sums[0] / sums[1])) : 1;
}

static bool accept(void *self, Step attempt, Error *error) {
    (void)error;
    Backward *backward = self;
    remember_acceleration(backward, (real)attempt.dt);
    brushes_resolve(backward->cloth, attempt);
    return true;
}

void cloth_implicit_clear_counts(Backward *backward) {
    backward->newton_iterations = backward->pcg_iterations = 0;
}

bool cloth_implicit_advance(Backward *backward, Step pass, Error *error) {
    static const Dynamics DYNAMICS = {
        .begin = begin, .undo = undo, .solve_linearised = solve_linearised, .accept = accept, .has_kinks = true};
    backward->pass = pass;
    return integrator_step(integrator_at(backward->cloth->scheme->integrator), &DYNAMICS, backward, NULL, pass, error);
}
