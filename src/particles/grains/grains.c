// The grains' lifetime: their columns, their laws and the list of their state.
#include "particles/grains/immersion.h"

#include "core/random.h"

#include <stdlib.h>

static const Material *material_of(const Population *population, int set) {
    return materials_find(population->source.scene, grain_settings(population->sets[set].settings)->material, "",
                          &(Error){0});
}

// A partner that nothing can touch gets the set's own law.
static Pairing pairing_with(const Population *population, const Material *material, int partner) {
    const Scene *scene = population->source.scene;
    const int surface = partner - population->set_count;
    if (surface < 0)
        return materials_pair(scene, material, material_of(population, partner));
    return scene_surface_is_solid(scene, surface)
               ? materials_pair_with_surface(scene, material, scene_surface(scene, surface))
               : materials_pair(scene, material, material);
}

// Returns whether any resists rolling.
static bool create_laws(Grains *grains) {
    const Population *population = &grains->population;
    const int partners = grains_partner_count(grains);
    Law *law = grains->laws = ALLOCATE(Law, population->set_count * partners);
    bool rolls = false;
    for (int partner = 0; partner < partners; partner++)
        for (int set = 0; set < population->set_count; set++, law++) {
            const Material *material = material_of(population, set);
            // Finding the damping takes a search, so sets of one material share it.
            const bool is_as_before = set > 0 && material == material_of(population, set - 1);
            *law = is_as_before ? law[-1]
                                : law_create(grains->form, material, pairing_with(population, material, partner));
            rolls |= law->terms[LAW_ROLLING_FRICTION] > 0;
        }
    return rolls;
}

static Contacts *create_batch(const Grains *grains) {
    Contacts *contacts = ALLOCATE(Contacts, 1);
    contacts->laws = grains->laws;
    contacts->is_linear = law_is_linear(grains->form);
    contacts->rolls = grains->springs.rolling != NULL;
    return contacts;
}

static void add_columns(Grains *grains) {
    Store *store = &grains->population.store;
    Columns *rows = &store->rows;
    const int dim = store->dim;
    grains->body = columns_add_strip(rows, sizeof(Quad), true);
    grains->stride = columns_add_strip(rows, sizeof(Stride), true);
    grains->spin = columns_add_strip(rows, sizeof(Quad), false);
    grains->anchor = columns_add_strip(rows, sizeof(Quad), false);
    columns_add_within(rows, grains->body, 0, "position", dim, POSITION_FLAGS);
    rows->velocity =
        columns_add_within(rows, grains->stride, offsetof(Stride, velocity), "velocity", dim, COLUMN_PRIMARY);
    store->diameter = columns_add_within(rows, grains->body, 3 * sizeof(real), "diameter", 1, COLUMN_PRIMARY);
    columns_add_within(rows, grains->spin, 0, "spin", 3, COLUMN_PRIMARY);
    columns_add_within(rows, grains->stride, offsetof(Stride, rim), "spin_times_diameter", 3, COLUMN_SAVED);
    columns_add_within(rows, grains->stride, offsetof(Stride, rim) + 3 * sizeof(real), "set", 1, 0);
    columns_add_within(rows, grains->anchor, 0, "anchor", dim, COLUMN_SAVED);
    if (!grains->integrator->leaps[0].reuses)
        return;
    grains->kept_loads = columns_add_strip(rows, sizeof(Load), false);
    columns_add_within(rows, grains->kept_loads, offsetof(Load, force), "force", dim, COLUMN_SAVED);
    columns_add_within(rows, grains->kept_loads, offsetof(Load, torque), "torque_over_diameter", 3, COLUMN_SAVED);
}

static void describe_sets(Population *population) {
    for (int i = 0; i < population->set_count; i++) {
        Set *set = &population->sets[i];
        const GrainSettings *own = grain_settings(set->settings);
        set->sizes = own->diameter;
        set->velocity = own->fixed ? NULL : own->velocity;
        set->spin = own->fixed ? NULL : own->spin;
        set->density = material_of(population, i)->density;
        set->is_hard = true;
        set->is_fixed = own->fixed;
    }
}

static void declare_numbers(Grains *grains) {
    State *state = &grains->population.state;
    state_add_number(state, &grains->skin, NUMBER_SAVED, "lists.skin");
    state_add_number(state, &grains->listed_at, NUMBER_SAVED, "lists.time");
    state_add_number(state, &grains->age, NUMBER_SAVED | NUMBER_IS_COUNT, "lists.age");
    state_add_number(state, &grains->surface_shift, NUMBER_SAVED, "lists.surface_shift");
    state_add_number(state, &grains->spread, NUMBER_SAVED, "lists.spread");
    state_add_number(state, &grains->shift, NUMBER_SAVED, "lists.shift");
    state_add_number(state, &grains->extremes.speed_squared, NUMBER_SAVED, "speed_squared");
    state_add_number(state, &grains->step_limit, NUMBER_SAVED, "step_limit");
}

static double stable_step(void *self) {
    const Grains *grains = self;
    return grains->immersion ? immersion_step_limit(grains->immersion) : grains->step_limit;
}

static void show_spin(const Grains *grains) {
    const Quad *body = grains->body->rows;
    const Stride *stride = grains->stride->rows;
    Quad *spin = grains->spin->rows;
    for (int64_t row = 0, count = grains->population.store.rows.count; row < count; row++)
        for (int axis = 0; axis < 3; axis++) // a spin that was given keeps its last bit
            if (spin[row][axis] * body[row][3] != stride[row].rim[axis])
                spin[row][axis] = stride[row].rim[axis] / body[row][3];
}

static bool refresh(void *self, Error *error) {
    (void)error;
    show_spin(self);
    return true;
}

static bool measure(void *self, Error *error) {
    return refresh(self, error) && population_measure(self, error);
}

static void save(void *self) {
    show_spin(self);
    springs_file(self);
    lists_attach(self);
}

static void destroy(void *self) {
    Grains *grains = self;
    void *const owned[] = {grains->laws,          grains->surface_keys, grains->near.items,  grains->touching.items,
                           grains->touched.items, grains->between,      grains->at_surfaces, grains->exits.items};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
    immersion_destroy(grains->immersion);
    springs_destroy(&grains->springs);
    population_destroy(&grains->population);
    free(grains);
}

bool grains_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error) {
    (void)error;
    static const ModelOperations OPERATIONS = {.seed = population_seed,
                                               .start = grains_start,
                                               .resume = grains_resume,
                                               .revise = grains_revise,
                                               .stable_step = stable_step,
                                               .advance = grains_advance,
                                               .measure = measure,
                                               .save = save,
                                               .destroy = destroy};
    Grains *grains = ALLOCATE(Grains, 1);
    Population *population = &grains->population;
    population_create(population, source, index, team, NULL);
    grains->integrator = integrator_at(grain_settings(population->sets[0].settings)->integrator);
    grains->form = grains_law_form(source);
    grains->surface_keys = ALLOCATE(uint64_t, scene_surface_count(source.scene));
    for (int surface = 0; surface < scene_surface_count(source.scene); surface++)
        grains->surface_keys[surface] = random_key(scene_surface_name(source.scene, surface));
    describe_sets(population);
    add_columns(grains);
    grains->immersion = immersion_create(grains, carrier);
    springs_declare(grains, create_laws(grains));
    grains->between = create_batch(grains);
    grains->at_surfaces = create_batch(grains);
    *model = population_declare(population, &OPERATIONS);
    population->state.particles.refresh = refresh;
    declare_numbers(grains);
    return true;
}
