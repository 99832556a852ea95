#include "scene/materials.h"

#include "core/text.h"
#include "scene/surfaces.h"

#include <math.h>
#include <string.h>

const Option MATERIAL_OPTIONS[] = {
    {"density", OPTION_NUMBER, offsetof(Material, density), .range = ABOVE(0), .unit = "mass/length^3",
     .help = "Of the solid or liquid itself, without the gaps between particles."},
    {"youngs_modulus", OPTION_NUMBER, offsetof(Material, youngs_modulus), .range = ABOVE(0), .unit = "force/length^2",
     .help = "Sets the stiffness of a Hertz contact."},
    {"poisson_ratio", OPTION_NUMBER, offsetof(Material, poisson_ratio), .range = {EXCLUSIVE, INCLUSIVE, -1, 0.5},
     .help = "Goes with youngs_modulus."},
    {"stiffness", OPTION_NUMBER, offsetof(Material, stiffness), .range = ABOVE(0), .unit = "force/length",
     .help = "Of a Hooke contact between two bodies of it."},
    {"friction", OPTION_NUMBER, offsetof(Material, friction), .range = AT_LEAST(0),
     .help = "Coulomb's coefficient against itself. Two materials meet with the geometric mean."},
    {"restitution", OPTION_NUMBER, offsetof(Material, restitution), .range = FROM_TO(0, 1),
     .help = "The share of the speed of approach that a collision gives back. Two materials meet with the geometric "
             "mean."},
    {"rolling_friction", OPTION_NUMBER, offsetof(Material, rolling_friction), .range = AT_LEAST(0),
     .help = "The torque that resists rolling, over the normal force and the radius. Two materials meet with the "
             "geometric mean."},
    {0},
};

const Option MATERIAL_PAIR_OPTIONS[] = {
    {"materials", OPTION_NAMES, offsetof(MaterialPair, materials), .required = true,
     .help = "The names of the two, in either order."},
    {"friction", OPTION_NUMBER, offsetof(MaterialPair, friction), .range = AT_LEAST(0), .help = "Between the two."},
    {"restitution", OPTION_NUMBER, offsetof(MaterialPair, restitution), .range = FROM_TO(0, 1),
     .help = "Between the two."},
    {"rolling_friction", OPTION_NUMBER, offsetof(MaterialPair, rolling_friction), .range = AT_LEAST(0),
     .help = "Between the two."},
    {0},
};

// NULL if there is none.
static const Material *material_named(const Scene *scene, const char *name) {
    for (int i = 0; i < scene->materials.count; i++)
        if (strcmp(scene->materials.names[i], name) == 0)
            return (const Material *)scene->materials.items + i;
    return NULL;
}

const Material *materials_find(const Scene *scene, const char *name, const char *key, Error *error) {
    const Material *material = material_named(scene, name);
    if (material)
        return material;
    Spelling spelling = {.word = name};
    for (int i = 0; i < scene->materials.count; i++)
        spelling_consider(&spelling, scene->materials.names[i]);
    const Text hint = !spelling.nearest              ? text_format("describe it under materials")
                      : spelling_is_close(&spelling) ? text_format("did you mean '%s'?", spelling.nearest)
                                                     : text_format("the nearest is '%s'", spelling.nearest);
    error_at_key(error, key, "there is no material '%.100s'; %s", name, hint.text);
    return NULL;
}

// The first entry of `material_pairs` for the two; NULL if there is none.
static const MaterialPair *find_pair(const Scene *scene, const Material *one, const Material *other) {
    for (int i = 0; i < scene->material_pairs.count; i++) {
        const MaterialPair *pair = (const MaterialPair *)scene->material_pairs.items + i;
        const Material *first = material_named(scene, pair->materials.names[0]);
        const Material *second = material_named(scene, pair->materials.names[1]);
        if ((first == one && second == other) || (first == other && second == one))
            return pair;
    }
    return NULL;
}

static bool validate_pair(const Scene *scene, int index, Error *error) {
    const MaterialPair *pairs = scene->material_pairs.items, *pair = &pairs[index];
    const Text key = text_format("material_pairs[%d]", index), names_key = text_format("%s.materials", key.text);
    if (pair->materials.count != 2)
        return error_at_key(error, names_key.text, "expected two names, found %d", pair->materials.count);
    const Material *one = materials_find(scene, pair->materials.names[0], names_key.text, error);
    const Material *other = materials_find(scene, pair->materials.names[1], names_key.text, error);
    if (!one || !other)
        return false;
    const MaterialPair *first = find_pair(scene, one, other);
    if (first != pair)
        return error_at_key(error, names_key.text, "material_pairs[%d] already joins these two", (int)(first - pairs));
    return !isnan(pair->friction) || !isnan(pair->restitution) || !isnan(pair->rolling_friction) ||
           error_at_key(error, key.text, "needs friction, restitution or rolling_friction");
}

bool materials_validate(const Scene *scene, Error *error) {
    for (int surface = 0; surface < scene_surface_count(scene); surface++) {
        const char *material = scene_surface(scene, surface)->material;
        const Text key = text_format("%s.%s.material", surface < FACE_COUNT ? "domain.boundaries" : "obstacles",
                                     scene_surface_name(scene, surface));
        if (material && !materials_find(scene, material, key.text, error))
            return false;
    }
    for (int i = 0; i < scene->material_pairs.count; i++)
        if (!validate_pair(scene, i, error))
            return false;
    return true;
}

static double given_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

static double geometric_mean(double one, double other) {
    return one == other ? one : sqrt(one * other);
}

Pairing materials_pair(const Scene *scene, const Material *material, const Material *other) {
    const Material filled = {
        .density = given_or(other->density, material->density),
        .youngs_modulus = given_or(other->youngs_modulus, material->youngs_modulus),
        .poisson_ratio = given_or(other->poisson_ratio, material->poisson_ratio),
        .stiffness = given_or(other->stiffness, material->stiffness),
        .friction = given_or(other->friction, material->friction),
        .restitution = given_or(other->restitution, material->restitution),
        .rolling_friction = given_or(other->rolling_friction, material->rolling_friction),
    };
    const MaterialPair *found = find_pair(scene, material, other);
    const MaterialPair pair = found ? *found : (MaterialPair){{0}, NAN, NAN, NAN};
    return (Pairing){
        filled,
        given_or(pair.friction, geometric_mean(given_or(material->friction, filled.friction), filled.friction)),
        given_or(pair.restitution,
                 geometric_mean(given_or(material->restitution, filled.restitution), filled.restitution)),
        given_or(pair.rolling_friction, geometric_mean(given_or(material->rolling_friction, filled.rolling_friction),
                                                       filled.rolling_friction)),
    };
}

Pairing materials_pair_with_surface(const Scene *scene, const Material *material, const Boundary *surface) {
    static const Material unknown = {NAN, NAN, NAN, NAN, NAN, NAN, NAN};
    material = material ? material : &unknown;
    Pairing pairing =
        materials_pair(scene, material, surface->material ? material_named(scene, surface->material) : material);
    if (surface->type == BOUNDARY_SLIP)
        pairing.friction = pairing.rolling_friction = 0;
    else
        pairing.friction = surface->type == BOUNDARY_STICKY ? INFINITY : given_or(surface->friction, pairing.friction);
    return pairing;
}
