// A constraint gives as a spring of some frequency, so a load presses it in by load / (mass * frequency^2). Sweeps can
// only follow a frequency of about one radian a substep. So a heavy load asks for more substeps, which help as their
// square where more sweeps would help in proportion (Macklin and others 2019).
#include "rigid/tempo.h"

#include "rigid/joints/joints.h"
#include "solvers/integrator.h"

// A higher frequency, or a larger leak, leaves a tall pile shaking.
static const double RADIANS_PER_SUBSTEP = 0.8, LEAK = 0.06;
// In a pass a body moves no further than its outer radius, and turns no more than this.
static const double WIDEST_TURN = M_PI / 4, SLENDER_TURN = 1;
// Of the longest pass, and of the time in which a body falls through its outer radius: a step that the model chooses.
static const double SHARE_OF_PASS = 0.2, SHARE_OF_FALL = 0.03;

void tempo_create(Tempo *tempo, World *world) {
    *tempo = (Tempo){world, drives_create(&world->population), &world_body(world, 0)->convex};
    for (int set = 1; set < world->population.set_count; set++)
        if (world_body(world, set)->convex.outer_radius < tempo->smallest->outer_radius)
            tempo->smallest = &world_body(world, set)->convex;
    State *state = &world->population.state;
    state_add_number(state, &tempo->rate, NUMBER_SAVED, "tempo.rate");
    state_add_number(state, &tempo->frequency, NUMBER_SAVED, "tempo.frequency");
    state_add_number(state, &tempo->longest_step, NUMBER_SAVED, "tempo.longest_step");
}

// Contacts act on the inertia that a body has at the start of a pass. A slender one that turned far would get the spin
// that is due about its long axis about another, and gain energy.
static double widest_turn(const Convex *convex) {
    const double *moments = convex->moments.at;
    return smaller(WIDEST_TURN, SLENDER_TURN * sqrt(smaller(moments[0] / moments[2], moments[2] / moments[0])));
}

static double raise_rate(World *world, int64_t row, double rate) {
    const Convex *convex = world_convex(world, row);
    const Vector spin = vector_from_reals(world_row(world, row)->spin);
    const double speed = vector_length(vector_from_reals(world_row(world, row)->velocity));
    if (!isfinite(speed + vector_dot(spin, spin))) {
        population_fail(&world->population, row, "has a velocity or a spin that is not finite");
        return rate;
    }
    rate = larger(rate, speed / convex->outer_radius);
    const double turn = widest_turn(convex);
    if (vector_dot(spin, spin) <= rate * rate * turn * turn)
        return rate;
    const Frame frame = world_frame(world, row);
    return larger(rate, convex_sweeping_spin(convex, &frame, spin) / turn);
}

bool tempo_survey(Tempo *tempo, Error *error) {
    Population *population = &tempo->world->population;
    double most[2] = {0};
    for (int64_t row = 0; row < population->store.rows.count; row++)
        most[0] = raise_rate(tempo->world, row, most[0]);
    most[1] = population->local_error.status != STATUS_OK;
    team_max(population->team, most, LENGTH(most));
    tempo->rate = most[0];
    return !most[1] || population_agree(population, error);
}

static double falling_time(const Convex *convex, double gravity) {
    return sqrt(2 * convex->outer_radius / gravity);
}

double stepper_resting_step(const Convex *convex, double gravity) {
    return SHARE_OF_FALL * falling_time(convex, gravity);
}

double tempo_stable_step(Tempo *tempo) {
    Population *population = &tempo->world->population;
    if (!isnan(population->source.time->dt))
        return INFINITY;
    const double gravity = vector_length(population_gravity(population, population->time));
    double dt =
        fmin(integrator_round_step(SHARE_OF_PASS / tempo->rate), stepper_resting_step(tempo->smallest, gravity));
    dt = joints_step_limit(tempo->world->joints, population->time, dt);
    return drives_step_limit(&tempo->drives, dt, SHARE_OF_PASS * tempo->smallest->outer_radius);
}

static double least_frequency(const Tempo *tempo) {
    return RADIANS_PER_SUBSTEP * (double)tempo->world->settings->substeps / tempo->longest_step;
}

// A step that is shorter than others leaves the frequency as it is, or it would jolt whatever rests.
static double bounded_frequency(const Tempo *tempo, Step step, double frequency) {
    return fmin(fmax(frequency, least_frequency(tempo)),
                RADIANS_PER_SUBSTEP * (double)tempo->world->settings->max_substeps / step.dt);
}

void tempo_begin_step(Tempo *tempo, Step step) {
    tempo->longest_step = larger(tempo->longest_step, step.dt);
    tempo->frequency = bounded_frequency(tempo, step, tempo->frequency);
}

double tempo_count_passes(const Tempo *tempo, Step rest, Vector gravity) {
    const double longest =
        fmin(rest.dt, fmin(1 / tempo->rate, falling_time(tempo->smallest, vector_length(gravity)) / 2));
    return ceil(rest.dt / barriers_step_limit(tempo->world->population.barriers, rest.start, longest,
                                              tempo->smallest->outer_radius, tempo->drives.horizon));
}

// Overlaps are pushed out no faster than at the least frequency. Otherwise a spring that has just been stiffened would
// throw its load into the air.
int tempo_divide(const Tempo *tempo, Step pass, Substep *substep) {
    const double count =
        larger((double)tempo->world->settings->substeps, ceil(pass.dt * tempo->frequency / RADIANS_PER_SUBSTEP - 1e-6));
    const double dt = pass.dt / count;
    *substep = (Substep){pass.start, dt, .frequency = tempo->frequency, softness_create(tempo->frequency, LEAK, dt),
                         .forgiveness = larger(0, 1 - least_frequency(tempo) / tempo->frequency)};
    return (int)count;
}

bool tempo_adapt(Tempo *tempo, Step step, double strain) {
    const double before = tempo->frequency, excess = strain / tempo->world->settings->penetration;
    tempo->frequency = bounded_frequency(tempo, step, projected_refinement(excess) * before);
    return projected_is_worth_repeating(excess, tempo->frequency / before);
}
