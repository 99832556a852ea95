// Implicit Euler (Baraff and Witkin 1998). With x = x0 + h v, the new velocities solve
//     M (v - v0) = h f(x, v),
// by Newton's method with conjugate gradients. Errors count by their energy e.Ae in the matrix of the step, which is at
// least their kinetic energy. The tolerance is a share of the change that the step makes to the velocities.
#include "particles/springs/outside.h"
#include "particles/springs/schemes/restraints.h"
#include "particles/springs/schemes/schemes.h"

// A linear solve may leave this share of its solution undone, as the next iteration has errors of that size anyway.
static const double LINEAR_TOLERANCE = 0.1;
// The share of its change that an iteration is taken to leave as an error.
static const double CONTRACTION = 0.2;
// The change of the velocities counts as no more than takes the nodes by a share of their spacing in the step, and as
// no less than a share of what gravity would make.
static const double SHARE_OF_SPACING = 0.1, SHARE_AT_REST = 0.1;
enum { MOST_LINEAR_ITERATIONS = 10000 };

struct Backward {
    Cloth *cloth;
    Pcg *pcg;
    Jacobian jacobian;
    Restraints restraints;
    Quad *start_shift, *start_velocity; // one block
    size_t capacity;
    Quad gravity;
    bool is_guess; // no solve has corrected it yet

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
    backward->restraints = (Restraints){cloth, columns_add_strip(rows, sizeof(Quad), false)};
    columns_add_within(rows, backward->restraints.support, 0, "support", cloth->dim, COLUMN_SAVED);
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
    free(backward->restraints.items);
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
    backward->is_guess = true;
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
    restraints_begin(&backward->restraints, attempt);
    jacobian_begin(&backward->jacobian, attempt.dt, backward->restraints.count);
    guess(backward, (real)attempt.dt);
    restraints_guess(&backward->restraints);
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

// The energies of errors that no longer matter.
typedef struct {
    double now;
    double at_rest; // if the velocities did not change
} Allowance;

// Whatever the tolerance, there is the round-off of the springs' lengths.
static Allowance find_allowance(const Backward *backward, double dt) {
    const Cloth *cloth = backward->cloth;
    const Nodes *nodes = &cloth->nodes;
    struct {
        double mass, change, speed, pace; // the others are squares times the mass
    } sums = {0};
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        if (nodes->inverse_mass[row] == 0)
            continue;
        const Quad velocity = nodes->velocity[row], change = velocity - backward->start_velocity[row];
        const double mass = 1 / nodes->inverse_mass[row], pace = (*cloth_position(cloth, row))[3] / dt;
        sums.mass += mass;
        sums.change += mass * QUAD_DOT(change, change);
        sums.speed += mass * QUAD_DOT(velocity, velocity);
        sums.pace += mass * pace * pace;
    }
    team_sum(cloth->population.team, (double *)&sums, sizeof sums / sizeof(double));
    const double share = pow(cloth->scheme->tolerance, 2), most = pow(SHARE_OF_SPACING, 2) * sums.pace,
                 fall = sums.mass * dt * dt * QUAD_DOT(backward->gravity, backward->gravity),
                 least = pow(SHARE_AT_REST, 2) * fmin(fall, most),
                 round_off = pow(REAL_EPSILON, 2) * (1 + jacobian_stiffness(cloth->net, dt)) * (sums.speed + sums.pace);
    return (Allowance){share * fmin(sums.change + least, most) + round_off, share * least + round_off};
}

static double solve_linearised(void *self, Step attempt) {
    Backward *backward = self;
    Jacobian *jacobian = &backward->jacobian;
    jacobian_linearise(jacobian);
    add_masses(backward, (real)attempt.dt);
    restraints_linearise(&backward->restraints, jacobian);
    PcgSystem system = jacobian_pose(jacobian);
    system.tolerance = LINEAR_TOLERANCE;
    const Allowance allowance = find_allowance(backward, attempt.dt);
    // A guess that was often let pass would lag behind the forces, and feed a spin.
    system.negligible = backward->is_guess ? allowance.at_rest : allowance.now;
    backward->is_guess = false;
    system.max_iterations = MOST_LINEAR_ITERATIONS;
    const PcgResult result = pcg_solve(backward->pcg, system);
    backward->newton_iterations++;
    backward->pcg_iterations += result.iterations;
    if (result.reason != PCG_CONVERGED)
        return NAN;
    double misfit = jacobian_take(jacobian, &system);
    correct(backward, jacobian->change, (real)attempt.dt);
    misfit += restraints_correct(&backward->restraints, jacobian->change);
    team_sum(backward->cloth->population.team, &misfit, 1);
    return sqrt((CONTRACTION * CONTRACTION * result.energy + misfit) / fmax(allowance.now, DBL_MIN));
}

// Near rest a solve leaves most of the guess as it is, and one that lagged behind the forces would keep up a sway.
static void remember_acceleration(Backward *backward, real dt) {
    const Cloth *cloth = backward->cloth;
    Quad *last = (Quad *)backward->acceleration->rows;
    const double least = pow(SHARE_AT_REST, 2) * QUAD_DOT(backward->gravity, backward->gravity);
    double sums[3] = {0};
    for (int32_t row = 0; row < cloth->population.store.rows.count; row++) {
        if (cloth->nodes.inverse_mass[row] == 0)
            continue;
        const Quad acceleration = (cloth->nodes.velocity[row] - backward->start_velocity[row]) * (1 / dt);
        sums[0] += QUAD_DOT(last[row], acceleration) / cloth->nodes.inverse_mass[row];
        sums[1] += QUAD_DOT(last[row], last[row]) / cloth->nodes.inverse_mass[row];
        sums[2] += (QUAD_DOT(acceleration, acceleration) - least) / cloth->nodes.inverse_mass[row];
        last[row] = acceleration;
    }
    team_sum(cloth->population.team, sums, LENGTH(sums));
    backward->persistence = sums[2] < 0 ? 0 : sums[1] > 0 ? fmax(0, fmin(1, sums[0] / sums[1])) : 1;
}

static bool accept(void *self, Step attempt, Error *error) {
    (void)error;
    Backward *backward = self;
    remember_acceleration(backward, (real)attempt.dt);
    restraints_end(&backward->restraints, attempt.dt);
    brushes_resolve(backward->cloth, attempt);
    return true;
}

void cloth_implicit_clear_counts(Backward *backward) {
    backward->newton_iterations = backward->pcg_iterations = 0;
}

bool cloth_implicit_advance(Backward *backward, Step pass, Error *error) {
    static const Dynamics DYNAMICS = {
        .begin = begin, .undo = undo, .solve_linearised = solve_linearised, .accept = accept, .has_kinks = true};
    return integrator_step(integrator_at(backward->cloth->scheme->integrator), &DYNAMICS, backward, NULL, pass, error);
}
