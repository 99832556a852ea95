// Named materials, and how two of them meet. Local.
#pragma once

#include "scene/scene.h"

// How a continuum deforms. The first serves a material that names none.
enum {
    MATERIAL_NEO_HOOKEAN,
    MATERIAL_COROTATED,
    MATERIAL_VON_MISES,
    MATERIAL_DRUCKER_PRAGER,
    MATERIAL_SNOW,
    MATERIAL_LIQUID,
    MATERIAL_MODEL_COUNT,
};

// NaN where the case gives no value: each model asks for what it needs.
typedef struct Material {
    double density, youngs_modulus, poisson_ratio;
    double stiffness; // of a Hooke contact between two bodies of it
    double friction, restitution, rolling_friction;

    int model;
    double yield_stress, hardening;
    double friction_angle, dilatancy_angle, cohesion; // the angles are in degrees
    double critical_compression, critical_stretch;
    double bulk_modulus, kinematic_viscosity;
} Material;

// What replaces the geometric means for two materials; NaN where nothing does.
typedef struct {
    Named materials;
    double friction, restitution, rolling_friction;
} MaterialPair;

extern const Option MATERIAL_OPTIONS[], MATERIAL_PAIR_OPTIONS[];

// Checks the names in pairs and on surfaces.
bool materials_validate(const Scene *scene, Error *error);

// Fails at `key`, with the nearest name, if there is none.
const Material *materials_find(const Scene *scene, const char *name, const char *key, Error *error);

// A liquid without a bulk modulus.
bool materials_is_incompressible(const Material *material);
// Checks that a material, which exists, has what a continuum needs, and that its constants are possible for one.
bool materials_check_continuum(const Scene *scene, const char *name, Error *error);

// What a material meets, and the coefficients between the two: geometric means, unless `material_pairs` or a wall's own
// `friction` says otherwise. Where one lacks a value, the other's stands in for it, and where both do it is NaN.
typedef struct {
    Material other;
    double friction, restitution, rolling_friction;
} Pairing;

Pairing materials_pair(const Scene *scene, const Material *material, const Material *other);
// A surface without a material is made of whatever touches it. A slip face has no friction, and a sticky surface has
// infinite friction. `material` may be NULL, for one that has no values.
Pairing materials_pair_with_surface(const Scene *scene, const Material *material, const Boundary *surface);
// Whether neither the case nor the material's model gives a friction with this surface.
bool materials_lack_friction(const Scene *scene, const Material *material, const Boundary *surface);
// Coulomb's coefficient between a continuum and a surface. It is never NaN: a solid that nothing speaks for gets 0.5.
double materials_continuum_friction(const Scene *scene, const Material *material, const Boundary *surface);
