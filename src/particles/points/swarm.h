// A set of point masses: its settings, its working state and the phases that act on it. Private to this folder, and
// collective unless marked.
#pragma once

#include "particles/drives.h"
#include "particles/flight.h"
#include "particles/points/force_table.h"
#include "solvers/integrator.h"

#include <string.h>

typedef struct {
    bool enabled;
    Expression *force;
    double cutoff;
} PairForce;

typedef struct {
    bool enabled;
    double radius, cohesion, alignment, separation, separation_radius, min_speed, max_speed;
} Flocking;

typedef struct {
    int integrator, at_walls;
    double tolerance, mass;
    const char *material;
    Expression *velocity[3], *acceleration[3];
    PairForce pair;
    Flocking flocking;
} PointSettings;

// A register of the integrator.
typedef struct {
    Column *position, *velocity;
} Motions;

typedef struct {
    double reach, skin; // the first is 0 if the particles ignore each other
    Pairs pairs;        // all that lay within reach + skin at their anchors
    Column *anchor;     // where each particle was when they were listed
    Motions departure;  // and how it began the step
    bool has_strayed;   // the rows have migrated since then
} Neighbours;

typedef struct {
    Population population;
    const PointSettings *settings;
    const Integrator *integrator;
    double length;      // the domain's shortest side, which is the scale of positions
    unsigned variables; // that the acceleration's formulas use
    Flight *flight;

    Motions registers[REGISTER_COUNT];
    Column *acceleration;     // the latest, which symplectic schemes keep from step to step
    Column *foreseen;         // see Leap.ahead; NULL if it is not needed
    Column *crowd, *steering; // sums over a flock's neighbours
    Neighbours neighbours;
    ForceTable *table;
    StepControl control;
    struct Linearised *linearised;

    Drives drives;
    Trend trend; // of the acceleration
} Swarm;

// The inline functions are local.
static inline int64_t swarm_count(const Swarm *swarm) {
    return swarm->population.store.rows.count;
}

static inline Vector swarm_get(const Column *column, int64_t row) {
    return (Vector){{column_reals(column, 0)[row], column_reals(column, 1)[row],
                     column->components == 3 ? column_reals(column, 2)[row] : 0}};
}

static inline void swarm_put(const Column *column, int64_t row, Vector value) {
    column_reals(column, 0)[row] = (real)value.at[0];
    column_reals(column, 1)[row] = (real)value.at[1];
    if (column->components == 3)
        column_reals(column, 2)[row] = (real)value.at[2];
}

// target = source + factor * rate
static inline void swarm_add(const Swarm *swarm, const Column *target, const Column *source, double factor,
                             const Column *rate) {
    const int64_t count = swarm_count(swarm);
    for (int axis = 0; axis < target->components; axis++) {
        real *to = column_reals(target, axis);
        const real *from = column_reals(source, axis), *by = column_reals(rate, axis);
#pragma omp simd
        for (int64_t row = 0; row < count; row++)
            to[row] = from[row] + (real)factor * by[row];
    }
}

static inline void swarm_copy(const Swarm *swarm, const Column *target, const Column *source) {
    for (int axis = 0; axis < target->components && swarm_count(swarm); axis++)
        memcpy(column_reals(target, axis), column_reals(source, axis), (size_t)swarm_count(swarm) * sizeof(real));
}

static inline void swarm_copy_motions(const Swarm *swarm, Motions target, Motions source) {
    swarm_copy(swarm, target.position, source.position);
    swarm_copy(swarm, target.velocity, source.velocity);
}

static inline void swarm_swap(const Swarm *swarm, const Column *one, const Column *other) {
    for (int64_t row = 0; row < swarm_count(swarm); row++) {
        const Vector kept = swarm_get(one, row);
        swarm_put(one, row, swarm_get(other, row));
        swarm_put(other, row, kept);
    }
}

// The larger of a square and that of a vector's length. It is infinite for NaN, which a reduction could lose.
static inline double swarm_longer(double square, Vector vector) {
    const double own = vector_dot(vector, vector);
    return isnan(own) ? INFINITY : larger(square, own);
}

static inline bool swarm_is_stuck(const Swarm *swarm, int64_t row) {
    const Column *stuck = flight_stuck(swarm->flight);
    return stuck && column_get(stuck, 0, row) != 0;
}

// settings.c. Local. How far particles act on each other; 0 if they do not.
double point_reach(const PointSettings *settings);

// swarm.c
bool swarm_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error);

// stepping.c
extern const Dynamics SWARM_DYNAMICS;

// implicit.c
double implicit_solve_linearised(void *self, Step attempt);
void implicit_destroy(struct Linearised *linearised);

// forces.c. Sets the acceleration, for the present positions and these velocities. The rows may migrate.
void forces_evaluate(Swarm *swarm, const Column *velocity, double time);
// The same, for positions so close to those of the last call that its pairs will do. The rows stay.
void forces_evaluate_nearby(Swarm *swarm, const Column *velocity, double time);
// Local. Records a failure for a particle whose acceleration is not finite.
void forces_check(Swarm *swarm);

// The derivatives of a particle's formula along each axis of position and of velocity.
typedef struct {
    Vector value, by_position[3], by_velocity[3];
} Slopes;

// Local.
Slopes forces_slopes(const Swarm *swarm, int64_t row, double time);

// neighbours.c. Local; before population_declare().
void neighbours_create(Swarm *swarm);
// After a migration.
void neighbours_list(Swarm *swarm);
// Gives the rows of a checkpoint the ghosts and the pairs that they had.
void neighbours_restore(Swarm *swarm);
// Lists them anew, in the middle of a step, if a particle has gone too far from its anchor.
void neighbours_follow(Swarm *swarm);
// Between steps: whether particles have come or gone, or are about to go too far in another step of `dt`.
bool neighbours_are_stale(Swarm *swarm, double dt);

// limit.c
double limit_step(void *self);
