// Rigid bodies and their joints. Each entry of `bodies` is a set of particles of one shape, and all sets share one
// model.
#pragma once

#include "core/memory.h"
#include "particles/population.h"
#include "rigid/collide/convex.h"
#include "scene/materials.h"

#define RIGID_NAME "rigid"
#define RIGID_BODIES RIGID_NAME ".bodies"
#define RIGID_CONTACTS "contacts" // their group in snapshots

typedef struct {
    bool enabled;
    int64_t substeps, max_substeps;
    double penetration; // that substeps are added to keep under, as a share of a body's thickness
    Named bodies;       // of RigidBody
    Named joints, chains;
} RigidSettings;

// What a set's SetSettings hold as their kind's own.
typedef struct {
    const RigidSettings *shared;
    Shape *shape;
    Convex convex;
    const char *material_name;
    const Material *material;
    Expression *velocity[3], *spin[3];
    FormulasOrWord rotation;
    SetSettings set; // as the keys give it
    Sizes sizes;     // of the ball that holds it
} RigidBody;

// Local.
extern const Option RIGID_OPTIONS[];
// Checks the section against the scene, and gives each entry of `bodies` as a set, which takes over its `place` and
// `emit`. The case `inherits` if it has `initial.from`.
bool rigid_list_sets(RigidSettings *settings, const Scene *scene, bool inherits, Arena *arena, Named *sets,
                     Error *error);
// Also of settings that were read in part.
void rigid_destroy_settings(RigidSettings *settings);
