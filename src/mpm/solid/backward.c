// Backward Euler. The nodes' new velocity v balances the impulses, with the stress that v itself brings about:
//
//     r(v) = m (u + dt g - v) + impulse of the stress (v) = -impulse of the supports.
//
// With a weight D like the diagonal of A = -dr/dv, that is v = hold(v + r / D), where hold() is the supports' answer
// to nodes of mass D. Newton's method on this form is an active-set method (Alart and Curnier 1991). If P is the linear
// part of hold(), and e = hold(v + r / D) - v the error, a change is c + P y with
//
//     c = e - P e,     D P (A P y / D) = D P (e - A c / D),
//
// which is symmetric. The friction of a sliding node follows its normal force one iteration late.
//
// Contact, yield and cavitation put kinks into r, round which Newton's method alone can circle for ever. Where a step
// of it does little good, accelerated relaxation follows, which needs no tangent and finds the side of each kink.
#include "mpm/solid/backward.h"

#include "core/gather.h"
#include "mpm/solid/tangent.h"
#include "solvers/pcg.h"

#include <stdlib.h>

// A change no longer matters below these shares of what the step adds to the velocity and of the velocity itself, or
// once the strain that it makes is lost in round-off. All are root mean squares by mass, so a node that a particle
// barely reaches counts for as little as it moves that particle.
static const double SHARE_OF_GAIN = 3e-3, SHARE_OF_SPEED = 1e-5, LEAST_STRAIN = REAL_BYTES == 4 ? 1e-6 : 1e-11;
static const double LINEAR_TOLERANCE = 1e-2, GOOD_REDUCTION = 0.2;
static const double LONGEST_FALL = 0.2; // in cells: how far gravity may take a particle from rest in a step
enum { MOST_LINEAR_ITERATIONS = 10000, SMOOTHINGS = 10 };

// A node that has mass, at its home. The fourth components are zero.
typedef struct {
    Quad target; // u + dt g
    Quad velocity, error, change;
    Quad unheld; // v + r / D
    Quad before; // the velocity when Newton's iteration began
    real mass, weight;
    int64_t node;
} Unknown;

struct Backward {
    Solid *solid;
    Tangent tangent;
    Pcg *pcg;
    Unknown *unknowns, *end;
    double *vectors; // the three of the linear system
    size_t unknown_capacity, vector_capacity;
    Nodes work;
    double whole_dt; // of which an attempt may be a part
    double misfit;   // the norm of the error, by weight; NaN if a particle fails at the present velocity
    int64_t newton_iterations, pcg_iterations, relaxations; // in the last step, attempts that failed included
    int64_t rejected;                                       // attempts so far
};

Backward *backward_create(Solid *solid, Error *error) {
    Population *population = &solid->continuum.population;
    Pcg *pcg = pcg_create(population->team, error);
    if (!pcg)
        return NULL;
    Backward *backward = ALLOCATE(Backward, 1);
    *backward = (Backward){.solid = solid, .tangent.solid = solid, .pcg = pcg};
    const unsigned flags = NUMBER_SAVED | NUMBER_MONITORED | NUMBER_IS_COUNT;
    state_add_number(&population->state, &backward->newton_iterations, flags, MPM_NAME ".newton_iterations");
    state_add_number(&population->state, &backward->pcg_iterations, flags, MPM_NAME ".pcg_iterations");
    state_add_number(&population->state, &backward->relaxations, flags, MPM_NAME ".relaxations");
    state_add_number(&population->state, &backward->rejected, flags, MPM_NAME ".rejected_steps");
    return backward;
}

void backward_destroy(Backward *backward) {
    if (!backward)
        return;
    pcg_destroy(backward->pcg);
    tangent_destroy(&backward->tangent);
    free(backward->unknowns);
    free(backward->vectors);
    free(backward->work.at);
    free(backward);
}

// At two particles to a cell's side, and with CG's own three vectors.
double backward_bytes(int dim) {
    return tangent_bytes(dim) + (double)(sizeof(Unknown) + 2 * sizeof(Quad) + 6 * sizeof(double) * dim) / (1 << dim);
}

// The strongest at a few uneven moments, so that neither a ramp from rest nor a vibration passes unseen.
static double strongest_gravity(Population *population, double dt) {
    static const double MOMENTS[] = {0, 0.27, 0.62, 1};
    double strongest = 0;
    for (int i = 0; i < LENGTH(MOMENTS); i++) {
        const double time = fmin(population->time + MOMENTS[i] * dt, population->source.time->end);
        strongest = fmax(strongest, vector_length(population_gravity(population, time)));
    }
    return strongest;
}

// The result is rounded, since the speeds on other rank counts differ by the tolerance.
double backward_limit_step(Backward *backward, double dt) {
    Population *population = &backward->solid->continuum.population;
    const double fall = LONGEST_FALL * backward->solid->continuum.narrowest;
    const double end = population->source.time->end;
    dt = fmin(dt, end > 0 ? end : 1);
    for (double gravity; (gravity = strongest_gravity(population, dt)) * dt * dt > 1.01 * fall && isfinite(gravity);)
        dt = fmax(sqrt(fall / gravity), dt / 2);
    return integrator_round_step(dt);
}

KERNEL double dot(const Quad *a, const Quad *b) {
    return (double)(*a)[0] * (*b)[0] + (double)(*a)[1] * (*b)[1] + (double)(*a)[2] * (*b)[2];
}

// Gives the nodes one member of the unknowns, and their weights as masses.
static Quad *lay_out(const Backward *backward, size_t member, Nodes *nodes) {
    background_clear(&backward->solid->background, nodes);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
        nodes->at[unknown->node] = *(const Quad *)((const char *)unknown + member);
        nodes->at[unknown->node][3] = unknown->weight;
    }
    return nodes->at;
}

// Finds the error at the present velocity, which it leaves on the solid's nodes. Returns the work of the error along
// the latest change.
static double evaluate(Backward *backward) {
    Solid *solid = backward->solid;
    background_share(&solid->background, lay_out(backward, offsetof(Unknown, velocity), &solid->nodes));
    background_clear(&solid->background, &backward->work);
    Quad *work = backward->work.at;
    double sums[2] = {tangent_add_impulse(&backward->tangent, solid->nodes.at, work) ? 0 : NAN};
    background_collect(&solid->background, work);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
        const Quad impulse = unknown->mass * (unknown->target - unknown->velocity) + work[unknown->node];
        unknown->error = impulse / unknown->weight;
        unknown->unheld = unknown->velocity + unknown->error;
    }
    supports_hold(solid->supports, lay_out(backward, offsetof(Unknown, unheld), &backward->work), 0);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
        unknown->error += work[unknown->node] - unknown->unheld; // a fast node's small error keeps its digits
        unknown->error[3] = 0;
        sums[0] += unknown->weight * dot(&unknown->error, &unknown->error);
        sums[1] += unknown->weight * dot(&unknown->error, &unknown->change);
    }
    team_sum(solid->continuum.population.team, sums, 2);
    backward->misfit = sqrt(sums[0]);
    return sums[1];
}

// The first guess is the velocity that the particles bring.
static void list_unknowns(Backward *backward, const Quad brought[], const Quad stiffness[], Vector fall) {
    const Quad gained = {(real)fall.at[0], (real)fall.at[1], (real)fall.at[2]};
    const int64_t node_count = background_node_count(&backward->solid->background);
    backward->end = backward->unknowns =
        registers_reserve(backward->unknowns, &backward->unknown_capacity, (size_t)node_count, sizeof(Unknown));
    for (int64_t node = 0; node < node_count; node++) {
        const Quad velocity = {brought[node][0], brought[node][1], brought[node][2]};
        const real mass = brought[node][3];
        if (mass > 0)
            *backward->end++ =
                (Unknown){velocity + gained, velocity, .mass = mass, .weight = mass + stiffness[node][3], .node = node};
    }
}

static void begin(void *self, Step attempt) {
    Backward *backward = self;
    Solid *solid = backward->solid;
    solid_place_supports(solid, attempt.end);
    tangent_begin(&backward->tangent, attempt.dt);
    explicit_gather_momentum(solid, 0, &solid->earlier);
    background_clear(&solid->background, &backward->work);
    tangent_add_diagonal(&backward->tangent, backward->work.at);
    background_collect(&solid->background, backward->work.at);
    const Vector gravity = population_gravity(&solid->continuum.population, attempt.end);
    list_unknowns(backward, solid->earlier.at, backward->work.at, vector_scale(attempt.dt, gravity));
    evaluate(backward);
}

// An attempt leaves the particles as they were.
static void undo(void *self, Step attempt) {
    (void)attempt;
    ((Backward *)self)->rejected++;
}

// Takes a velocity z on the solid's collected nodes, and leaves A z / D on the work nodes.
static void resist(Backward *backward) {
    Solid *solid = backward->solid;
    background_share(&solid->background, solid->nodes.at);
    background_clear(&solid->background, &backward->work);
    Quad *work = backward->work.at;
    tangent_add_change(&backward->tangent, solid->nodes.at, work);
    background_collect(&solid->background, work);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++)
        work[unknown->node] = (unknown->mass * solid->nodes.at[unknown->node] - work[unknown->node]) / unknown->weight;
}

// Leaves P y on the solid's nodes.
static void free_velocity_from(const Backward *backward, const double y[]) {
    Solid *solid = backward->solid;
    const int dim = solid->continuum.dim;
    background_clear(&solid->background, &solid->nodes);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
        solid->nodes.at[unknown->node] = (Quad){(real)y[0], (real)y[1], dim == 3 ? (real)y[2] : 0};
        y += dim;
    }
    supports_project(solid->supports, solid->nodes.at);
}

// D P of what the work nodes hold.
static void free_impulse_to(const Backward *backward, double impulse[]) {
    supports_project(backward->solid->supports, backward->work.at);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++)
        for (int c = 0; c < backward->solid->continuum.dim; c++)
            *impulse++ = (double)unknown->weight * backward->work.at[unknown->node][c];
}

static void multiply(void *self, const double y[], double product[]) {
    free_velocity_from(self, y);
    resist(self);
    free_impulse_to(self, product);
}

// Sets the change to c, and returns the system for the rest of it.
static PcgSystem pose(Backward *backward) {
    Solid *solid = backward->solid;
    const int dim = solid->continuum.dim;
    const int64_t length = dim * (backward->end - backward->unknowns);
    backward->vectors =
        memory_reserve(backward->vectors, &backward->vector_capacity, 3 * (size_t)length + 1, sizeof(double));
    double *diagonal = backward->vectors, *b = diagonal + length, *y = b + length;
    for (int64_t i = 0; i < length; i++)
        diagonal[i] = backward->unknowns[i / dim].weight;

    supports_project(solid->supports, lay_out(backward, offsetof(Unknown, error), &backward->work));
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++)
        unknown->change = unknown->error - backward->work.at[unknown->node];
    lay_out(backward, offsetof(Unknown, change), &solid->nodes);
    resist(backward);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++)
        backward->work.at[unknown->node] = unknown->error - backward->work.at[unknown->node];
    free_impulse_to(backward, b);
    return (PcgSystem){length, multiply, backward, diagonal, b, y, LINEAR_TOLERANCE, MOST_LINEAR_ITERATIONS};
}

static PcgResult take_newton_step(Backward *backward) {
    tangent_linearise(&backward->tangent, backward->solid->nodes.at);
    const PcgSystem system = pose(backward);
    const PcgResult result = pcg_solve(backward->pcg, system);
    backward->pcg_iterations += result.iterations;
    free_velocity_from(backward, system.x);
    for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
        unknown->change += backward->solid->nodes.at[unknown->node];
        unknown->change[3] = 0;
        unknown->before = unknown->velocity;
        unknown->velocity += unknown->change;
    }
    evaluate(backward);
    return result;
}

// Repeats v <- hold(v + r / D) with Nesterov's momentum, which starts anew whenever the error works against it.
static void relax(Backward *backward, int64_t count) {
    real momentum = 0;
    double work = 0;
    for (int64_t left = count, run = 0; left > 0 && isfinite(backward->misfit); left--) {
        run = work < 0 || left == 1 ? 0 : run + 1;
        const real next = (real)run / (real)(run + 3);
        for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
            unknown->change = momentum * unknown->change + unknown->error;
            unknown->velocity += unknown->error + next * unknown->change;
        }
        momentum = next;
        work = evaluate(backward);
        backward->relaxations++;
    }
}

// Newton's step has met a kink. It is kept if a little smoothing shows that it did good. Relaxation then gets as far as
// the solve would have, for which it needs about twice the iterations.
static void recover(Backward *backward, double earlier_misfit, int64_t solve_iterations) {
    relax(backward, SMOOTHINGS);
    if (!(backward->misfit < earlier_misfit)) {
        for (Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++)
            unknown->velocity = unknown->before;
        evaluate(backward);
    }
    relax(backward, SMOOTHINGS + 2 * solve_iterations);
}

// How far this iteration has changed the velocity, over what no longer matters.
static double size_of_change(const Backward *backward, double dt) {
    const Population *population = &backward->solid->continuum.population;
    enum { MASS, CHANGE, GAIN, SPEED, SUMS };
    double sums[SUMS] = {0};
    for (const Unknown *unknown = backward->unknowns; unknown != backward->end; unknown++) {
        const Quad change = unknown->velocity - unknown->before;
        const Quad gain = unknown->velocity - backward->solid->earlier.at[unknown->node];
        sums[MASS] += unknown->mass;
        sums[CHANGE] += unknown->mass * dot(&change, &change);
        sums[GAIN] += unknown->mass * dot(&gain, &gain);
        sums[SPEED] += unknown->mass * dot(&unknown->velocity, &unknown->velocity);
    }
    team_sum(population->team, sums, SUMS);
    const double least_speed = LEAST_STRAIN * backward->solid->continuum.narrowest / dt;
    const double allowed =
        SHARE_OF_GAIN * sqrt(sums[GAIN]) + SHARE_OF_SPEED * sqrt(sums[SPEED]) + least_speed * sqrt(sums[MASS]);
    return sums[CHANGE] == 0 ? 0 : sqrt(sums[CHANGE]) / allowed;
}

static double solve_linearised(void *self, Step attempt) {
    Backward *backward = self;
    const double earlier_misfit = backward->misfit;
    if (!isfinite(earlier_misfit))
        return NAN;
    backward->newton_iterations++;
    const PcgResult result = take_newton_step(backward);
    if (result.reason != PCG_CONVERGED)
        return NAN;
    const double size = size_of_change(backward, attempt.dt);
    if (backward->misfit <= GOOD_REDUCTION * earlier_misfit || (size <= 1 && isfinite(backward->misfit)))
        return size;
    recover(backward, earlier_misfit, result.iterations);
    return isfinite(backward->misfit) ? fmax(size, size_of_change(backward, attempt.dt)) : NAN;
}

// One last hold() meets the supports exactly, and its impulses are their reactions.
static bool accept(void *self, Step attempt, Error *error) {
    Backward *backward = self;
    Solid *solid = backward->solid;
    supports_hold(solid->supports, lay_out(backward, offsetof(Unknown, unheld), &solid->nodes), 1 / backward->whole_dt);
    background_share(&solid->background, solid->nodes.at);
    background_share(&solid->background, solid->earlier.at);
    explicit_move_particles(solid, attempt.dt);
    return solid_finish(solid, attempt, error);
}

// A formula or a particle that has failed says more than that Newton's method has.
static void explain_failure(const Backward *backward, Error *error) {
    Population *population = &backward->solid->continuum.population;
    Error cause = {0};
    if (backward->tangent.failed_row >= 0)
        population_fail(population, backward->tangent.failed_row,
                        "is turned inside out, or has a stress that is not finite, however short the step");
    if (!population_agree(population, &cause))
        *error = cause;
}

bool backward_advance(Backward *backward, Step step, Error *error) {
    static const Dynamics DYNAMICS = {
        .begin = begin, .undo = undo, .solve_linearised = solve_linearised, .accept = accept, .has_kinks = true};
    backward->whole_dt = step.dt;
    backward->newton_iterations = backward->pcg_iterations = backward->relaxations = 0;
    if (integrator_step(backward->solid->integrator, &DYNAMICS, backward, NULL, step, error))
        return true;
    explain_failure(backward, error);
    return false;
}
