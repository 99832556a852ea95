// The time step of rigid bodies. It is cut into passes, each of which finds the contacts once and then takes substeps
// with one soft and one rigid sweep over all contacts and joints (the soft step of Catto 2024).
#include "particles/pushes.h"
#include "rigid/contacts/batches.h"
#include "rigid/joints/joints.h"
#include "rigid/tempo.h"
#include "solvers/substeps.h"

#include <stdlib.h>

enum { IMPACT_SWEEPS = 6, STEPS_BETWEEN_SORTS = 16, MOST_PASSES = 100000, MOST_HALVINGS = 10 };

typedef struct Stepper {
    World *world;
    Tempo tempo;
    Sharing *sharing;
    Courses courses;
    Finder *finder;
    Batches *batches;
    Slots slots;
    Step step;
    ContactList *contacts;
    Substep substep;
} Stepper;

void stepper_create(World *world) {
    Stepper *stepper = world->stepper = ALLOCATE(Stepper, 1);
    *stepper = (Stepper){world, .sharing = sharing_create(&world->population.store), .courses = {world}};
    stepper->finder = finder_create(&stepper->courses);
    stepper->batches = batches_create(world->dim);
    tempo_create(&stepper->tempo, world);
    State *state = &world->population.state;
    const unsigned flags = NUMBER_MONITORED | NUMBER_SAVED;
    state_add_number(state, &world->progress.residual, flags, RIGID_NAME ".residual");
    state_add_number(state, &world->progress.penetration, flags, RIGID_NAME ".penetration");
    state_add_number(state, &world->progress.substeps, flags, RIGID_NAME ".substeps");
    state_add_number(state, &world->progress.contacts, flags, RIGID_NAME ".contacts");
}

void stepper_destroy(Stepper *stepper) {
    if (!stepper)
        return;
    sharing_destroy(stepper->sharing);
    courses_destroy(&stepper->courses);
    finder_destroy(stepper->finder);
    batches_destroy(stepper->batches);
    slots_destroy(&stepper->slots);
    free(stepper);
}

bool stepper_start(World *world, Error *error) {
    return tempo_survey(&world->stepper->tempo, error);
}

double stepper_stable_step(void *self) {
    return tempo_stable_step(&((World *)self)->stepper->tempo);
}

static void find_constraints(Stepper *stepper, Step pass, Vector gravity) {
    World *world = stepper->world;
    Timer *timer = &world->population.team->timer;
    const Phase outer = timer_enter(timer, PHASE_NEIGHBOURS);
    sharing_label(stepper->sharing);
    courses_survey(&stepper->courses, gravity, pass.dt);
    joints_gather(world->joints, stepper->sharing, pass);
    sharing_find_copies(stepper->sharing);
    timer_enter(timer, PHASE_COLLISIONS);
    stepper->contacts = finder_collide(stepper->finder, stepper->sharing);
    joints_claim(world->joints, stepper->sharing);
    sharing_agree(stepper->sharing);
    timer_leave(timer, outer);
}

static void share_velocities(Stepper *stepper) {
    sharing_average(stepper->sharing, (real *)stepper->slots.velocity, sizeof(Oct) / sizeof(real));
}

static void sweep(Stepper *stepper, SweepKind kind) {
    joints_sweep(stepper->world->joints, &stepper->slots, &stepper->substep, kind);
    batches_sweep(stepper->batches, &stepper->slots, &stepper->substep, kind);
    share_velocities(stepper);
}

// What is slower than gravity makes a body in a step, or would take thousands of steps to cross one, has come to rest.
static double least_rebounding_speed(const Stepper *stepper) {
    const double dt = stepper->step.dt;
    return larger(dt * vector_length(stepper->substep.gravity), 1e-4 * stepper->tempo.smallest->inner_radius / dt);
}

static void solve_impact(Stepper *stepper) {
    joints_begin_impact(stepper->world->joints);
    for (int i = 0; i < IMPACT_SWEEPS; i++)
        sweep(stepper, SWEEP_IMPACT);
    batches_tally(stepper->batches, SWEEP_IMPACT);
    joints_end_impact(stepper->world->joints);
}

// An impulse that acted on the inertia which a tumbling body had at the start of the pass would add energy. The other
// sweeps keep to that inertia, since the impulses that they start from are held as changes of velocity.
static void rebound(Stepper *stepper) {
    if (!finder_has_restitution(stepper->finder))
        return;
    double is_hit =
        batches_foresee_impacts(stepper->batches, &stepper->slots, &stepper->substep, least_rebounding_speed(stepper));
    team_max(stepper->world->population.team, &is_hit, 1);
    if (!is_hit)
        return;
    const bool have_tumbled = slots_begin_impact(&stepper->slots);
    if (have_tumbled)
        batches_weigh(stepper->batches, stepper->slots.present_mobility);
    solve_impact(stepper);
    batches_expand(stepper->batches);
    solve_impact(stepper);
    if (have_tumbled)
        batches_weigh(stepper->batches, stepper->slots.mobility);
    slots_end_impact(&stepper->slots);
}

static void take_substep(Stepper *stepper) {
    rebound(stepper);
    slots_kick(&stepper->slots, &stepper->substep);
    joints_aim(stepper->world->joints, &stepper->slots, &stepper->substep);
    sweep(stepper, SWEEP_SOFT);
    slots_drift(&stepper->slots, &stepper->substep);
    sweep(stepper, SWEEP_RIGID);
    batches_tally(stepper->batches, SWEEP_RIGID);
}

static void solve(Stepper *stepper, Step pass, Vector gravity) {
    World *world = stepper->world;
    Substep *substep = &stepper->substep;
    const int count = tempo_divide(&stepper->tempo, pass, substep);
    substep->gravity = gravity;
    slots_load(&stepper->slots, world, sharing_holders(stepper->sharing), stepper->contacts->moving_count);
    batches_prepare(stepper->batches, stepper->contacts, &stepper->slots, substep);
    joints_prepare(world->joints, &stepper->slots, substep);
    share_velocities(stepper);
    slots_set_impulses_aside(&stepper->slots);
    for (int i = 0; i < count; i++) {
        substep->start = pass.start + i * substep->dt;
        substep->gravity = population_gravity(&world->population, substep->start + substep->dt / 2);
        take_substep(stepper);
    }
    world->progress.substeps += count;
}

typedef struct {
    Findings findings;
    double has_strays;
} Verdict;

static Verdict review(const Stepper *stepper) {
    Verdict verdict = {.has_strays = courses_have_strays(&stepper->courses, &stepper->slots)};
    batches_review(stepper->batches, &stepper->substep, &verdict.findings);
    joints_review(stepper->world->joints, &verdict.findings);
    team_max(stepper->world->population.team, (double *)&verdict, sizeof verdict / sizeof(double));
    return verdict;
}

static void commit(Stepper *stepper, Step pass, Findings findings) {
    World *world = stepper->world;
    Population *population = &world->population;
    world->progress.residual = larger(world->progress.residual, findings.residual);
    world->progress.penetration = larger(world->progress.penetration, findings.penetration);
    world->progress.contacts =
        (double)batches_commit(stepper->batches, &stepper->substep, population->barriers, stepper->step.dt);
    joints_commit(world->joints, &stepper->slots);
    finder_remember(stepper->finder, &stepper->slots);
    slots_store(&stepper->slots, world);
    population->time = pass.end;
    barriers_move(population->barriers, pass.end, &population->local_error);
    population_renew(population);
}

static void find_pushes(Stepper *stepper, Step pass) {
    Population *population = &stepper->world->population;
    Quad *pushes = population_find_pushes(population, population->velocity, pass.start + pass.dt / 2, pass.dt / 2);
    if (pushes)
        sharing_add_up(stepper->sharing, (real *)pushes, 4);
    stepper->slots.pushes = pushes;
}

// Returns false, and changes nothing, if a body went astray and `may_refuse`.
static bool try_pass(Stepper *stepper, Step pass, Vector gravity, bool may_refuse) {
    World *world = stepper->world;
    surroundings_pass(world->surroundings, pass.start, pass.end, &world->population.local_error);
    find_constraints(stepper, pass, gravity);
    find_pushes(stepper, pass);
    Verdict verdict;
    do {
        solve(stepper, pass, gravity);
        verdict = review(stepper);
    } while (tempo_adapt(&stepper->tempo, stepper->step, verdict.findings.strain));
    if (verdict.has_strays && may_refuse)
        return false;
    commit(stepper, pass, verdict.findings);
    return true;
}

static bool take_pass(Stepper *stepper, Error *error) {
    Population *population = &stepper->world->population;
    const Step rest = step_after(stepper->step, population->time);
    const Vector gravity = population_gravity(population, rest.start);
    if (!isfinite(vector_length(gravity)))
        return population_agree(population, error);
    const double count = tempo_count_passes(&stepper->tempo, rest, gravity);
    if (count > MOST_PASSES)
        return error_set(error, STATUS_NUMERICAL,
                         "a rigid body or an obstacle moves more than %d times the size of a body in a step",
                         MOST_PASSES);
    for (int halvings = 0;; halvings++) {
        const Step pass = step_part(rest, 0, (int64_t)count << halvings);
        if (try_pass(stepper, pass, gravity, halvings < MOST_HALVINGS))
            return tempo_survey(&stepper->tempo, error);
    }
}

bool stepper_advance(void *self, Step step, Error *error) {
    World *world = self;
    Stepper *stepper = world->stepper;
    Population *population = &world->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_NEIGHBOURS);
    if (population->steps++ % STEPS_BETWEEN_SORTS == 0)
        store_sort(&population->store, 2 * stepper->tempo.smallest->outer_radius);
    timer_enter(&population->team->timer, PHASE_CONSTRAINTS);
    stepper->step = step;
    population->time = step.start;
    world->progress = (Progress){0};
    barriers_clear_loads(population->barriers);
    tempo_begin_step(&stepper->tempo, step);
    bool is_sound = true;
    while (is_sound && population->time < step.end)
        is_sound = take_pass(stepper, error);
    team_sum(population->team, &world->progress.contacts, 1);
    timer_leave(&population->team->timer, outer);
    return is_sound;
}
