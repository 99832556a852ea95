// Named materials, and how two of them meet. Local.
#pragma once

#include "scene/scene.h"

// NaN where the case gives no value: each model asks for what it needs.
typedef struct Material {
    double density, youngs_modulus, poisson_ratio;
    double stiffness; // of a Hooke contact between two bodies of it
    double friction, restitution, rolling_friction;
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
