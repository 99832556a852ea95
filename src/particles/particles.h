// The Lagrangian models: named sets of particles, each of one kind.
#pragma once

#include "core/model.h"
#include "core/team.h"
#include "core/text.h"
#include "domain/layout.h"
#include "scene/scene.h"

struct Carrier;

// The keys that every kind has.
typedef struct {
    Chosen kind;
    struct Placement *place; // either may be NULL
    struct Emission *emit;
    double lifetime;
    const char *section;  // that names it, if not `particles`
    bool has_bare_place;  // the keys of its place are its own
    Named passes_through; // without items
} SetSettings;

// As in "particles.dust" and "particles.dust.place".
Text set_key(const SetSettings *settings, const char *name);
Text set_place_key(const SetSettings *settings, const char *key);
// Whether the case gives it particles, without `initial.from`.
bool set_is_seeded(const SetSettings *settings);

// For a set of tracers: whether they have a `velocity` in the place of the fluid's.
bool tracers_follow_formula(const SetSettings *settings);

// Whether any set is of the kind pbf.
bool particles_are_liquid(const Named *sets);

extern const Option SET_OPTIONS[];

// The columns that a snapshot of the set's kind can hold, besides fields of the fluid; NULL after the last.
const char *particles_column_name(const SetSettings *settings, int index);

// The group that the set's model adds to snapshots; NULL if there is none.
const char *particles_annex_name(const SetSettings *settings);

// What particles need to know of the fluid before there is one.
typedef struct {
    const Layout *layout;
    double density, kinematic_viscosity;
    bool states_density;
    Named fields; // without items
} FluidOutline;

// The parts of a case that particles read. They must outlive them.
typedef struct {
    const Named *sets; // of SetSettings
    const Scene *scene;
    const TimeSettings *time;
    const FluidOutline *fluid; // NULL if the case has none
    bool inherits;             // the case has `initial.from`
} ParticleCase;

typedef struct {
    const char *kind, *integrator;
    double count;       // at the start, roughly
    double most_count;  // with all that is emitted by the end
    double bytes;       // for each particle
    double stable_step; // an estimate of its model's; infinite if it sets no limit
    int fields;         // arrays that it keeps on the fluid's cells
    bool needs_fluid;   // it moves with the fluid's velocity
    bool pushes_fluid;
    const char *pressure_solver; // NULL if it needs none
    Text note;                   // for the summary; may be empty
} SetPlan;

// Local. Checks each set against the rest of the case, and fills in a plan for each.
bool particles_plan(ParticleCase source, SetPlan plans[], Error *error);
// Local. Reads the sets' files through, as seeding would.
bool particles_check_files(ParticleCase source, Error *error);
// Also of sets that were read in part.
void particles_destroy_settings(const Named *sets);

// Collective. Appends their models, at most one for each set: sets that collide with each other share one. `carrier` is
// NULL unless a set needs the fluid. A model is counted, and must be destroyed, even if creating it fails.
bool particles_create(ParticleCase source, Team *team, struct Carrier *carrier, Model models[], int *model_count,
                      Error *error);
