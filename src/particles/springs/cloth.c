// The model's lifetime: its columns and its parts.
#include "particles/springs/contacts/brushes.h"
#include "particles/springs/cutting.h"
#include "particles/springs/display.h"
#include "particles/springs/pins.h"

static void add_node_columns(Cloth *cloth) {
    enum { KEPT = COLUMN_GHOSTED | COLUMN_SAVED };
    Store *store = &cloth->population.store;
    Columns *rows = &store->rows;
    cloth->position = columns_add_strip(rows, sizeof(Quad), true);
    cloth->velocity = columns_add_strip(rows, sizeof(Quad), true);
    cloth->rest = columns_add_strip(rows, sizeof(Quad), true);
    columns_add_within(rows, cloth->position, 0, "position", cloth->dim, POSITION_FLAGS);
    store->diameter = columns_add_within(rows, cloth->position, 3 * sizeof(real), "spacing", 1, KEPT);
    columns_add_within(rows, cloth->velocity, 0, "velocity", cloth->dim, COLUMN_PRIMARY | COLUMN_GHOSTED);
    columns_add_within(rows, cloth->velocity, 3 * sizeof(real), "inverse_mass", 1, KEPT);
    columns_add_within(rows, cloth->rest, 0, "rest", cloth->dim, KEPT);
    cloth->population.mass = columns_add(rows, "mass", 1, KEPT | COLUMN_SHOWN);
    columns_add(rows, "set", 1, COLUMN_GHOSTED);
}

static void add_spring_columns(Cloth *cloth) {
    Columns *links = columns_add_links(&cloth->population.store.rows);
    Strip *strip = cloth->springs = columns_add_strip(links, sizeof(Spring), false);
    columns_add_within(links, strip, offsetof(Spring, partner), "partner", 1, COLUMN_SAVED | COLUMN_INTEGER);
    columns_add_within(links, strip, offsetof(Spring, third), "third", 1, COLUMN_SAVED | COLUMN_INTEGER);
    columns_add_within(links, strip, offsetof(Spring, length), "length", 1, COLUMN_SAVED);
    columns_add_within(links, strip, offsetof(Spring, stiffness), "stiffness", 1, COLUMN_SAVED);
    columns_add_within(links, strip, offsetof(Spring, damping), "damping", 1, COLUMN_SAVED);
    columns_add_within(links, strip, offsetof(Spring, is_edge), "is_edge", 1, COLUMN_SAVED);
}

static void describe_sets(Cloth *cloth) {
    Population *population = &cloth->population;
    for (int i = 0; i < population->set_count; i++) {
        const ClothSettings *own = cloth_settings(population->sets[i].settings);
        population->sets[i].velocity = own->velocity;
        population->sets[i].density = cloth_material(population, i)->density;
        cloth->scheme = &own->scheme;
        cloth->collides_with_itself = own->collides_with_itself;
    }
}

static void create_outside(Cloth *cloth, const struct Carrier *carrier) {
    const Population *population = &cloth->population;
    Pelt *pelts = ALLOCATE(Pelt, population->set_count);
    Exposure *exposures = ALLOCATE(Exposure, population->set_count);
    for (int i = 0; i < population->set_count; i++) {
        const ClothSettings *own = cloth_settings(population->sets[i].settings);
        pelts[i] = (Pelt){cloth_material(population, i), own->pattern->thickness};
        exposures[i] =
            (Exposure){&own->air, own->pattern->dim == 1, own->pattern->thickness, population->sets[i].density};
    }
    cloth->pins = pins_create(cloth);
    cloth->brushes = brushes_create(cloth, pelts);
    cloth->air = air_create(cloth, carrier, exposures);
    free(pelts);
    free(exposures);
}

static void destroy(void *self) {
    Cloth *cloth = self;
    cloth_motion_destroy(cloth);
    display_destroy(cloth->display);
    air_destroy(cloth->air);
    brushes_destroy(cloth->brushes);
    pins_destroy(cloth->pins);
    population_destroy(&cloth->population);
    free(cloth);
}

bool cloth_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error) {
    static const ModelOperations OPERATIONS = {.seed = cutting_seed,
                                               .start = cutting_start,
                                               .resume = cloth_resume,
                                               .revise = cloth_revise,
                                               .stable_step = cloth_stable_step,
                                               .advance = cloth_advance,
                                               .measure = population_measure,
                                               .destroy = destroy};
    Cloth *cloth = ALLOCATE(Cloth, 1);
    population_create(&cloth->population, source, index, team, NULL);
    cloth->dim = cloth->population.store.dim;
    describe_sets(cloth);
    add_node_columns(cloth);
    add_spring_columns(cloth);
    cloth->display = display_create(cloth);
    *model = population_declare(&cloth->population, &OPERATIONS);
    display_declare(cloth);
    create_outside(cloth, carrier);
    return cloth_motion_create(cloth, error);
}
