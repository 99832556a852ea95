// The model of all rigid bodies. Private to this folder, and collective unless marked.
#pragma once

#include "rigid/collide/surroundings.h"
#include "rigid/rigid.h"
#include "scene/quad.h"

// A row of the table. Ghosts get all of it.
typedef struct {
    real position[3];    // of the centre of mass
    real reach;          // the diameter within which it looks for others
    real orientation[4]; // w, x, y and z of the turn from the shape as the case gives it
    real velocity[3], set;
    real spin[3], unused;
} BodyRow;

// A manifold with its forces. These are the links of the rows: each is listed under the body with the lower key, and
// under the body if the partner is a surface. Vectors are by axis, and then by point.
typedef struct {
    Quad arms[3]; // from the body's centre
    Quad gaps;
    real normal[3], friction;
    real apart[3], restitution; // the former from the body's centre to the partner's
    Quad forces[3];             // on the body, at the end of the last step
    real count, thickness;
    real wear;    // how far the two have turned since it was found; at a surface, how far they have moved in any way
    real is_kept; // from an earlier pass

    uint64_t partner; // its key
    int32_t slots[2];
} Contact;

// A bit for each point that carries a force.
static inline unsigned contact_loaded_points(const Contact *contact) {
    const Quad *forces = contact->forces;
    const __typeof__(*forces != 0) is_loaded = (forces[0] != 0) | (forces[1] != 0) | (forces[2] != 0);
    return (unsigned)((is_loaded[0] & 1) | (is_loaded[1] & 2) | (is_loaded[2] & 4) | (is_loaded[3] & 8));
}

// The largest over all ranks, in the last step.
typedef struct {
    double residual;    // the change of velocity that the last sweep made at any constraint
    double penetration; // of any contact
    double substeps;
    double contacts; // their number
} Progress;

typedef struct World {
    Population population;
    const RigidSettings *settings;
    int dim;
    Strip *bodies; // of BodyRow
    Surroundings *surroundings;
    struct Joints *joints;
    struct Stepper *stepper;
    Progress progress;
    struct Fitting *fitting;
    struct Account *accounts; // by set
    struct Gallery *gallery;
} World;

// Local.
static inline BodyRow *world_row(const World *world, int64_t row) {
    return (BodyRow *)world->bodies->rows + row;
}

static inline const RigidBody *world_body(const World *world, int set) {
    return (const RigidBody *)world->settings->bodies.items + set;
}

static inline const Convex *world_convex(const World *world, int64_t row) {
    return &world_body(world, (int)world_row(world, row)->set)->convex;
}

static inline double body_mass(const RigidBody *body) {
    return body->material->density * body->convex.volume;
}

static inline Quaternion quaternion_of_reals(const real at[4]) {
    return (Quaternion){at[0], vector_from_reals(at + 1)};
}

// That of its principal axes.
static inline Quaternion world_turn(const World *world, int64_t row) {
    return quaternion_multiply(quaternion_of_reals(world_row(world, row)->orientation),
                               world_convex(world, row)->principal);
}

static inline Frame world_frame(const World *world, int64_t row) {
    return frame_create(vector_from_reals(world_row(world, row)->position), world_turn(world, row));
}

// world.c. The `create` of its ParticleKind.
bool world_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error);

// step.c. The first is local, and adds its columns and numbers once `bodies` and the joints are there.
void stepper_create(World *world);
void stepper_destroy(struct Stepper *stepper);
// The model's operations. The first is for rows that are seeded and with their owners.
bool stepper_start(World *world, Error *error);
double stepper_stable_step(void *self);
bool stepper_advance(void *self, Step step, Error *error);
// Local. The step that bodies of this form take by themselves while they are slow.
double stepper_resting_step(const Convex *convex, double gravity);
