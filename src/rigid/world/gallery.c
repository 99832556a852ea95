#include "rigid/world/gallery.h"

#include "core/random.h"
#include "rigid/world/outline.h"

#include <stdlib.h>

// A row of the contacts' table.
typedef struct {
    int64_t set, id, partner_set, partner_id;
    real position[3], normal[3], force[3], torque[3];
    real normal_force, gap;
    real ends[2][3]; // of the line that draws it, from its position
} Witness;

// The partner's set if that is a surface, whose number is then its id.
enum { NO_SET = -1 };

typedef struct Gallery {
    const World *world;
    Outline *outlines; // by set
    Columns contacts;
    Strip *witnesses;
    RowSet set;
    Likeness line;
    int32_t line_ends[2];
    State state;
    Model annex;
} Gallery;

static void trace_body(const void *model, int64_t row, double points[][3]) {
    const World *world = model;
    const Outline *outline = &world->gallery->outlines[(int)world_row(world, row)->set];
    const Frame frame = world_frame(world, row);
    for (int i = 0; i < outline->likeness.point_count; i++)
        memcpy(points[i], frame_outward(&frame, outline->points[i]).at, sizeof points[i]);
}

static void trace_contact(const void *gallery, int64_t row, double points[][3]) {
    const Witness *witness = strip_row(((const Gallery *)gallery)->witnesses, row);
    for (int end = 0; end < 2; end++)
        memcpy(points[end], vector_from_reals(witness->ends[end]).at, sizeof points[end]);
}

static void name_partner(const Population *population, uint64_t key, Witness *witness) {
    for (int set = 0; set < population->set_count; set++)
        if (key - population->sets[set].key < (uint64_t)population->sets[set].next_id) {
            witness->partner_set = set;
            witness->partner_id = (int64_t)(key - population->sets[set].key);
            return;
        }
    witness->partner_set = NO_SET;
    witness->partner_id = scene_surface_count(population->source.scene) - 1;
    while (witness->partner_id >= 0 &&
           random_key(scene_surface_name(population->source.scene, (int)witness->partner_id)) != key)
        witness->partner_id--;
}

static Vector at_point(const Quad vectors[3], int point) {
    return (Vector){{vectors[0][point], vectors[1][point], vectors[2][point]}};
}

// The points of a contact taken together.
typedef struct {
    Vector arm; // to the centre of pressure, or to the deepest point if there is no load
    Vector force, torque;
    double normal_force, gap;
} Resultant;

static Resultant sum_points(const Contact *contact) {
    Resultant sum = {.gap = INFINITY};
    Vector moment = {0};
    for (int point = 0; point < (int)contact->count; point++) {
        const Vector arm = at_point(contact->arms, point), force = at_point(contact->forces, point);
        const double push = larger(vector_dot(force, vector_from_reals(contact->normal)), 0);
        sum.arm = contact->gaps[point] < sum.gap ? arm : sum.arm;
        sum.gap = smaller(sum.gap, contact->gaps[point]);
        sum.force = vector_add(sum.force, force);
        sum.torque = vector_add(sum.torque, vector_cross(arm, force));
        sum.normal_force += push;
        moment = vector_step(moment, push, arm);
    }
    if (sum.normal_force > 0)
        sum.arm = vector_scale(1 / sum.normal_force, moment);
    sum.torque = vector_subtract(sum.torque, vector_cross(sum.arm, sum.force));
    return sum;
}

// One that neither carries a load nor is closed was only foreseen.
static void add_contact(Gallery *gallery, int64_t row, const Contact *contact) {
    const Population *population = &gallery->world->population;
    const BodyRow *body = world_row(gallery->world, row);
    const Resultant sum = sum_points(contact);
    if (sum.normal_force == 0 && sum.gap > 0)
        return;
    const int64_t added = columns_append(&gallery->contacts, 1);
    Witness *witness = strip_row(gallery->witnesses, added);
    *witness = (Witness){(int64_t)body->set, column_integers(population->store.id)[row],
                         .normal_force = (real)sum.normal_force, .gap = (real)sum.gap};
    name_partner(population, contact->partner, witness);
    for (int axis = 0; axis < 3; axis++) {
        witness->position[axis] = (real)(body->position[axis] + sum.arm.at[axis]);
        witness->normal[axis] = contact->normal[axis];
        witness->force[axis] = (real)sum.force.at[axis];
        witness->torque[axis] = (real)sum.torque.at[axis];
        witness->ends[0][axis] = (real)-sum.arm.at[axis];
        witness->ends[1][axis] = witness->partner_set == NO_SET ? 0 : (real)(contact->apart[axis] - sum.arm.at[axis]);
    }
}

static bool list_contacts(void *self, Error *error) {
    (void)error;
    Gallery *gallery = self;
    const Columns *rows = &gallery->world->population.store.rows;
    const Contact *contacts = rows->links.table->strips[0]->rows;
    gallery->contacts.count = 0;
    for (int64_t row = 0; row < rows->count; row++)
        for (int64_t i = 0; i < column_integers(rows->links.count)[row]; i++)
            add_contact(gallery, row, &contacts[column_integers(rows->links.first)[row] + i]);
    return true;
}

static void add_columns(Gallery *gallery) {
    const int dim = gallery->world->dim;
    const struct {
        const char *name;
        size_t offset;
        int components;
        unsigned flags;
    } columns[] = {{"set", offsetof(Witness, set), 1, COLUMN_INTEGER},
                   {"id", offsetof(Witness, id), 1, COLUMN_INTEGER},
                   {"partner_set", offsetof(Witness, partner_set), 1, COLUMN_INTEGER},
                   {"partner_id", offsetof(Witness, partner_id), 1, COLUMN_INTEGER},
                   {"position", offsetof(Witness, position), dim, COLUMN_PLACE},
                   {"normal", offsetof(Witness, normal), 3},
                   {"force", offsetof(Witness, force), 3},
                   {"torque", offsetof(Witness, torque), 3},
                   {"normal_force", offsetof(Witness, normal_force), 1},
                   {"gap", offsetof(Witness, gap), 1}};
    Columns *table = &gallery->contacts;
    const Columns *bodies = &gallery->world->population.store.rows;
    memcpy(table->origin, bodies->origin, sizeof table->origin);
    memcpy(table->period, bodies->period, sizeof table->period);
    gallery->witnesses = columns_add_strip(table, sizeof(Witness), false);
    for (int i = 0; i < LENGTH(columns); i++)
        columns_add_within(table, gallery->witnesses, columns[i].offset, columns[i].name, columns[i].components,
                           columns[i].flags | COLUMN_SHOWN);
}

void gallery_create(World *world) {
    Population *population = &world->population;
    Gallery *gallery = world->gallery = ALLOCATE(Gallery, 1);
    *gallery = (Gallery){world,
                         ALLOCATE(Outline, population->set_count),
                         .set = {RIGID_CONTACTS, .likeness = &gallery->line},
                         .line = {2, 1, 2, gallery->line_ends, trace_contact},
                         .line_ends = {0, 1},
                         .state.particles = {&gallery->contacts, &gallery->set, 1, .refresh = list_contacts},
                         .annex = {RIGID_CONTACTS, NULL, gallery, &gallery->state}};
    add_columns(gallery);
    population->state.annex = &gallery->annex;
    for (int i = 0; i < population->set_count; i++) {
        gallery->outlines[i] = outline_create(&world_body(world, i)->convex);
        gallery->outlines[i].likeness.trace = trace_body;
        population->state.particles.sets[i].likeness = &gallery->outlines[i].likeness;
    }
}

void gallery_destroy(Gallery *gallery) {
    for (int i = 0; i < gallery->world->population.set_count; i++)
        outline_destroy(&gallery->outlines[i]);
    free(gallery->outlines);
    columns_destroy(&gallery->contacts);
    free(gallery);
}
