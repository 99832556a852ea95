#include "scene/materials.h"

#include "core/text.h"
#include "scene/surfaces.h"

#include <math.h>
#include <string.h>

static const double SOLID_FRICTION = 0.5;

static const char *model_name(int index) {
    static const char *const names[MATERIAL_MODEL_COUNT + 1] = {
        [MATERIAL_NEO_HOOKEAN] = "neo_hookean",
        [MATERIAL_COROTATED] = "corotated",
        [MATERIAL_VON_MISES] = "von_mises",
        [MATERIAL_DRUCKER_PRAGER] = "drucker_prager",
        [MATERIAL_SNOW] = "snow",
        [MATERIAL_LIQUID] = "liquid",
    };
    return names[index];
}

static int model_of(const void *section) {
    return ((const Material *)section)->model;
}

static const char *unless_solid(const void *section, const Option *option) {
    (void)option;
    return model_of(section) != MATERIAL_LIQUID ? NULL : "is for solids; a liquid may have a bulk_modulus";
}

static const char *unless_von_mises(const void *section, const Option *option) {
    (void)option;
    return model_of(section) == MATERIAL_VON_MISES ? NULL : "is only for the model von_mises";
}

static const char *unless_it_hardens(const void *section, const Option *option) {
    (void)option;
    const int model = model_of(section);
    return model == MATERIAL_VON_MISES || model == MATERIAL_SNOW ? NULL : "is only for the models von_mises and snow";
}

static const char *unless_soil(const void *section, const Option *option) {
    (void)option;
    return model_of(section) == MATERIAL_DRUCKER_PRAGER ? NULL : "is only for the model drucker_prager";
}

static const char *unless_snow(const void *section, const Option *option) {
    (void)option;
    return model_of(section) == MATERIAL_SNOW ? NULL : "is only for the model snow";
}

static const char *unless_liquid(const void *section, const Option *option) {
    (void)option;
    return model_of(section) == MATERIAL_LIQUID ? NULL : "is only for the model liquid";
}

static const char *usual_hardening(const void *section) {
    return model_of(section) == MATERIAL_SNOW ? "10" : "0";
}

const Option MATERIAL_OPTIONS[] = {
    {"model", OPTION_CHOICE, offsetof(Material, model), .choice = model_name,
     .help = "How an MPM body of it deforms. Without one it is elastic, as neo_hookean."},
    {"density", OPTION_NUMBER, offsetof(Material, density), .range = ABOVE(0), .unit = "mass/length^3",
     .help = "Of the solid or liquid itself, without the gaps between particles."},
    {"youngs_modulus", OPTION_NUMBER, offsetof(Material, youngs_modulus), .range = ABOVE(0), .unit = "force/length^2",
     .conflict = unless_solid, .help = "Sets the stiffness of an MPM solid, and of a Hertz contact."},
    {"poisson_ratio", OPTION_NUMBER, offsetof(Material, poisson_ratio), .range = {EXCLUSIVE, INCLUSIVE, -1, 0.5},
     .conflict = unless_solid, .help = "Goes with youngs_modulus. An MPM solid needs less than 0.5."},
    {"stiffness", OPTION_NUMBER, offsetof(Material, stiffness), .range = ABOVE(0), .unit = "force/length",
     .help = "Of a Hooke contact between two bodies of it."},
    {"friction", OPTION_NUMBER, offsetof(Material, friction), .range = AT_LEAST(0),
     .help =
         "Coulomb's coefficient against itself. Two materials meet with the geometric mean. Without it, soil has the "
         "tangent of its friction_angle and a liquid has 0; other MPM solids meet a wall that gives none with 0.5."},
    {"restitution", OPTION_NUMBER, offsetof(Material, restitution), .range = FROM_TO(0, 1),
     .help = "The share of the speed of approach that a collision gives back. Two materials meet with the geometric "
             "mean."},
    {"rolling_friction", OPTION_NUMBER, offsetof(Material, rolling_friction), .range = AT_LEAST(0),
     .help = "The torque that resists rolling, over the normal force and the radius. Two materials meet with the "
             "geometric mean."},
    {"yield_stress", OPTION_NUMBER, offsetof(Material, yield_stress), .required = true, .range = ABOVE(0),
     .unit = "force/length^2", .conflict = unless_von_mises,
     .help = "For von_mises: the stress at which a bar starts to flow."},
    {"hardening", OPTION_NUMBER, offsetof(Material, hardening), .fallback_for = usual_hardening, .range = AT_LEAST(0),
     .conflict = unless_it_hardens,
     .help = "For von_mises: the rise of the yield stress per plastic strain, 0 by default. For snow: the exponent by "
             "which packing stiffens it, 10 by default."},
    {"friction_angle", OPTION_NUMBER, offsetof(Material, friction_angle), .required = true,
     .range = {INCLUSIVE, EXCLUSIVE, 0, 90}, .unit = "degrees", .conflict = unless_soil,
     .help = "For drucker_prager: Mohr and Coulomb's angle of internal friction."},
    {"cohesion", OPTION_NUMBER, offsetof(Material, cohesion), "0", .range = AT_LEAST(0), .unit = "force/length^2",
     .conflict = unless_soil, .help = "For drucker_prager: the strength in shear without pressure."},
    {"dilatancy_angle", OPTION_NUMBER, offsetof(Material, dilatancy_angle), "0", .range = {INCLUSIVE, EXCLUSIVE, 0, 90},
     .unit = "degrees", .conflict = unless_soil,
     .help =
         "For drucker_prager: how fast it swells as it shears; at most the friction_angle. At 0 it keeps its volume."},
    {"critical_compression", OPTION_NUMBER, offsetof(Material, critical_compression), "0.025", .range = BETWEEN(0, 1),
     .conflict = unless_snow, .help = "For snow: the share by which it can shorten before it packs."},
    {"critical_stretch", OPTION_NUMBER, offsetof(Material, critical_stretch), "0.0075", .range = AT_LEAST(0),
     .conflict = unless_snow, .help = "For snow: the share by which it can lengthen before it tears."},
    {"bulk_modulus", OPTION_NUMBER, offsetof(Material, bulk_modulus), .range = ABOVE(0), .unit = "force/length^2",
     .conflict = unless_liquid,
     .help = "For a liquid: makes it weakly compressible, so that it can share a run with solids. Without it, it is "
             "incompressible."},
    {"kinematic_viscosity", OPTION_NUMBER, offsetof(Material, kinematic_viscosity), "0", .range = AT_LEAST(0),
     .unit = "length^2/time", .conflict = unless_liquid,
     .help = "For a liquid: the dynamic viscosity over the density."},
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
    const int index = named_find(&scene->materials, name);
    return index < 0 ? NULL : (const Material *)scene->materials.items + index;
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

static bool validate_dilatancy(const Scene *scene, int index, Error *error) {
    const Material *material = (const Material *)scene->materials.items + index;
    return !(material->dilatancy_angle > material->friction_angle) ||
           error_at_key(error, text_format("materials.%s.dilatancy_angle", scene->materials.names[index]).text,
                        "must be at most the friction_angle, %g, or shear would make energy", material->friction_angle);
}

bool materials_validate(const Scene *scene, Error *error) {
    for (int i = 0; i < scene->materials.count; i++)
        if (!validate_dilatancy(scene, i, error))
            return false;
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

bool materials_is_incompressible(const Material *material) {
    return material->model == MATERIAL_LIQUID && isnan(material->bulk_modulus);
}

bool materials_check_continuum(const Scene *scene, const char *name, Error *error) {
    const Material *material = material_named(scene, name);
    const bool is_solid = material->model != MATERIAL_LIQUID;
    const char *missing = isnan(material->density)                      ? "density"
                          : is_solid && isnan(material->youngs_modulus) ? "youngs_modulus"
                          : is_solid && isnan(material->poisson_ratio)  ? "poisson_ratio"
                                                                        : NULL;
    if (missing)
        return error_at_key(error, text_format("materials.%s.%s", name, missing).text,
                            "this key is missing; an MPM body needs it%s",
                            missing[0] == 'y' && material->model == MATERIAL_NEO_HOOKEAN ? ", or `model: liquid`" : "");
    return !is_solid || material->poisson_ratio < 0.5 ||
           error_at_key(error, text_format("materials.%s.poisson_ratio", name).text,
                        "must be below 0.5 for an MPM body, or sound would cross it in no time");
}

static double given_or(double value, double otherwise) {
    return isnan(value) ? otherwise : value;
}

static double geometric_mean(double one, double other) {
    return one == other ? one : sqrt(one * other);
}

// NaN if neither the case nor the model gives one.
static double own_friction(const Material *material) {
    return given_or(material->friction, material->model == MATERIAL_LIQUID ? 0
                                        : material->model == MATERIAL_DRUCKER_PRAGER
                                            ? tan(material->friction_angle * M_PI / 180)
                                            : NAN);
}

Pairing materials_pair(const Scene *scene, const Material *material, const Material *other) {
    const Material filled = {
        .density = given_or(other->density, material->density),
        .youngs_modulus = given_or(other->youngs_modulus, material->youngs_modulus),
        .poisson_ratio = given_or(other->poisson_ratio, material->poisson_ratio),
        .stiffness = given_or(other->stiffness, material->stiffness),
        .friction = given_or(own_friction(other), own_friction(material)),
        .restitution = given_or(other->restitution, material->restitution),
        .rolling_friction = given_or(other->rolling_friction, material->rolling_friction),
    };
    const MaterialPair *found = find_pair(scene, material, other);
    const MaterialPair pair = found ? *found : (MaterialPair){{0}, NAN, NAN, NAN};
    return (Pairing){
        filled,
        given_or(pair.friction, geometric_mean(given_or(own_friction(material), filled.friction), filled.friction)),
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

bool materials_lack_friction(const Scene *scene, const Material *material, const Boundary *surface) {
    return isnan(materials_pair_with_surface(scene, material, surface).friction);
}

double materials_continuum_friction(const Scene *scene, const Material *material, const Boundary *surface) {
    return given_or(materials_pair_with_surface(scene, material, surface).friction, SOLID_FRICTION);
}
