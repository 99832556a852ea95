// Verlet lists: all that lies within a skin of touching, kept until something may have crossed that skin.
#include "particles/grains/grain.h"

#include <stdlib.h>

// In smallest diameters. A thick skin costs at every step, and a thin one more rebuilds. The sum is least for a skin
// of SKIN_SCALE * sqrt(the longest move of a step).
static const double THINNEST_SKIN = 0.04, THICKEST_SKIN = 0.4, SKIN_SCALE = 3.2;

// The ages at which lists are renewed anyway: to let grains in, to take expired ones out, and to fit the skin to a bed
// that has come to rest.
enum { AGE_FOR_BIRTHS = 16, AGE_FOR_DEATHS = 64, GREATEST_AGE = 2000 };

// Lists that have used up this share of their skin are renewed rather than measured again and again.
static const double SPENT = 0.9;

static void measure_shifts(Grains *grains) {
    const Quad *body = grains->body->rows, *anchor = grains->anchor->rows;
    const int64_t count = grains->population.store.rows.count;
    Wide most[7] = {0}; // each component, its negative, and the square
    for (int64_t row = 0; row < count; row += LANES) {
        Wide here[4], there[4], shift[3];
        wide_load_quads(body + row, here);
        wide_load_quads(anchor + row, there);
        for (int axis = 0; axis < 3; axis++) {
            shift[axis] = wide_keep(here[axis] - there[axis], wide_first(count - row));
            most[axis] = wide_max(most[axis], shift[axis]);
            most[3 + axis] = wide_max(most[3 + axis], -shift[axis]);
        }
        most[6] = wide_max(most[6], wide_dot(shift, shift));
    }
    double largest[7];
    for (int i = 0; i < 7; i++)
        largest[i] = wide_largest(most[i]);
    team_max(grains->population.team, largest, 7);
    // Grains that all move one way come no closer than the furthest has gone.
    const Vector range = vector_add(vector_from(largest), vector_from(largest + 3));
    grains->shift = sqrt(largest[6]);
    grains->spread = fmin(2 * grains->shift, vector_length(range));
}

void lists_follow(Grains *grains, double time) {
    const double move = fabs(time) * sqrt(grains->extremes.speed_squared);
    grains->shift += move;
    grains->spread += 2 * move;
}

static double used_skin(const Grains *grains, const Sweep *sweep) {
    return fmax(grains->spread, grains->shift + grains->surface_shift) + grains_lookahead(grains, sweep);
}

// The shifts are kept as bounds from the highest speeds, and measured only when those are too large.
bool lists_are_stale(Grains *grains, const Sweep *sweep) {
    const Population *population = &grains->population;
    if (used_skin(grains, sweep) > grains->skin) {
        measure_shifts(grains);
        if (used_skin(grains, sweep) > SPENT * grains->skin)
            return true;
    }
    bool is_due = grains->age >= GREATEST_AGE;
    for (const Set *set = population->sets; set < population->sets + population->set_count; set++)
        is_due = is_due || (grains->age >= AGE_FOR_DEATHS && !isnan(set->settings->lifetime)) ||
                 (grains->age >= AGE_FOR_BIRTHS && seeding_is_due(population, set));
    return is_due;
}

static double choose_skin(const Grains *grains, double dt) {
    const double sweeping = barriers_sweeping_speed(grains->population.barriers);
    const double move = dt * fmax(sqrt(grains->extremes.speed_squared), sweeping);
    double skin = fmin(SKIN_SCALE * sqrt(move / grains->smallest), THICKEST_SKIN);
    skin = fmax(fmax(skin, THINNEST_SKIN) * grains->smallest, 4 * move);
    const double *period = grains->population.store.rows.period;
    for (int axis = 0; axis < 3; axis++) // no grain may meet two images of another
        skin = period[axis] > 0 ? fmin(skin, 0.499 * period[axis] - grains->largest) : skin;
    return isfinite(skin) ? skin : 0;
}

// Completes the records of grains that are new or come from a file.
static void weigh(const Grains *grains) {
    const Population *population = &grains->population;
    const Quad *body = grains->body->rows, *spin = grains->spin->rows;
    Stride *strides = grains->stride->rows;
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        Stride *stride = &strides[row];
        if (stride->velocity[3] > 0)
            continue;
        const bool is_fixed = population_set(population, row)->is_fixed;
        for (int axis = 0; axis < 3; axis++)
            if (is_fixed)
                stride->velocity[axis] = 0;
            else if (stride->rim[axis] == 0)
                stride->rim[axis] = body[row][3] * spin[row][axis];
        stride->velocity[3] = is_fixed ? 0 : (real)(1 / population_mass(population, row));
    }
}

bool lists_outlast_changes(Grains *grains) {
    weigh(grains);
    measure_shifts(grains);
    return used_skin(grains, &(Sweep){0}) <= SPENT * grains->skin;
}

static void drop_fixed_pairs(Grains *grains) {
    const Stride *stride = grains->stride->rows;
    Pairs *pairs = &grains->pairs;
    int64_t kept = 0;
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        const int32_t first = pairs->first[kept] = pairs->first[pair],
                      second = pairs->second[kept] = pairs->second[pair];
        kept += stride[first].velocity[3] + stride[second].velocity[3] > 0;
    }
    pairs->count = kept;
}

static void list_near_surfaces(Grains *grains) {
    const Population *population = &grains->population;
    const Quad *body = grains->body->rows;
    const Stride *stride = grains->stride->rows;
    grains->near.count = 0;
    for (int32_t row = 0; row < population->store.rows.count; row++) {
        const Vector centre = vector_from_quad(&body[row]);
        const unsigned near = barriers_near(population->barriers, centre, body[row][3] / 2 + grains->skin);
        if (near && stride[row].velocity[3] > 0)
            entries_add(&grains->near, (Entry){row, (int32_t)near});
    }
}

void lists_attach(Grains *grains) {
    Store *store = &grains->population.store;
    springs_attach(grains);
    grains->loads =
        store_lend_scratch(store, (size_t)(store->rows.count + store->rows.ghost_count + LANES) * sizeof(Load));
}

void lists_make(Grains *grains) {
    Population *population = &grains->population;
    weigh(grains);
    store_gather_ghosts(&population->store, grains->skin);
    grains->pairs = store_find_pairs(&population->store, grains->skin);
    bool has_fixed = false;
    for (int i = 0; i < population->set_count; i++)
        has_fixed |= population->sets[i].is_fixed;
    if (has_fixed)
        drop_fixed_pairs(grains);
    store_drop_lone_ghosts(&population->store, grains->pairs);
    list_near_surfaces(grains);
    exits_list(grains);
    lists_attach(grains);
}

void lists_renew(Grains *grains, double dt) {
    Population *population = &grains->population;
    Store *store = &population->store;
    const Phase outer = timer_enter(&population->team->timer, PHASE_NEIGHBOURS);
    springs_file(grains);
    population_renew(population);
    pace_survey(grains);
    grains->skin = choose_skin(grains, dt);
    if (store->rows.count)
        store_sort(store, grains->smallest + grains->skin);
    memcpy(grains->anchor->rows, grains->body->rows, (size_t)store->rows.count * sizeof(Quad));
    grains->shift = grains->spread = grains->surface_shift = 0;
    grains->age = 0;
    grains->listed_at = population->time;
    lists_make(grains);
    timer_leave(&population->team->timer, outer);
}
