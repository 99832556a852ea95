// The world's lifetime: its columns, its parts and the model's operations.
#include "rigid/joints/joints.h"
#include "rigid/world/accounts.h"
#include "rigid/world/fitting.h"
#include "rigid/world/gallery.h"

#include <stdlib.h>

static void add_columns(World *world) {
    Store *store = &world->population.store;
    Columns *rows = &store->rows;
    Strip *bodies = world->bodies = columns_add_strip(rows, sizeof(BodyRow), true);
    store->position =
        columns_add_within(rows, bodies, offsetof(BodyRow, position), "position", world->dim, POSITION_FLAGS);
    columns_add_within(rows, bodies, offsetof(BodyRow, orientation), "orientation", 4, COLUMN_PRIMARY);
    columns_add_within(rows, bodies, offsetof(BodyRow, velocity), "velocity", world->dim, COLUMN_PRIMARY);
    columns_add_within(rows, bodies, offsetof(BodyRow, spin), "spin", 3, COLUMN_PRIMARY);
    columns_add_within(rows, bodies, offsetof(BodyRow, set), "set", 1, 0);
    store->diameter = columns_add_within(rows, bodies, offsetof(BodyRow, reach), "reach", 1, 0);
}

static void describe_sets(World *world) {
    for (int i = 0; i < world->population.set_count; i++) {
        Set *set = &world->population.sets[i];
        const RigidBody *body = world_body(world, i);
        set->sizes = &body->sizes;
        set->velocity = body->velocity;
        set->spin = body->spin;
        set->rotation = &body->rotation;
        set->density = body->material->density;
        set->mass = body_mass(body);
        set->is_hard = true;
    }
}

// An orientation from a snapshot in single precision is not quite of unit length. One that is keeps its bits.
static void tidy_rows(World *world) {
    for (int64_t row = 0; row < world->population.store.rows.count; row++) {
        const Quaternion turn = quaternion_of_reals(world_row(world, row)->orientation);
        if (fabs(turn.w * turn.w + vector_dot(turn.axis, turn.axis) - 1) > 16 * REAL_EPSILON)
            orientation_set(world->population.orientation, row, quaternion_unit(turn));
        world_row(world, row)->reach = (real)population_diameter(&world->population, row);
    }
}

// Joints come before the overlaps, as they excuse some.
static bool start(void *self, Error *error) {
    World *world = self;
    if (!population_start(&world->population, error))
        return false;
    tidy_rows(world);
    return joints_start(world->joints, error) && seeding_check_overlaps(&world->population, error) &&
           stepper_start(world, error);
}

static bool revise(void *self, Error *error) {
    World *world = self;
    if (!population_start(&world->population, error))
        return false;
    tidy_rows(world);
    return stepper_start(world, error);
}

static void destroy(void *self) {
    World *world = self;
    gallery_destroy(world->gallery);
    free(world->accounts);
    fitting_destroy(world->fitting);
    stepper_destroy(world->stepper);
    joints_destroy(world->joints);
    surroundings_destroy(world->surroundings);
    population_destroy(&world->population);
    free(world);
}

bool world_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error) {
    (void)carrier, (void)error;
    static const ModelOperations OPERATIONS = {.seed = population_seed,
                                               .start = start,
                                               .resume = population_resume,
                                               .revise = revise,
                                               .stable_step = stepper_stable_step,
                                               .advance = stepper_advance,
                                               .measure = accounts_measure,
                                               .destroy = destroy};
    World *world = ALLOCATE(World, 1);
    Population *population = &world->population;
    population_create(population, source, index, team, NULL);
    world->settings = ((const RigidBody *)population->sets->settings->kind.own)->shared;
    world->dim = population->store.dim;
    describe_sets(world);
    add_columns(world);
    world->surroundings = surroundings_create(source.scene, population->barriers);
    world->joints = joints_create(world);
    stepper_create(world);
    *model = population_declare(population, &OPERATIONS);
    fitting_create(world);
    accounts_create(world);
    gallery_create(world);
    return true;
}
