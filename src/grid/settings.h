// Questions about a fluid's case. Local.
#pragma once

#include "grid/fluid.h"
#include "scene/surfaces.h"

// The fields that every fluid has. Its scalars follow, and then the eddy viscosity and the solids, if it has them.
enum { FIELD_VELOCITY, FIELD_PRESSURE, FIELD_VORTICITY, FIELD_Q_CRITERION, FIELD_FIRST_SCALAR };

#define EDDY_VISCOSITY_NAME "eddy_viscosity"
#define SOLID_NAME "solid"

// The checks that span several keys.
bool fluid_validate(FluidCase source, Error *error);

static inline const ScalarSettings *fluid_scalar(const FluidSettings *settings, int index) {
    return (const ScalarSettings *)settings->scalars.items + index;
}

static inline const Obstacle *fluid_obstacle(FluidCase source, int index) {
    return (const Obstacle *)source.scene->obstacles.items + index;
}

// Neither expression is set where the surface lets none of the scalar through. An inflow brings its initial value.
ScalarCondition fluid_scalar_condition(FluidCase source, int surface, int scalar);

static inline bool face_is(const Domain *domain, int face, BoundaryType type) {
    return domain_has_face(domain, face) && domain->boundaries[face].type == (int)type;
}

static inline bool face_is_open(const Domain *domain, int face) {
    return domain_has_face(domain, face) && boundary_is_open(&domain->boundaries[face]);
}

static inline Expression *condition_given(ScalarCondition condition) {
    return condition.value ? condition.value : condition.flux;
}

bool fluid_is_buoyant(const FluidSettings *settings);
// Zero unless the fluid is buoyant.
void fluid_gravity(FluidCase source, double time, double gravity[3]);

// The faces across `axis` that do not bound the domain. Fields are evaluated only there, and may be singular on a wall.
static inline Box inner_faces(const Lattice *lattice, int axis) {
    Box faces = lattice_box(lattice);
    faces.low[axis] = !lattice->periodic[axis];
    return faces;
}
