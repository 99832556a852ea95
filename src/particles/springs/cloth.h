// Nodes joined by springs: sheets, ropes and meshes. All sets of this kind share one model. Private to this folder, and
// collective unless marked.
#pragma once

#include "particles/drives.h"
#include "particles/springs/patterns/pattern.h"
#include "particles/store/sharing.h"
#include "scene/quad.h"
#include "solvers/integrator.h"

#define SPRINGS_NAME "springs"

// What all sets have in common.
typedef struct {
    int integrator;
    // Of xpbd, which adds substeps to hold the tolerance.
    int64_t substeps, max_substeps, iterations;
    double tolerance;
} SchemeSettings;

// A row of the links' table. Each spring is listed under one of its ends, and both are of the same set.
typedef struct {
    int64_t partner; // its id, or NO_NODE once it has left
    int64_t third;   // the node that makes a triangle with those two, in that order; NO_NODE if none does
    real length;     // at rest
    real stiffness, damping;
    real is_edge; // of the rope or mesh itself, where others only brace it
} Spring;

// The rows and ghosts in the course of a pass, and then one that stays zero. The last entry of each vector is zero too.
typedef struct {
    int32_t count; // without that one
    Quad *shift;   // since the pass began; being small, it keeps its digits in single precision
    Quad *velocity;
    real *inverse_mass; // 0 where it is pinned, and then its velocity is that which takes it to its place
    real *weight;       // the share of gravity that it feels
    const Quad *push;   // the acceleration that the calling program adds; may be NULL
    // NULL unless there is drag. The air's velocity and the rate at which it takes a node along, and a unit vector and
    // the further rate in that direction.
    Quad *wind, *facing;
    // The integral of the velocity at which drag was taken. It is the shift, unless a scheme points it elsewhere.
    Quad *path;
    size_t capacity;
} Nodes;

typedef struct Cloth {
    Population population;
    const SchemeSettings *scheme;
    int dim;
    // Ghosted quads. With the position goes the mean length of the node's edges at rest, which is the store's diameter,
    // and with the velocity the inverse of its mass or, if it is pinned, 0.
    Strip *position, *velocity;
    Strip *rest; // ghosted too: where the case draws the node, from the origin
    Strip *springs;
    bool collides_with_itself;

    Sharing *sharing;
    Nodes nodes;
    struct Net *net;
    struct Pins *pins;
    struct Air *air;
    struct Brushes *brushes;
    struct Progression *motion;
    struct Display *display;
} Cloth;

// Local.
static inline Quad *cloth_position(const Cloth *cloth, int64_t row) {
    return (Quad *)cloth->position->rows + row;
}

static inline Quad *cloth_velocity(const Cloth *cloth, int64_t row) {
    return (Quad *)cloth->velocity->rows + row;
}

static inline Portion cloth_links(const Cloth *cloth, int64_t row) {
    const Links *links = &cloth->population.store.rows.links;
    const int64_t first = column_integers(links->first)[row];
    return (Portion){first, first + column_integers(links->count)[row]};
}

static inline Spring *cloth_spring(const Cloth *cloth, int64_t link) {
    return (Spring *)cloth->springs->rows + link;
}

// The shortest vector that differs from this one by whole periods.
static inline Vector cloth_nearest_image(const Cloth *cloth, Vector way) {
    const double *periods = cloth->population.store.rows.period;
    for (int axis = 0; axis < 3; axis++)
        way.at[axis] -= periods[axis] > 0 ? periods[axis] * round(way.at[axis] / periods[axis]) : 0;
    return way;
}

// From a node to the nearest image of another.
static inline Vector cloth_span(const Cloth *cloth, int64_t from, int64_t to) {
    const Quad way = *cloth_position(cloth, to) - *cloth_position(cloth, from);
    return cloth_nearest_image(cloth, vector_from_quad(&way));
}

// motion.c. The first adds columns and numbers once those above are there, and needs the second even if it fails.
bool cloth_motion_create(Cloth *cloth, Error *error);
void cloth_motion_destroy(Cloth *cloth);
// The model's operations. The first is for rows that are seeded, with their springs.
bool cloth_start(void *self, Error *error);
bool cloth_revise(void *self, Error *error);
bool cloth_resume(void *self, double time, Error *error);
double cloth_stable_step(void *self);
bool cloth_advance(void *self, Step step, Error *error);
