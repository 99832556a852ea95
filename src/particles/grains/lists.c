// Verlet lists: all that lies within a skin of touching, kept until something may have crossed that skin.
#include "particles/grains/grain.h"

#include <stdlib.h>

// In smallest diameters. A thick skin costs at every step, and a thin one more rebuilds. The sum is least for a skin
// of SKIN_SCALE * sqrt(the longest move of a step).
static const double THINNEST_SKIN = 0.04, THICKEST_SKIN = 0.4, SKIN_SCALE = 4;

// The ages at which lists are renewed anyway: to let grains in, to take expired ones out, and to fit the skin to a bed
// that has come to rest.
enum { AGE_FOR_BIRTHS = 16, AGE_FOR_DEATHS = 64, GREATEST_AGE = 2000 };

// How much closer than their positions show two grains may be taken to come in an evaluation.
static double lookahead(const Grains *grains, double before, double dt) {
    return (2 * before + dt) * sqrt(grains->extremes.speed_squared);
}

bool lists_are_stale(const Grains *grains, const Sweep *sweep) {
    const Population *population = &grains->population;
    const double shift = sqrt(grains->extremes.shift_squared);
    if (shift + fmax(shift, grains->surface_shift) + lookahead(grains, sweep->before, sweep->dt) > grains->skin)
        return true;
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

// The inverses of mass and inertia follow from the rest, so files do not hold them.
static void weigh(const Grains *grains) {
    const Population *population = &grains->population;
    const Quad *body = grains->body->rows;
    Quad *velocity = grains->velocity->rows, *spin = grains->spin->rows;
    for (int64_t row = 0; row < population->store.rows.count; row++) {
        if (population_set(population, row)->is_fixed) {
            velocity[row] = spin[row] = (Quad){0};
        } else if (velocity[row][3] == 0) {
            const double inverse_mass = 1 / population_mass(population, row);
            velocity[row][3] = (real)inverse_mass;
            spin[row][3] = (real)(inverse_mass / (particle_inertia(population->store.dim) * body[row][3]));
        }
    }
}

static void drop_fixed_pairs(Grains *grains) {
    const Quad *velocity = grains->velocity->rows;
    Pairs *pairs = &grains->pairs;
    int64_t kept = 0;
    for (int64_t pair = 0; pair < pairs->count; pair++) {
        const int32_t first = pairs->first[kept] = pairs->first[pair],
                      second = pairs->second[kept] = pairs->second[pair];
        kept += velocity[first][3] + velocity[second][3] > 0;
    }
    pairs->count = kept;
}

static void list_near_surfaces(Grains *grains) {
    const Population *population = &grains->population;
    const Quad *body = grains->body->rows, *velocity = grains->velocity->rows;
    grains->near.count = 0;
    for (int32_t row = 0; row < population->store.rows.count; row++) {
        const Vector centre = {{body[row][0], body[row][1], body[row][2]}};
        const unsigned near = barriers_near(population->barriers, centre, body[row][3] / 2 + grains->skin);
        if (near && velocity[row][3] > 0)
            entries_add(&grains->near, (Entry){row, (int32_t)near});
    }
}

static void reserve_loads(Grains *grains) {
    const Columns *rows = &grains->population.store.rows;
    const size_t count = (size_t)(rows->count + rows->ghost_count);
    if (grains->loads && count <= grains->load_capacity)
        return;
    free(grains->loads);
    grains->load_capacity = count + count / 16;
    grains->loads = ALLOCATE(Load, grains->load_capacity);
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
    list_near_surfaces(grains);
    reserve_loads(grains);
    springs_attach(grains);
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
    grains->extremes.shift_squared = grains->surface_shift = 0;
    grains->age = 0;
    grains->listed_at = population->time;
    lists_make(grains);
    timer_leave(&population->team->timer, outer);
}
