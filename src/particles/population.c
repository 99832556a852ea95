#include "particles/population.h"

#include "core/memory.h"
#include "core/random.h"
#include "particles/tally.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

static void add_set(Population *population, int index) {
    const Named *all = population->source.sets;
    const char *name = all->names[index];
    population->is_pushed |= pushes_act_on(population->source.scene->pushes, name);
    population->state.particles.sets[population->set_count] = (RowSet){name};
    population->sets[population->set_count++] = (Set){name, (const SetSettings *)all->items + index, random_key(name)};
}

void population_create(Population *population, ParticleCase source, int index, Team *team, const Layout *layout) {
    *population = (Population){source, team, .barriers = barriers_create(source.scene),
                               .sets = ALLOCATE(Set, source.sets->count)};
    population->state.particles.sets = ALLOCATE(RowSet, source.sets->count);
    store_create(&population->store, team, &source.scene->domain, layout);
    const SetSettings *all = source.sets->items;
    const ParticleKind *kind = (const ParticleKind *)all[index].kind.variant;
    bool has_births = false;
    for (int i = 0; i < source.sets->count; i++)
        if (i == index || (kind->sets_collide && all[i].kind.variant == &kind->variant)) {
            add_set(population, i);
            has_births |= all[i].emit || !isnan(all[i].lifetime);
        }
    Columns *rows = &population->store.rows;
    if (has_births)
        population->birth_time = columns_add(rows, "birth_time", 1, COLUMN_PRIMARY | COLUMN_DOUBLE | COLUMN_TIME);
}

static bool has_left(const void *self, int64_t row) {
    return tally_fate(self, row) != FATE_STAYS;
}

Model population_declare(Population *population, const ModelOperations *operations) {
    Store *store = &population->store;
    State *state = &population->state;
    store->position = columns_find(&store->rows, "position");
    population->velocity = columns_find(&store->rows, "velocity");
    population->diameter = columns_find(&store->rows, "diameter");
    population->spin = columns_find(&store->rows, "spin");
    population->orientation = columns_find(&store->rows, "orientation");
    population->membership = population->set_count > 1 ? columns_find(&store->rows, "set") : NULL;
    Particles *particles = &state->particles;
    particles->table = &store->rows;
    particles->set_count = population->set_count;
    particles->membership = population->membership;
    particles->has_left = has_left;
    particles->cuts = (double *)store->territories.cuts;
    particles->cut_count = store->follows_layout ? 0 : (store->team->size - 1) * (int)(sizeof(Cut) / sizeof(double));

    state_add_number(state, &population->steps, NUMBER_SAVED | NUMBER_IS_COUNT, "steps");
    for (Set *set = population->sets; set < population->sets + population->set_count; set++) {
        tally_declare(population, set);
        seeding_declare(population, set);
        state_add_number(state, &set->next_id, NUMBER_SAVED | NUMBER_IS_COUNT, "%s.next_id", set->name);
    }
    if (population_has_mass(population))
        barriers_declare_loads(population->barriers, state);
    return (Model){population->sets[0].name, operations, population, state};
}

void population_destroy(Population *population) {
    for (int i = 0; i < population->set_count; i++) {
        tally_destroy(&population->sets[i]);
        seeding_release(&population->sets[i]);
    }
    store_destroy(&population->store);
    barriers_destroy(population->barriers);
    free(population->state.particles.sets);
    free(population->sets);
    free(population->pushes);
    state_destroy(&population->state);
}

// New ids follow those that were inherited.
static void skip_used_ids(Population *population, Set *set) {
    const Store *store = &population->store;
    double last = -1;
    for (int64_t row = 0; row < store->rows.count; row++)
        if (population_set(population, row) == set)
            last = larger(last, column_get(store->id, 0, row));
    team_max(population->team, &last, 1);
    set->next_id = (int64_t)last + 1;
}

// Sets that look for room at random come after the others, and large particles before small ones that would leave them
// none. Lower numbers come first.
static double seeding_turn(const Population *population, int index) {
    const Set *set = &population->sets[index];
    const bool waits = !population_inherits(population, set) && seeding_looks_for_room(set);
    return waits ? 1 / seeding_nominal_diameter(set->settings, set->sizes) : 0;
}

static bool seed_set(Population *population, int index, Error *error) {
    Set *set = &population->sets[index];
    if (!population_inherits(population, set))
        return seeding_place(population, set, error);
    skip_used_ids(population, set);
    return seeding_adopt(population, set, error);
}

bool population_seed(void *self, Error *error) {
    Population *population = self;
    for (double next = 0; isfinite(next);) {
        const double turn = next;
        next = INFINITY;
        for (int i = 0; i < population->set_count; i++)
            if (seeding_turn(population, i) > turn)
                next = fmin(next, seeding_turn(population, i));
            else if (seeding_turn(population, i) == turn && !seed_set(population, i, error))
                return false;
    }
    return true;
}

void population_measure_by(Population *population, RowAdder *add) {
    tally_measure(population, add);
    if (population_has_mass(population))
        barriers_measure_loads(population->barriers, population->team);
}

bool population_measure(void *self, Error *error) {
    (void)error;
    population_measure_by(self, tally_add_rows);
    return true;
}

bool population_start(Population *population, Error *error) {
    population_renew(population);
    return population_agree(population, error);
}

bool population_resume(void *self, double time, Error *error) {
    Population *population = self;
    population->time = time;
    // Another pressure solver may have brought another layout.
    if (!population->state.particles.is_in_place || population->store.follows_layout)
        store_migrate(&population->store);
    return barriers_move(population->barriers, time, error);
}

void population_count_out(Population *population, int64_t row, int surface) {
    tally_add(population_set(population, row), surface);
    store_drop(&population->store, row);
}

static void judge(Population *population, int64_t row) {
    if (column_integers(population->store.id)[row] == DROPPED)
        return;
    const Vector position = store_position(&population->store, row);
    const int fate = tally_fate(population, row);
    if (!isfinite(position.at[0] + position.at[1] + position.at[2]))
        population_fail(population, row, "has a position that is not finite");
    else if (fate != FATE_STAYS)
        population_count_out(population, row, fate);
}

static void expire(Population *population) {
    double shortest = INFINITY;
    for (int i = 0; i < population->set_count; i++)
        shortest = fmin(shortest, population->sets[i].settings->lifetime);
    if (isinf(shortest))
        return;
    const double *births = population->birth_time->strips[0]->rows, latest = population->time - shortest * (1 - 1e-9);
    for (int64_t row = 0; row < population->store.rows.count; row++)
        if (births[row] <= latest)
            judge(population, row);
}

void population_renew(Population *population) {
    Store *store = &population->store;
    const Phase outer = timer_enter(&population->team->timer, PHASE_NEIGHBOURS);
    for (int64_t row = -1; (row = store_next_outside(store, &store->domain, row + 1)) < store->rows.count;)
        judge(population, row);
    expire(population);
    for (Set *set = population->sets; set < population->sets + population->set_count; set++)
        if (seeding_is_due(population, set))
            seeding_emit(population, set);
    store_migrate(store);
    timer_leave(&population->team->timer, outer);
}

bool population_agree(Population *population, Error *error) {
    if (team_agree(population->team, &population->local_error))
        return true;
    *error = population->local_error;
    if (error->status == STATUS_INPUT && (population->time > 0 || population->steps > 0))
        error->status = STATUS_NUMERICAL;
    return false;
}

void population_fail(Population *population, int64_t row, const char *format, ...) {
    const Store *store = &population->store;
    Text what;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(what.text, sizeof what.text, format, arguments);
    va_end(arguments);
    double place[3];
    for (int axis = 0; axis < 3; axis++)
        place[axis] = columns_show(&store->rows, store->position, axis, row);
    error_set(&population->local_error, STATUS_NUMERICAL, "particle %lld of %s at %s %s",
              (long long)column_integers(store->id)[row], population_set(population, row)->name,
              text_point(place, store->dim).text, what.text);
}

Vector population_gravity(Population *population, double time) {
    Vector gravity = {0};
    Expression *const *formulas = population->source.scene->gravity;
    for (int axis = 0; axis < population->store.dim && formulas[axis]; axis++)
        gravity.at[axis] = expression_evaluate(formulas[axis], (double[3]){0}, time);
    if (!isfinite(gravity.at[0] + gravity.at[1] + gravity.at[2]))
        error_at_key(&population->local_error, "gravity", "not finite at t = %g", time);
    return gravity;
}

Vector population_present_gravity(Population *population) {
    const Error waiting = population->local_error;
    const Vector gravity = population_gravity(population, population->time);
    population->local_error = waiting;
    return gravity;
}
