// Position-based fluid (Macklin and Mueller 2013). All sets of this kind share one model. Private to this folder, and
// collective unless marked.
#pragma once

#include "core/gather.h"
#include "particles/drives.h"
#include "particles/flight.h"
#include "particles/pbf/kernel.h"
#include "particles/store/neighbours.h"
#include "scene/materials.h"

#define PBF_NAME "pbf"

typedef struct {
    const char *material;
    double spacing; // NaN if that of its lattice serves
    Expression *velocity[3];
    double tolerance;
    int64_t max_iterations;
    double smoothing, vorticity_confinement;
} PbfSettings;

// A surface within the kernel's reach of a particle, as a plane.
typedef struct {
    Touch touch;  // from where the particle's free move ended
    double least; // the distance that it keeps, whatever presses on it
    double slope; // of the particle's density, towards the surface
    double push;  // how far the surface has moved it in this step
    int32_t row;
} Bank;

typedef struct {
    Population population;
    const PbfSettings *settings; // of the first set; the others agree on all that they share
    int dim;
    Sizes sizes;
    Bell kernel;
    Material *materials; // by set
    double *grips;       // the coefficient of friction of each set on each surface
    Flight *flight;
    Drives drives;
    Column *compression, *pressure;
    // Ghosted quads. The last entry of each serves whichever pass is under way.
    const Column *correction; // of the position in this step
    const Column *motion;     // a copy of the velocity

    // For each row and ghost in a step.
    Quad *points;
    real *mobility;            // the first set's density over its own
    real *compliance;          // how far its compression falls with its multiplier, in the stiffest mode
    real *multiplier, *change; // how far pressure moves it in the step, as an area; the last addition to that
    real *beyond;              // the density that solids stand in for
    size_t capacity;
    NeighbourLists company; // the row after the ghosts is far from all
    Bank *banks;            // by rising row
    size_t bank_count, bank_capacity;

    double speed;     // of the fastest particle
    double stiffness; // see density.c

    double iterations, mean_compression, most_compression, substeps;
} Pool;

// settings.c. Local.
double pbf_spacing(ParticleCase source);
// The longest steps of a liquid at rest, and in which its viscosity is stable.
double pbf_resting_step(double spacing, double gravity);
double pbf_viscous_step(ParticleCase source);

// pool.c
bool pool_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error);

// start.c and step.c: the model's operations.
bool pool_start(void *self, Error *error);
bool pool_revise(void *self, Error *error);
double pool_stable_step(void *self);
bool pool_advance(void *self, Step step, Error *error);

// Finds the speed and the largest compression, and agrees on any failure.
bool pool_survey(Pool *pool, Error *error);
// Local. Moves the rows by their corrections in a substep of `dt`, or with 0 leaves their velocities as they are. The
// loads are means over `duration`.
void pool_take_corrections(Pool *pool, double dt, double duration);

// company.c. Sorts the rows, gathers the ghosts, and fills in all the arrays above for the present positions.
void company_find(Pool *pool);

// banks.c. Local.
void banks_find(Pool *pool);
// How far a particle can move and meet no surface but those.
double banks_reach(const Pool *pool);
// Sets `beyond` and the slopes for the present corrections.
void banks_weigh(Pool *pool);
// Adds the squares of those to `compliance`, for the first sweep to start from.
void banks_add_stiffness(Pool *pool);
// Adds the push of the latest changes of the multipliers to the corrections, and keeps them out of the solids.
void banks_push(Pool *pool);
// Before the rows have moved: friction, the loads as means over `duration`, and a last look that none ends in a solid.
void banks_finish(Pool *pool, double dt, double duration);

// density.c. Corrects the positions until the mean compression is within the tolerance, and returns whether it is.
// `pace` is the substep that the motion alone would allow.
bool density_solve(Pool *pool, double dt, double pace);
// The same, as well as it readily can and apart from any step.
void density_ease(Pool *pool);
// Local. The longest substep at the present stiffness.
double density_step_limit(const Pool *pool);
// Finds the compression as it is.
void density_measure(Pool *pool);
// After that: takes the stiffness at which this compression gives the pressure that an earlier run has left.
void density_inherit_stiffness(Pool *pool);

// eddies.c. Changes the velocities by viscosity, which is at least `smoothing`, and by vorticity confinement.
void eddies_apply(Pool *pool, double dt, double smoothing);
// Local. The longest step in which that is stable.
double eddies_step_limit(double spacing, double viscosity);

// Local.
static inline int64_t pool_count(const Pool *pool) {
    return pool->population.store.rows.count;
}

static inline int64_t pool_count_with_ghosts(const Pool *pool) {
    return pool->population.store.rows.count + pool->population.store.rows.ghost_count;
}

static inline real *pool_positions(const Pool *pool, int axis) {
    return column_reals(pool->population.store.position, axis);
}

static inline real *pool_velocities(const Pool *pool, int axis) {
    return column_reals(pool->population.velocity, axis);
}

static inline Quad *column_quads(const Column *column) {
    return column->strips[0]->rows;
}

static inline void pool_refresh_ghosts(Pool *pool, const Column *column) {
    store_refresh_ghosts(&pool->population.store, (const Column *[]){column, NULL});
}

// A register of neighbours.
typedef struct {
    Wide apart[3], distance; // from them
    Wide last;               // entry of their points
} Sight;

// A register of rows, and in turn each register of their neighbours. It looks one ahead, as a root takes long to
// arrive.
typedef struct {
    const Quad *points;
    const int32_t *rows, *end;
    Wide own[4];
    Sight seen, ahead;
} Gaze;

KERNEL void gaze_ahead(Gaze *gaze, int dim) {
    enum { FETCHED_AHEAD = 512 };
    Wide other[4], squared = {0};
    __builtin_prefetch(gaze->rows + FETCHED_AHEAD);
    gather_quads(gaze->points, gaze->rows + LANES, other);
    for (int axis = 0; axis < dim; axis++) {
        gaze->ahead.apart[axis] = gaze->own[axis] - other[axis];
        squared += gaze->ahead.apart[axis] * gaze->ahead.apart[axis];
    }
    gaze->ahead.distance = wide_sqrt(squared);
    gaze->ahead.last = other[3];
}

// Lanes past the last row lie far from all, the filler too.
KERNEL Gaze gaze_begin(const Pool *pool, int64_t first, int dim) {
    const NeighbourLists *company = &pool->company;
    Gaze gaze = {pool->points, company->rows + company->starts[first / LANES] - LANES,
                 company->rows + company->starts[first / LANES + 1]};
    wide_load_quads(pool->points + first, gaze.own);
    gaze.own[0] = wide_select(wide_first(pool_count(pool) - first), gaze.own[0], wide_fill(pool->kernel.far));
    gaze_ahead(&gaze, dim);
    return gaze;
}

KERNEL bool gaze_next(Gaze *gaze, int dim) {
    if ((gaze->rows += LANES) == gaze->end)
        return false;
    gaze->seen = gaze->ahead;
    gaze_ahead(gaze, dim);
    return true;
}
