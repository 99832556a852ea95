// What all kinds of particles have in common: a store, births and deaths, and monitors. A kind's model starts with a
// Population, and adds its columns and its motion. Private to this folder, and collective unless marked.
#pragma once

#include "core/simd.h"
#include "particles/particles.h"
#include "particles/seeding/seeding.h"
#include "particles/store/store.h"
#include "scene/barriers.h"

typedef struct {
    Variant variant; // its name and keys
    bool sets_collide;
    // Local. `key` is the set's, as in "particles.dust". The counts and the kind's name are filled in already.
    bool (*plan)(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error);
    // Makes the model of the set with this index, or of all sets of the kind if they collide.
    bool (*create)(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error);
    const char *given[8]; // its COLUMN_GIVEN columns but the position, for checking a file without making a model
    const char *shown[8]; // the columns that its snapshots can hold, beyond those of every kind
    const char *annex;    // the name of its model's, if that has one
    bool places_itself;   // from keys of its own, in place of `place` and `emit`
    void (*destroy_settings)(void *own); // also those that were read in part; may be NULL
} ParticleKind;

extern const ParticleKind POINT_KIND, TRACER_KIND, INERTIAL_KIND, GRAIN_KIND, SPRINGS_KIND, PBF_KIND;

struct Set {
    const char *name;
    const SetSettings *settings;
    uint64_t key; // plus a particle's id, it tells the particle from all others

    // The kind sets these. Seeding fills the columns `diameter`, `velocity` and `spin` from the first three, where the
    // table has them; a velocity that neither a formula nor a file gives is NaN if `velocity` is NULL.
    const Sizes *sizes;
    Expression *const *velocity, *const *spin;
    const FormulasOrWord *rotation; // for the column `orientation`: degrees about the axes, or else at random
    double density, mass;           // the first for particles with a diameter
    bool is_hard;                   // its particles may overlap neither each other nor a solid
    bool is_fixed;                  // they never move, so they may overlap others that are fixed, and solids
    bool leaves_at_walls;
    bool is_liquid; // gauges count it, and what is emitted at points flows on as a jet

    int64_t next_id, emitted;
    struct Emitter *emitter;
    struct Tally *tally;
};

// What probes and gauges need to know of particles that fill space.
typedef struct {
    double cell[3]; // that readings are smoothed over, about two particles wide; 1 along a missing axis
    const Column *pressure, *volume;
    double common_volume; // of each particle, if there is no column
} Soundable;

struct Population {
    ParticleCase source;
    Team *team;
    Store store;
    Barriers *barriers;
    Set *sets;
    int set_count;
    Column *membership, *birth_time; // NULL unless there are several sets, and unless one has `emit` or a lifetime
    Column *velocity, *diameter, *spin, *orientation;
    const struct Figures *figures; // NULL unless the kind sets it, for hard particles that are not round
    Column *mass;                  // NULL unless the kind gives each particle its own
    Soundable soundable;           // zero unless the kind fills it in
    bool is_pushed;                // by the calling program; see pushes.h
    Quad *pushes;
    size_t push_capacity;
    double time;
    int64_t steps;     // the kind counts them, and keeps the time
    Error local_error; // a failure on this rank, which waits to be agreed
    State state;
};

// Local. The kind then adds its columns, "position" among them and "set" if its sets collide, fills in its sets, and
// calls population_declare(). With `layout` the particles stay on the ranks that hold their cells.
void population_create(Population *population, ParticleCase source, int index, Team *team, const Layout *layout);
// Local. The population is the start of the model's own struct.
Model population_declare(Population *population, const ModelOperations *operations);
void population_destroy(Population *population);

// These two are a model's `seed` and `measure`, or the start of them.
bool population_seed(void *self, Error *error);
bool population_measure(void *self, Error *error);
typedef struct {
    double count, mass, kinetic_energy, momentum[3];
    double potential_energy; // only of a set that has declared it; see tally.h
} Contents;

// Local. As monitors of all sets together, under the model's name.
void contents_declare(State *state, Contents *contents, const char *name, int dim);

// Local. Adds the particles of some rows, which are of one set and have not left.
typedef void RowAdder(void *model, int64_t first, int64_t end, Contents *contents);
// In place of population_measure(), for a kind that has a quicker way or more to add up.
void population_measure_by(Population *population, RowAdder *add);
// For a model's `start`, `revise` and `resume`. They leave each particle with its owner.
bool population_start(Population *population, Error *error);
bool population_resume(void *self, double time, Error *error);

// After particles have moved to `time`: counts out those beyond an open face or past their lifetime, emits new ones and
// migrates. A particle that is not finite stays where it is, and its failure waits in `local_error`.
void population_renew(Population *population);
// Gives every rank any one's `local_error`, as a numerical failure once the run has begun.
bool population_agree(Population *population, Error *error);

// The rest are local.
static inline int population_set_index(const Population *population, int64_t row) {
    return population->membership ? (int)column_get(population->membership, 0, row) : 0;
}

static inline Set *population_set(const Population *population, int64_t row) {
    return &population->sets[population_set_index(population, row)];
}

// Whether `initial.from` has given it its rows.
static inline bool population_inherits(const Population *population, const Set *set) {
    return population->state.particles.sets[set - population->sets].is_inherited;
}

static inline uint64_t population_key(const Population *population, int64_t row) {
    return population_set(population, row)->key + (uint64_t)column_integers(population->store.id)[row];
}

// Of a sphere, or of a disc of unit depth.
static inline double particle_volume(int dim, double diameter) {
    return dim == 3 ? M_PI / 6 * diameter * diameter * diameter : M_PI / 4 * diameter * diameter;
}

// The moment of inertia over mass * diameter^2.
static inline double particle_inertia(int dim) {
    return dim == 3 ? 1. / 10 : 1. / 8;
}

// Of the ball that holds a hard particle.
static inline double population_diameter(const Population *population, int64_t row) {
    return population->diameter ? column_get(population->diameter, 0, row)
                                : sizes_largest(population_set(population, row)->sizes);
}

static inline double population_mass(const Population *population, int64_t row) {
    const Set *set = population_set(population, row);
    if (population->mass)
        return column_get(population->mass, 0, row);
    return population->diameter
               ? set->density * particle_volume(population->store.dim, column_get(population->diameter, 0, row))
               : set->mass;
}

static inline bool population_has_mass(const Population *population) {
    return population->sets[0].density > 0 || population->sets[0].mass > 0;
}

// Drops a particle, and counts it as having left by a surface.
void population_count_out(Population *population, int64_t row, int surface);
// Records a failure, as in "particle 7 of dust at (0.1, 2) " and then the format.
void population_fail(Population *population, int64_t row, const char *format, ...) PRINTF_LIKE(3);
// A failure waits in `local_error`.
Vector population_gravity(Population *population, double time);
// For monitors: a failure is left for the step to report.
Vector population_present_gravity(Population *population);
