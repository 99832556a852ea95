// The keys of the `rigid` section, and the kind of set that its bodies become.
#include "particles/drives.h"
#include "particles/seeding/region.h"
#include "rigid/joints/joints.h"
#include "rigid/world.h"

// As measured in a pile, with three contacts of four points for each body and the solver's copies of them.
static const double BYTES_PER_BODY = 700 * sizeof(real) + 1000;
// In outer diameters. Within a shorter one a body could meet two images of another.
static const double LEAST_PERIOD = 2.5;

static const Option BODY_OPTIONS[] = {
    {"shape", OPTION_INDIRECT, offsetof(RigidBody, shape), HOLDS_BODY_SHAPE, .required = true,
     .help = "A box, sphere, capsule, cylinder or cone, or a mesh, which stands for its convex hull."},
    {"material", OPTION_NAME, offsetof(RigidBody, material_name), .required = true,
     .help = "One with a density and a friction."},
    {"place", OPTION_INDIRECT, offsetof(RigidBody, set.place), HOLDS_PLACEMENT,
     .help = "The centres of mass at the start. Without this and emit there is one body, where its shape is."},
    {"emit", OPTION_INDIRECT, offsetof(RigidBody, set.emit), HOLDS_EMISSION,
     .help = "The bodies that are added over time."},
    {"lifetime", OPTION_NUMBER, offsetof(RigidBody, set.lifetime), .range = ABOVE(0), .unit = "time",
     .help = "Bodies are removed at this age, and counted."},
    {"rotation", OPTION_FORMULAS, offsetof(RigidBody, rotation), .is_axial = true, .word = "random", .unit = "degrees",
     .help = "At birth, in x, y, z and t: turns about the x, y and z axes through the centre of mass, in that order. "
             "One value in 2D."},
    {"velocity", OPTION_FORMULAS, offsetof(RigidBody, velocity), "0", .unit = "length/time",
     .help = "Of the centre of mass at birth, in x, y, z and t."},
    {"spin", OPTION_FORMULAS, offsetof(RigidBody, spin), .is_axial = true, .unit = "radians/time",
     .help = "At birth, in x, y, z and t, about the axes of the case. One value in 2D."},
    {0},
};

static bool body_finish(void *section, const char *key, int dim, Error *error) {
    RigidBody *body = section;
    if (!convex_create(&body->convex, body->shape, text_format("%s.shape", key).text, dim, error))
        return false;
    body->sizes = sizes_all_alike(2 * body->convex.outer_radius);
    return true;
}

const Option RIGID_OPTIONS[] = {
    {"substeps", OPTION_INTEGER, offsetof(RigidSettings, substeps), "4", .range = FROM_TO(1, 1e6),
     .help = "The fewest in a step. More make contacts and joints stiffer."},
    {"max_substeps", OPTION_INTEGER, offsetof(RigidSettings, max_substeps), "256", .range = FROM_TO(1, 1e6),
     .help = "The most that heavy loads may raise them to."},
    {"penetration", OPTION_NUMBER, offsetof(RigidSettings, penetration), "0.002", .range = BETWEEN(0, 1),
     .help = "Substeps are added until no load presses a contact or joint in by more than this share of the thinner "
             "body's thickness."},
    {"bodies", OPTION_NAMED, offsetof(RigidSettings, bodies), .required = true, .table = BODY_OPTIONS,
     .item_size = sizeof(RigidBody), .finish = body_finish,
     .help = "Each is a set of bodies of one shape and material."},
    JOINTS_OPTION,
    CHAINS_OPTION,
    {0},
};

static RigidBody *body_at(const RigidSettings *settings, int index) {
    return (RigidBody *)settings->bodies.items + index;
}

// A mesh's own place is seldom chosen.
static Text describe_unused(const SetSettings *settings, const char *key) {
    const RigidBody *body = settings->kind.own;
    Text note = {""};
    if (!settings->has_bare_place && (settings->place || settings->emit) &&
        strcmp(body->shape->chosen->key, "mesh") != 0 && vector_length(body->shape->centre) > 0)
        note = text_format("%s.shape gives only the form, as its centres of mass are placed or emitted", key);
    if (body->material->rolling_friction > 0)
        text_append(&note, "%smaterials.%s.rolling_friction acts on grains, and not on %s", note.text[0] ? "; " : "",
                    body->material_name, key);
    return note;
}

static bool plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error) {
    const RigidBody *body = settings->kind.own;
    const Domain *domain = &source.scene->domain;
    const double diameter = sizes_largest(&body->sizes);
    plan->bytes = BYTES_PER_BODY;
    plan->stable_step = stepper_resting_step(&body->convex, drives_first_gravity(source.scene));
    plan->note = describe_unused(settings, key);
    for (int axis = 0; axis < domain->size.dim; axis++)
        if (domain->periodic & 1U << axis && domain->size.length[axis] < LEAST_PERIOD * diameter * (1 - 1e-6))
            return error_at_key(error, "domain.size",
                                "is %g along the periodic axis %s, but %s is up to %g across and needs at least %g",
                                domain->size.length[axis], axis_name(axis), key, diameter, LEAST_PERIOD * diameter);
    return true;
}

static const ParticleKind BODY_KIND = {{RIGID_NAME},
                                       true,
                                       plan,
                                       world_create,
                                       .given = {"orientation", "velocity", "spin"},
                                       .shown = {"orientation", "spin", LIKENESS_NAME},
                                       .annex = RIGID_CONTACTS};

static bool find_material(RigidBody *body, const char *key, const Scene *scene, Error *error) {
    body->material = materials_find(scene, body->material_name, text_format("%s.material", key).text, error);
    if (!body->material)
        return false;
    if (isnan(body->material->density) || isnan(body->material->friction))
        return error_at_key(
            error,
            text_format("materials.%s.%s", body->material_name, isnan(body->material->density) ? "density" : "friction")
                .text,
            "this key is missing; the rigid body %s needs it", key + sizeof RIGID_BODIES);
    const double mass = body_mass(body), inertia = mass * body->convex.moments.at[1];
    return (isnormal((real)mass) && isnormal((real)(1 / mass)) && isnormal((real)inertia) &&
            isnormal((real)(1 / inertia))) ||
           error_at_key(error, key,
                        "has a mass of %g and a moment of inertia of %g, which " REAL_NAME
                        " precision cannot work with; choose other units",
                        mass, inertia);
}

// A set that `initial.from` may fill needs no room for this one.
static bool place_alone(SetSettings *set, const char *key, const Scene *scene, bool inherits, Arena *arena,
                        Error *error) {
    const Vector centre = ((const RigidBody *)set->kind.own)->convex.centre;
    Region region = region_create(scene, NULL, false);
    Text reason;
    const bool is_refused = region_refuses(&region, centre, false, &reason);
    region_destroy(&region);
    if (is_refused)
        return inherits || error_at_key(error, text_format("%s.shape", key).text,
                                        "without `place` the body is where its shape is, but %s", reason.text);
    set->place = arena_allocate(arena, 1, sizeof *set->place);
    set->place->points = (Points){1, memcpy(arena_allocate(arena, 1, sizeof centre), centre.at, sizeof centre)};
    set->has_bare_place = true;
    return true;
}

static SetSettings make_set(RigidBody *body) {
    const SetSettings set = {
        {&BODY_KIND.variant, body}, body->set.place, body->set.emit, body->set.lifetime, RIGID_BODIES};
    body->set = (SetSettings){0};
    return set;
}

bool rigid_list_sets(RigidSettings *settings, const Scene *scene, bool inherits, Arena *arena, Named *sets,
                     Error *error) {
    const Named *bodies = &settings->bodies;
    if (settings->max_substeps < settings->substeps)
        return error_at_key(error, RIGID_NAME ".max_substeps", "must be at least substeps, which is %lld, but is %lld",
                            (long long)settings->substeps, (long long)settings->max_substeps);
    SetSettings *items = arena_allocate(arena, (size_t)bodies->count, sizeof *items);
    *sets = (Named){0, bodies->names, items};
    for (int i = 0; i < bodies->count; i++) {
        RigidBody *body = body_at(settings, i);
        body->shared = settings;
        items[sets->count++] = make_set(body);
        const Text key = set_key(&items[i], bodies->names[i]);
        if (!find_material(body, key.text, scene, error) ||
            (!items[i].place && !items[i].emit && !place_alone(&items[i], key.text, scene, inherits, arena, error)))
            return false;
    }
    return bodies->count ? joints_check(settings, sets, error)
                         : error_at_key(error, RIGID_BODIES, "needs at least one body");
}

void rigid_destroy_settings(RigidSettings *settings) {
    for (int i = 0; i < settings->bodies.count; i++) {
        RigidBody *body = body_at(settings, i);
        seeding_destroy_settings(&body->set);
        convex_destroy(&body->convex);
        shape_destroy(body->shape);
    }
}
