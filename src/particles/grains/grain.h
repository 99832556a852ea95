// The grains' working state, and the phases that act on it. Private to this folder.
#pragma once

#include "core/memory.h"
#include "particles/grains/law.h"
#include "particles/population.h"
#include "scene/quad.h"
#include "solvers/integrator.h"

typedef struct {
    const char *material;
    Sizes *diameter;
    bool fixed;
    Expression *velocity[3], *spin[3];
    int contact, integrator, coupling;
} GrainSettings;

static inline const GrainSettings *grain_settings(const SetSettings *settings) {
    return settings->kind.own;
}

// The springs of each contact are a row of the store's links, with the key of the grain or surface at its other end.
// A stamp tells those that touched in the last evaluation, so none has to be cleared.
typedef struct {
    Strip *sliding, *rolling; // the latter is NULL if nothing resists rolling
    Column *partner;
    int32_t *of_pair; // the row of each pair's springs; -1 until it first comes close
    int32_t *kept;    // scratch
    size_t pair_capacity, kept_capacity;
    bool is_filed; // they are listed under their grains, and no pair has looked for its own yet
} Springs;

typedef struct {
    int32_t row, what;
} Entry;

typedef struct {
    Entry *items;
    size_t count, capacity;
} Entries;

// The largest over all grains.
typedef struct {
    double speed_squared;
    double pace; // see Contacts
    double has_failed;
} Extremes;

typedef struct Immersion Immersion;

typedef struct {
    Population population;
    Immersion *immersion; // NULL without a fluid
    const Integrator *integrator;
    LawForm form;
    Law *laws; // for each set and then each surface: with each set
    uint64_t *surface_keys;

    // Contacts gather whole records, so these are the grains' columns.
    Strip *body;       // of Quad: position; diameter
    Strip *stride;     // of Stride
    Strip *anchor;     // its body when the lists were made
    Strip *spin;       // of Quad, for files: a new grain's rim comes from it, and then it follows the rim when asked
    Strip *kept_loads; // NULL unless the integrator reuses them
    Load *loads;       // by row; zero between sweeps, and lent by the store

    Pairs pairs;
    Springs springs;
    Entries exits; // grains, with an open face that they may cross
    // These three are by rising row.
    Entries near;                   // grains, with what barriers_near() gave
    Entries touching;               // grains, with the springs of each contact with a surface
    Entries touched;                // the same from the evaluation before
    size_t near_done, touched_done; // how far this evaluation has come in those
    Contacts *between, *at_surfaces;

    double skin;                 // the lists hold all that was this close when they were made
    double listed_at;            // the time then
    double shift, surface_shift; // how far any grain may have moved since, and any surface swept
    int64_t age;                 // the evaluations since
    double spread;               // how much closer any two grains may have come since
    Extremes extremes;
    double smallest, largest;                // diameter
    double rate_at_rest, rate_at_unit_speed; // of the quickest collision; see law_collision_rate()
    double step_limit;
    double whole_step; // the length of the one that the substeps make up
} Grains;

static inline int grains_partner_count(const Grains *grains) {
    return grains->population.set_count + scene_surface_count(grains->population.source.scene);
}

// The stamp of the springs that are in use. It is never 0.
static inline real grains_stamp(const Grains *grains) {
    return (real)(grains->age + 1);
}

// One leap of the integrator, in units of time.
typedef struct {
    real dt, before, kick, after;
    Quad gravity;
    double share; // of the model's step, for the mean force on surfaces
} Sweep;

// How much closer than they stand two grains may be in an evaluation.
static inline double grains_lookahead(const Grains *grains, const Sweep *sweep) {
    return 2 * fabs(sweep->before) * sqrt(grains->extremes.speed_squared);
}

// grains.c
bool grains_create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error);
LawForm grains_law_form(ParticleCase source);

// lists.c. Collective.
// Whether the lists might miss a contact of the next evaluation, or are due for other reasons.
bool lists_are_stale(Grains *grains, const Sweep *sweep);
// Local. Allows for grains that drift at the highest speed for this long.
void lists_follow(Grains *grains, double time);
// Takes up motions that were set from outside. Returns whether the lists still hold.
bool lists_outlast_changes(Grains *grains);
// Counts grains out and in, migrates and sorts them, and makes the lists anew.
void lists_renew(Grains *grains, double dt);
// Makes them for grains that are in place, as they were made when the grains stood at their anchors.
void lists_make(Grains *grains);
// Local. Makes the lists ready for a sweep, once the springs have been filed.
void lists_attach(Grains *grains);

// springs.c. Local.
void springs_declare(Grains *grains, bool rolls);
void springs_destroy(Springs *springs);
// Lists the springs that are in use under their grains, to travel with them, and drops the rest.
void springs_file(Grains *grains);
// Once there are new lists.
void springs_attach(Grains *grains);
// Once there are ghosts. Leaves each side of a cut or a periodic face with only its own springs, as filing does.
void springs_drop_copies(const Grains *grains);
// The row of the springs for a pair that has none yet, and for a grain's touch. They are slack unless it had some.
int32_t springs_of_pair(Grains *grains, int32_t first, int32_t second);
int32_t springs_of_touch(Grains *grains, Entry *earlier, const Entry *end, const Touch *touch);

// surfaces.c. Local.
void surfaces_begin(Grains *grains);
// Adds the forces of walls and obstacles to the loads of at least those grains that lie before a row.
void surfaces_press(Grains *grains, const Sweep *sweep, int64_t row);

// exits.c. Local.
void exits_list(Grains *grains);
// Whenever the grains have moved. Keeps those that have crossed an open face beyond it.
void exits_guard(Grains *grains);

// sweep.c. Local. These renew this rank's extremes.
// Adds up the forces on the grains, and moves each grain as soon as its load is whole.
void sweep_press_and_move(Grains *grains, const Sweep *sweep);
// Moves the grains under the loads that were kept.
void sweep_move(Grains *grains, const Sweep *sweep);

// step.c. Collective.
bool grains_start(void *self, Error *error);
bool grains_revise(void *self, Error *error);
bool grains_resume(void *self, double time, Error *error);
bool grains_advance(void *self, Step step, Error *error);

// pace.c
// Collective. Finds the sizes of the grains, and the quickest collision that they can have.
void pace_survey(Grains *grains);
// Local. Renews the step limit from the extremes.
void pace_follow(Grains *grains);
// Local. The steps a second that equal grains need if they meet at a speed.
double pace_collision_rate(LawForm form, const Law *law, double density, double diameter, double speed);

static inline void entries_add(Entries *entries, Entry entry) {
    entries->items = memory_reserve(entries->items, &entries->capacity, entries->count + 1, sizeof entry);
    entries->items[entries->count++] = entry;
}
