// The material point method: particles carry the state, and a grid solves the motion. Each body is a set of particles,
// and all bodies share one model.
#pragma once

#include "core/memory.h"
#include "core/simd.h"
#include "particles/drives.h"
#include "particles/population.h"
#include "scene/materials.h"
#include "solvers/poisson/poisson.h"

#define MPM_NAME "mpm"
#define MPM_BODIES MPM_NAME ".bodies"

enum { TRANSFER_APIC, TRANSFER_PIC, TRANSFER_FLIP };

typedef struct {
    bool enabled;
    int integrator, transfer;
    double blend; // the share of FLIP, against PIC
    Named bodies; // of MpmBody
    const PoissonSettings *pressure;
} MpmSettings;

// What a body's SetSettings hold as their kind's own.
typedef struct {
    const MpmSettings *shared;
    const Material *material;
    const char *material_name;
    Placement place;
    Expression *velocity[3], *spin[3];
} MpmBody;

// settings.c. Local.
extern const Option MPM_OPTIONS[];
const char *mpm_transfer_name(int index);
// Whether a body is of a liquid, and of an incompressible one. They may be asked as soon as the section has been read.
bool mpm_has_liquid(const MpmSettings *settings, const Scene *scene);
bool mpm_solves_pressure(const MpmSettings *settings, const Scene *scene);
// Checks the section against the scene, and gives each body as a set. The sets take over the bodies' shapes and files.
bool mpm_list_sets(MpmSettings *settings, const Scene *scene, Arena *arena, Named *sets, Error *error);
// Also of settings that were read in part.
void mpm_destroy_settings(MpmSettings *settings);

static inline const MpmBody *body_of(const Set *set) {
    return set->settings->kind.own;
}

// The order of a symmetric tensor's components, in columns and in files.
enum { XX, XY, XZ, YY, YZ, ZZ, TENSOR };

static inline int tensor_index(int row, int column) {
    const int low = row < column ? row : column;
    return row + column + (low > 0);
}

// There are two models: solid/ for all that is compressible, and liquid/ for what is not. Both start with this.
typedef struct {
    Population population;
    const MpmSettings *settings;
    int dim;
    double spacing[3]; // of the cells; 1 along z in 2D
    double narrowest;  // of those, but for that 1
    Drives drives;
    // Each has arrays of its own.
    Column *position, *velocity, *displacement;
    Column *affine[3]; // for each component of the velocity, its gradient
    Column *mass, *volume, *pressure;
    Column *set;
    struct Ledger *ledger;
} Continuum;

// One register of a column's component.
KERNEL Wide *lanes_at(const Column *column, int component, int64_t row) {
    return (Wide *)((real *)column->strips[component]->rows + row);
}

static inline double continuum_cell_volume(const Continuum *continuum) {
    return continuum->spacing[0] * continuum->spacing[1] * continuum->spacing[2];
}

// continuum.c. Local.
double continuum_narrowest_cell(const Domain *domain);
// Local. A model adds its own columns between these two.
void continuum_create(Continuum *continuum, ParticleCase source, int index, Team *team);
Model continuum_declare(Continuum *continuum, const ModelOperations *operations);
void continuum_destroy(Continuum *continuum);
// Collective. A model's `seed`: it fills in all the columns above, and leaves the others zero.
bool continuum_seed(void *self, Error *error);
// Collective. The monitors that both models have. `elastic_energies` are this rank's, by set, and may be NULL.
bool continuum_measure(Continuum *continuum, const double elastic_energies[], Error *error);

// Each model's part of a ParticleKind.
bool solid_plan(ParticleCase source, const SetSettings *settings, SetPlan *plan, Error *error);
bool solid_create(ParticleCase source, int index, Team *team, Model *model, Error *error);
bool liquid_plan(ParticleCase source, const SetSettings *settings, SetPlan *plan, Error *error);
bool liquid_create(ParticleCase source, int index, Team *team, Model *model, Error *error);
