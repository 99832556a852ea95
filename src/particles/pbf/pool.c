// The liquid's lifetime: its columns, its monitors and the model's operations.
#include "particles/pbf/pbf.h"

#include "particles/tally.h"

// The diameter that seeding keeps free round a particle, in spacings. Below 1, a jet is not held up by round-off or by
// slowing down a little.
static const double ELBOW_ROOM = 0.9;

static const Column *add_quads(Columns *rows, const char *name, int dim) {
    return columns_add_within(rows, columns_add_strip(rows, sizeof(Quad), true), 0, name, dim, 0);
}

// Within a step, ghosts get the changes of the multipliers through the column of the pressure.
static void add_columns(Pool *pool) {
    Columns *rows = &pool->population.store.rows;
    columns_add(rows, "position", pool->dim, POSITION_FLAGS);
    columns_add(rows, "velocity", pool->dim, COLUMN_PRIMARY);
    pool->compression = columns_add(rows, "compression", 1, COLUMN_SHOWN | COLUMN_SAVED);
    pool->pressure = columns_add(rows, "pressure", 1, COLUMN_PRIMARY | COLUMN_GHOSTED);
    pool->correction = add_quads(rows, "correction", pool->dim);
    pool->motion = add_quads(rows, "motion", pool->dim);
    if (pool->population.set_count > 1)
        columns_add(rows, "set", 1, COLUMN_GHOSTED);
}

static void describe_sets(Pool *pool) {
    Population *population = &pool->population;
    const Scene *scene = population->source.scene;
    const int surfaces = scene_surface_count(scene);
    pool->materials = ALLOCATE(Material, population->set_count);
    pool->grips = ALLOCATE(double, population->set_count *surfaces);
    for (int i = 0; i < population->set_count; i++) {
        Set *set = &population->sets[i];
        const PbfSettings *own = set->settings->kind.own;
        const Material *material = materials_find(scene, own->material, "", &(Error){0});
        pool->materials[i] = *material;
        set->sizes = &pool->sizes;
        set->velocity = own->velocity;
        set->mass = material->density * pow(pool->kernel.spacing, pool->dim);
        set->is_hard = set->is_liquid = true;
        for (int surface = 0; surface < surfaces; surface++)
            if (scene_surface_is_solid(scene, surface))
                pool->grips[i * surfaces + surface] =
                    materials_continuum_friction(scene, material, scene_surface(scene, surface));
    }
}

static Soundable describe_for_probes(const Pool *pool) {
    const double cell = pool->kernel.reach;
    return (Soundable){
        {cell, cell, pool->dim == 3 ? cell : 1}, pool->pressure, NULL, pow(pool->kernel.spacing, pool->dim)};
}

static void declare_numbers(Pool *pool) {
    Population *population = &pool->population;
    State *state = &population->state;
    const unsigned shown = NUMBER_MONITORED | NUMBER_SAVED;
    for (int i = 0; i < population->set_count; i++)
        tally_declare_potential(population, &population->sets[i], population->sets[i].name);
    state_add_number(state, &pool->mean_compression, shown, PBF_NAME ".compression");
    state_add_number(state, &pool->most_compression, shown, PBF_NAME ".max_compression");
    state_add_number(state, &pool->iterations, shown, PBF_NAME ".iterations");
    state_add_number(state, &pool->substeps, shown, PBF_NAME ".substeps");
    state_add_number(state, &pool->speed, shown, PBF_NAME ".max_speed");
    state_add_number(state, &pool->stiffness, NUMBER_SAVED, "stiffness");
}

static void destroy(void *self) {
    Pool *pool = self;
    void *const owned[] = {pool->materials, pool->grips, pool->points, pool->banks};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
    neighbour_lists_destroy(&pool->company);
    flight_destroy(pool->flight);
    population_destroy(&pool->population);
    free(pool);
}

bool pool_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error) {
    (void)carrier, (void)error;
    static const ModelOperations OPERATIONS = {.seed = population_seed,
                                               .start = pool_start,
                                               .resume = population_resume,
                                               .revise = pool_revise,
                                               .stable_step = pool_stable_step,
                                               .advance = pool_advance,
                                               .measure = population_measure,
                                               .destroy = destroy};
    Pool *pool = ALLOCATE(Pool, 1);
    Population *population = &pool->population;
    population_create(population, source, index, team, NULL);
    pool->settings = population->sets->settings->kind.own;
    pool->dim = population->store.dim;
    pool->kernel = bell_create(pool->dim, pbf_spacing(source));
    pool->sizes = sizes_all_alike(ELBOW_ROOM * pool->kernel.spacing);
    pool->drives = drives_create(population);
    if (drives_first_gravity(source.scene) > 0) // that limits the step already, and a jet is smoother in long ones
        pool->drives.emission_step = INFINITY;
    describe_sets(pool);
    add_columns(pool);
    population->soundable = describe_for_probes(pool);
    pool->flight = flight_create(population, AT_WALLS_SLIDE, NULL);
    *model = population_declare(population, &OPERATIONS);
    declare_numbers(pool);
    return true;
}
