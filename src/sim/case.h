// A case file, read, checked and planned for a number of ranks.
#pragma once

#include "core/team.h"
#include "grid/fluid.h"
#include "io/case/document.h"
#include "mpm/mpm.h"
#include "rigid/rigid.h"
#include "sim/initial.h"
#include "sim/inputs.h"
#include "sim/output/output.h"
#include "sim/saving.h"
#include "sim/together.h"
#include "slurry.h"

typedef struct {
    Scene scene;
    InitialSettings initial;
    FluidSettings fluid;
    Named particles; // of SetSettings; once the case is checked, the bodies of `mpm` or `rigid` come before them
    MpmSettings mpm;
    RigidSettings rigid;
    PoissonSettings pressure;
    TimeSettings time;
    OutputSettings output;
    CheckpointSettings checkpoint;
} Settings;

extern const Option CASE_OPTIONS[];

// Its settings point into it, so it must not be moved.
typedef struct {
    const char *path;
    bool is_text; // the caller gave its contents, so no such file need exist
    Arena arena;
    Scope *scope;
    Node *root; // with the defaults filled in
    Inputs inputs;
    Settings settings;
    Together together;
    int ranks;
    FluidPlan fluid_plan; // zeroed if there is no fluid
    FluidOutline fluid_outline;
    SetPlan *set_plans;
} Case;

// Collective: rank 0 reads the file for all. Call case_destroy() whether or not it succeeds.
bool case_load(Case *loaded, Team *team, const slurry_case *source, int ranks, Error *error);
void case_destroy(Case *loaded);
// Local. Makes the plans for its `ranks`, as loading does.
bool case_plan(Case *loaded, Error *error);

// For rank 0, once. Copies the inputs into a run's folder, and returns the filled-in case that names the copies, for
// the caller to free; NULL on failure.
char *case_store(Case *loaded, const char *folder, const char *header, Error *error);

// Collective. The file that the run starts from, as initial_find() gives it; empty if there is none. The plans then
// count the particles that it holds.
bool case_find_initial(Case *loaded, Team *team, Path *file, Buffer *notes, Error *error);

static inline bool case_has_fluid(const Case *loaded) {
    return loaded->settings.fluid.enabled;
}

FluidCase case_fluid(const Case *loaded);
ParticleCase case_particles(const Case *loaded);
Subjects case_subjects(const Case *loaded);
// An estimate for the first step; may be infinite.
double case_stable_step(const Case *loaded);
// With the fixed cost of the program and its libraries.
double case_bytes_per_rank(const Case *loaded);
