#include "particles/tally.h"

#include "core/memory.h"

#include <stdlib.h>

enum { ROWS_SUMMED_IN_TURN = 256 };

typedef struct {
    int64_t total;  // up to the last measurement
    int64_t shown;  // with those that were then about to be removed
    double pending; // on this rank since then
} Losses;

typedef struct Tally {
    Contents contents;
    int64_t count, left;
    bool has_potential;
    Losses losses[]; // by fate, from FATE_EXPIRED on
} Tally;

static int fate_count(const Population *population) {
    return scene_surface_count(population->source.scene) - FATE_EXPIRED;
}

int tally_fate(const Population *population, int64_t row) {
    const Store *store = &population->store;
    for (int axis = 0; axis < store->dim; axis++) {
        const real place = *(const real *)column_at(store->position, axis, row);
        const bool is_above = place > store->domain.high.at[axis];
        if ((is_above || place < 0) && scene_surface_is_open(population->source.scene, 2 * axis + is_above))
            return 2 * axis + is_above;
    }
    if (!population->birth_time)
        return FATE_STAYS;
    const double lifetime = population_set(population, row)->settings->lifetime;
    return !isnan(lifetime) && population->time - column_get(population->birth_time, 0, row) >= lifetime * (1 - 1e-12)
               ? FATE_EXPIRED
               : FATE_STAYS;
}

static void declare_losses(State *state, Losses *losses, const char *set, const char *name) {
    state_add_number(state, &losses->shown, NUMBER_MONITORED | NUMBER_IS_COUNT, "%s.%s", set, name);
    state_add_number(state, &losses->total, NUMBER_SAVED | NUMBER_IS_COUNT, "%s.%s.removed", set, name);
}

void tally_declare(Population *population, Set *set) {
    enum { COUNT = NUMBER_MONITORED | NUMBER_IS_COUNT };
    const Scene *scene = population->source.scene;
    State *state = &population->state;
    Tally *tally = set->tally = memory_allocate(1, sizeof(Tally) + (size_t)fate_count(population) * sizeof(Losses));
    state_add_number(state, &tally->count, COUNT, "%s.count", set->name);
    state_add_number(state, &tally->contents.kinetic_energy, NUMBER_MONITORED, "%s.kinetic_energy", set->name);
    if (set->density > 0 || set->mass > 0) {
        state_add_number(state, &tally->contents.mass, NUMBER_MONITORED, "%s.mass", set->name);
        for (int axis = 0; axis < population->store.dim; axis++)
            state_add_number(state, &tally->contents.momentum[axis], NUMBER_MONITORED, "%s.momentum_%c", set->name,
                             "xyz"[axis]);
    }
    state_add_number(state, &set->emitted, NUMBER_SAVED | NUMBER_IS_COUNT | (set->settings->emit ? COUNT : 0),
                     "%s.emitted", set->name);
    if (!isnan(set->settings->lifetime))
        declare_losses(state, &tally->losses[0], set->name, "expired");
    state_add_number(state, &tally->left, COUNT, "%s.left", set->name);
    for (int surface = 0; surface < scene_surface_count(scene); surface++)
        if (scene_surface_is_open(scene, surface) || (set->leaves_at_walls && scene_surface_is_solid(scene, surface)))
            declare_losses(state, &tally->losses[surface - FATE_EXPIRED], set->name,
                           text_format("left_by_%s", scene_surface_name(scene, surface)).text);
}

void contents_declare(State *state, Contents *contents, const char *name, int dim) {
    state_add_number(state, &contents->count, NUMBER_MONITORED, "%s.count", name);
    state_add_number(state, &contents->kinetic_energy, NUMBER_MONITORED, "%s.kinetic_energy", name);
    state_add_number(state, &contents->mass, NUMBER_MONITORED, "%s.mass", name);
    for (int axis = 0; axis < dim; axis++)
        state_add_number(state, &contents->momentum[axis], NUMBER_MONITORED, "%s.momentum_%s", name, axis_name(axis));
}

void tally_declare_potential(Population *population, Set *set, const char *name) {
    set->tally->has_potential = true;
    state_add_number(&population->state, &set->tally->contents.potential_energy, NUMBER_MONITORED,
                     "%s.potential_energy", name);
}

void tally_declare_share(Population *population, Set *set, const char *name) {
    contents_declare(&population->state, &set->tally->contents, name, population->store.dim);
    tally_declare_potential(population, set, name);
}

void tally_add(Set *set, int fate) {
    set->tally->losses[fate - FATE_EXPIRED].pending++;
}

void tally_destroy(Set *set) {
    free(set->tally);
}

// Particles without mass count as of unit mass.
static void add_particle(const Population *population, int64_t row, Contents *contents) {
    const int dim = population->store.dim;
    const double mass = population_mass(population, row) > 0 ? population_mass(population, row) : 1;
    double squares = 0;
    for (int axis = 0; axis < dim && population->velocity; axis++) {
        const double speed = *(const real *)column_at(population->velocity, axis, row);
        contents->momentum[axis] += mass * speed;
        squares += speed * speed;
    }
    for (int c = 0; population->spin && c < population->spin->components; c++) {
        const double speed = column_get(population->spin, c, row) * column_get(population->diameter, 0, row);
        squares += particle_inertia(dim) * speed * speed;
    }
    contents->count++;
    contents->mass += mass;
    contents->kinetic_energy += mass * squares / 2;
}

// In halves, so that the round-off of a total does not grow with the count.
void tally_add_rows(void *population, int64_t first, int64_t end, Contents *contents) {
    Contents part = {0};
    if (end - first > ROWS_SUMMED_IN_TURN) {
        tally_add_rows(population, first, (first + end) / 2, &part);
        tally_add_rows(population, (first + end) / 2, end, &part);
    } else {
        for (int64_t row = first; row < end; row++)
            add_particle(population, row, &part);
    }
    contents->count += part.count;
    contents->mass += part.mass;
    contents->kinetic_energy += part.kinetic_energy;
    for (int axis = 0; axis < 3; axis++)
        contents->momentum[axis] += part.momentum[axis];
}

// The end of the rows from `first` on, and before `limit`, that are of one set.
static int64_t end_of_set(const Population *population, int64_t first, int64_t limit) {
    const Column *sets = population->membership;
    if (!sets)
        return limit;
    const double set = column_get(sets, 0, first);
    int64_t end = first + 1;
    while (end < limit && column_get(sets, 0, end) == set)
        end++;
    return end;
}

// What the ranks add up for each set.
typedef struct {
    Contents contents;
    struct {
        double removed, leaving;
    } losses[];
} Sums;

// No potential exists along an axis that wraps.
static Vector potential_gravity(Population *population) {
    Vector gravity = population_present_gravity(population);
    for (int axis = 0; axis < population->store.dim; axis++)
        gravity.at[axis] *= population->store.rows.period[axis] == 0;
    return gravity;
}

// From the zero of the case's coordinates.
static double potential_energy(const Population *population, Vector gravity, int64_t first, int64_t end) {
    const Vector origin = vector_from(population->store.rows.origin);
    double energy = 0;
    for (int64_t row = first; row < end; row++)
        energy -= population_mass(population, row) *
                  vector_dot(gravity, vector_add(origin, store_position(&population->store, row)));
    return energy;
}

static size_t sums_size(const Population *population) {
    return sizeof(Sums) + 2 * sizeof(double) * (size_t)fate_count(population);
}

static Sums *sums_of(const Population *population, void *all, int set) {
    return (Sums *)((char *)all + sums_size(population) * (size_t)set);
}

static void add_up_rows(Population *population, RowAdder *add, void *all) {
    const Store *store = &population->store;
    const bool has_potential = population->sets->tally->has_potential;
    const Vector gravity = has_potential ? potential_gravity(population) : (Vector){0};
    for (int64_t row = 0, outside = -1, end; row < store->rows.count; row = end) {
        outside = outside < row ? store_next_outside(store, &store->domain, row) : outside;
        Sums *sums = sums_of(population, all, population_set_index(population, row));
        const bool may_leave = row == outside || population->birth_time;
        const int fate = may_leave ? tally_fate(population, row) : FATE_STAYS;
        end = may_leave ? row + 1 : end_of_set(population, row, outside);
        if (fate != FATE_STAYS) {
            sums->losses[fate - FATE_EXPIRED].leaving++;
            continue;
        }
        add(population, row, end, &sums->contents);
        if (has_potential)
            sums->contents.potential_energy += potential_energy(population, gravity, row, end);
    }
}

static void take_sums(Tally *tally, const Sums *sums, int fates) {
    *tally = (Tally){sums->contents, (int64_t)sums->contents.count, .has_potential = tally->has_potential};
    for (int fate = 0; fate < fates; fate++) {
        const int64_t total = tally->losses[fate].total + (int64_t)sums->losses[fate].removed;
        tally->losses[fate] = (Losses){total, total + (int64_t)sums->losses[fate].leaving};
        tally->left += fate > 0 ? tally->losses[fate].shown : 0;
    }
}

void tally_measure(Population *population, RowAdder *add) {
    void *all = memory_allocate((size_t)population->set_count, sums_size(population));
    add_up_rows(population, add, all);
    for (int i = 0; i < population->set_count; i++)
        for (int fate = 0; fate < fate_count(population); fate++)
            sums_of(population, all, i)->losses[fate].removed = population->sets[i].tally->losses[fate].pending;
    team_sum(population->team, all, population->set_count * (int)(sums_size(population) / sizeof(double)));
    for (int i = 0; i < population->set_count; i++)
        take_sums(population->sets[i].tally, sums_of(population, all, i), fate_count(population));
    free(all);
}
