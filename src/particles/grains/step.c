// The discrete element method: Newton's laws for each grain, under the forces of law.h, by a symplectic scheme.
#include "particles/grains/immersion.h"
#include "particles/pushes.h"

// A step that the case fixes is taken whole up to this multiple of the limit, which is still stable.
static const double FIXED_STEP_ALLOWANCE = 1.5;

// The one reduction of an evaluation. A failure is agreed only when there is one.
static bool agree_on_extremes(Grains *grains, Error *error) {
    Population *population = &grains->population;
    grains->extremes.has_failed = population->local_error.status != STATUS_OK;
    team_max(population->team, (double *)&grains->extremes, sizeof(Extremes) / sizeof(double));
    return grains->extremes.has_failed == 0 || population_agree(population, error);
}

static void evaluate(Grains *grains, const Sweep *sweep) {
    Contacts *const batches[] = {grains->at_surfaces, grains->between};
    for (int i = 0; i < LENGTH(batches); i++) {
        batches[i]->dt = sweep->dt;
        batches[i]->stamp = grains_stamp(grains);
        batches[i]->pace = (Wide){0};
    }
    grains->between->lead = sweep->before;
    sweep_press_and_move(grains, sweep);
    grains->extremes.pace = wide_largest(wide_max(batches[0]->pace, batches[1]->pace));
    grains->springs.is_filed = false;
    grains->age++;
}

static void refresh_ghosts(Grains *grains) {
    Population *population = &grains->population;
    const Phase outer = timer_enter(&population->team->timer, PHASE_NEIGHBOURS);
    store_refresh_ghosts(&population->store,
                         (const Column *[]){population->store.position, population->velocity, NULL});
    timer_leave(&population->team->timer, outer);
}

static void renew_lists(Grains *grains, double dt) {
    lists_renew(grains, dt);
    if (grains->immersion)
        immersion_welcome(grains->immersion);
}

static void load_with_pushes(Grains *grains, const Sweep *sweep) {
    Population *population = &grains->population;
    const Quad *pushes = population_find_pushes(population, population->velocity, population->time,
                                                population->store.rows.lead + sweep->before);
    const Stride *stride = grains->stride->rows;
    for (int64_t row = 0; pushes && row < population->store.rows.count; row++)
        if (stride[row].velocity[3] > 0)
            grains->loads[row].force += pushes[row] / stride[row].velocity[3];
}

static void press_and_move(Grains *grains, const Sweep *sweep, double time) {
    Population *population = &grains->population;
    population->time = time;
    barriers_move(population->barriers, time, &population->local_error);
    grains->surface_shift += sweep->dt * barriers_sweeping_speed(population->barriers);
    if (lists_are_stale(grains, sweep))
        renew_lists(grains, sweep->dt);
    else
        refresh_ghosts(grains);
    lists_follow(grains, sweep->before);
    load_with_pushes(grains, sweep);
    evaluate(grains, sweep);
}

// The drift that starts a step is made at the end of the one before, as if both were equally long. The grains then
// stand where their contacts are wanted, so only pairs that really touch need a closer look.
static bool perform_leap(void *self, const Leap *leap, double dt, double time, Error *error) {
    Grains *grains = self;
    const Vector gravity = population_gravity(&grains->population, time);
    double *lead = &grains->population.store.rows.lead;
    const Sweep sweep = {(real)dt,
                         (real)(leap->before * dt - *lead),
                         (real)(leap->kick * dt),
                         (real)((leap->after + leap->before) * dt),
                         QUAD_FROM(gravity),
                         .share = grains->whole_step > 0 ? dt / grains->whole_step : 1};
    if (leap->reuses)
        sweep_move(grains, &sweep);
    else
        press_and_move(grains, &sweep, time);
    exits_guard(grains);
    *lead = leap->before * dt;
    const bool well = agree_on_extremes(grains, error);
    lists_follow(grains, sweep.after);
    return well;
}

static bool check_progress(double dt, Step step, Error *error) {
    return step.dt - dt < step.dt ||
           error_set(error, STATUS_NUMERICAL, "the grains' substep has shrunk to %.3g, too short to move the time on",
                     dt);
}

bool grains_advance(void *self, Step step, Error *error) {
    Grains *grains = self;
    Population *population = &grains->population;
    const TimeSettings *time = population->source.time;
    const double allowance = isnan(time->dt) ? time->cfl : FIXED_STEP_ALLOWANCE;
    const Phase outer = timer_enter(&population->team->timer, PHASE_PARTICLES);
    barriers_clear_loads(population->barriers);
    grains->whole_step = step.dt;
    bool well = !grains->immersion || immersion_begin(grains->immersion, step, error);
    for (double left = step.dt; well && left > 0;) {
        const double dt = left / fmax(ceil(left / (allowance * grains->step_limit) - 1e-6), 1);
        left -= dt;
        const Step substep = {population->time, dt, left > 0 ? step.end - left : step.end};
        population->steps++;
        well = check_progress(dt, step, error) &&
               integrator_leap(grains->integrator, perform_leap, grains, substep, error);
        population->time = substep.end;
        pace_follow(grains);
    }
    if (well && grains->immersion)
        immersion_end(grains->immersion, step);
    timer_leave(&population->team->timer, outer);
    return well;
}

// An evaluation over no time gives the first loads, and shows how stiff the contacts are.
bool grains_start(void *self, Error *error) {
    Grains *grains = self;
    if (!population_start(&grains->population, error) || !seeding_check_overlaps(&grains->population, error))
        return false;
    lists_renew(grains, 0);
    barriers_clear_loads(grains->population.barriers);
    if (!perform_leap(grains, &(Leap){0}, 0, 0, error))
        return false;
    grains->step_limit = INFINITY;
    pace_follow(grains);
    return !grains->immersion || immersion_start(grains->immersion, error);
}

// Grains without an inverse mass are weighed anew, and their rims follow from their spins.
bool grains_revise(void *self, Error *error) {
    Grains *grains = self;
    Population *population = &grains->population;
    Stride *stride = grains->stride->rows;
    for (int64_t row = 0; row < population->store.rows.count; row++)
        stride[row].rim[0] = stride[row].rim[1] = stride[row].rim[2] = stride[row].velocity[3] = 0;
    if (population->state.changes & CHANGED_SIZES || !lists_outlast_changes(grains))
        renew_lists(grains, grains->step_limit);
    if (population->steps == 0)
        barriers_clear_loads(population->barriers);
    if (!perform_leap(grains, &(Leap){0}, 0, population->time, error))
        return false;
    pace_follow(grains);
    return true;
}

static void swap_with_anchors(const Grains *grains) {
    Quad *body = grains->body->rows, *anchor = grains->anchor->rows;
    for (int64_t row = 0; row < grains->population.store.rows.count; row++) {
        const Quad here = body[row];
        body[row] = __builtin_shufflevector(anchor[row], here, 0, 1, 2, 7);
        anchor[row] = here;
    }
}

// The lists are made as they were, from where the grains stood then. So the same ranks go on with the same bits, and on
// others, too, grains come and go at the same steps as in an unbroken run.
bool grains_resume(void *self, double time, Error *error) {
    Grains *grains = self;
    Population *population = &grains->population;
    const Extremes extremes = grains->extremes;
    swap_with_anchors(grains);
    if (!population_resume(population, time, error))
        return false;
    pace_survey(grains);
    grains->extremes = extremes;
    if (!population->state.particles.is_in_place && population->store.rows.count)
        store_sort(&population->store, grains->smallest + grains->skin);
    barriers_move(population->barriers, grains->listed_at, &population->local_error);
    lists_make(grains);
    if (population->state.particles.is_in_place) // round-off may have let only one side of a pair touch
        springs_drop_copies(grains);
    swap_with_anchors(grains);
    exits_guard(grains);
    barriers_move(population->barriers, time, &population->local_error);
    return population_agree(population, error);
}
