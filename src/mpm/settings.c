// The keys of the `mpm` section, and the kind of set that its bodies become.
#include "mpm/mpm.h"
#include "mpm/overlap.h"
#include "particles/seeding/listing.h"
#include "scene/surfaces.h"
#include "solvers/integrator.h"

// Three numbers of blocks must fit in one key of 64 bits.
enum { MOST_CELLS = 4000000 };

const char *mpm_transfer_name(int index) {
    static const char *const names[] = {
        [TRANSFER_APIC] = "apic", [TRANSFER_PIC] = "pic", [TRANSFER_FLIP] = "flip", NULL};
    return names[index];
}

static const char *unless_flip(const void *section, const Option *option) {
    (void)option;
    return ((const MpmSettings *)section)->transfer == TRANSFER_FLIP ? NULL : "applies only with transfer: flip";
}

static const char *unless_it_has_no_file(const void *section, const Option *option) {
    (void)option;
    return ((const MpmBody *)section)->place.file.path ? "give a file or a shape, not both" : NULL;
}

static const char *unless_volumes_follow_from_it(const void *section, const Option *option) {
    (void)option;
    const InputFile *file = &((const MpmBody *)section)->place.file;
    Preview preview = {0};
    if (file->path)
        listing_preview(file, "", 2, &preview, &(Error){0});
    return records_find(&preview.header, "volume") >= 0 ? "the file gives the particles' volumes" : NULL;
}

static const Option BODY_OPTIONS[] = {
    {"material", OPTION_NAME, offsetof(MpmBody, material_name), .required = true, .help = "One from materials."},
    {"file", OPTION_FILE, offsetof(MpmBody, place.file), .is_streamed = true,
     .help = "A CSV file with a row for each particle: x, y, z, and if wanted volume, velocity_x and so on."},
    {"shape", OPTION_INDIRECT, offsetof(MpmBody, place.shape), HOLDS_SHAPES, .conflict = unless_it_has_no_file,
     .help = "The space that the body fills, unless it has a file. Solids and earlier bodies are left out."},
    {"per_axis", OPTION_INTEGER, offsetof(MpmBody, place.per_cell), "2", .range = FROM_TO(1, 16),
     .conflict = unless_volumes_follow_from_it,
     .help = "Particles along each axis of a cell. For a file without volumes, it tells how large they are."},
    {"velocity", OPTION_FORMULAS, offsetof(MpmBody, velocity), "0", .unit = "length/time",
     .help = "At the start, in x, y and z."},
    {"spin", OPTION_FORMULAS, offsetof(MpmBody, spin), .is_axial = true, .unit = "radians/time",
     .help = "At the start, about the body's centre of mass and on top of its velocity. One value in 2D."},
    {0},
};

static bool body_finish(void *section, const char *key, int dim, Error *error) {
    MpmBody *body = section;
    if (body->place.file.path && !placement_finish(&body->place, key, dim, error))
        return false;
    for (int axis = 0; axis < 3; axis++) {
        const Text column = text_format("velocity_%s", axis_name(axis));
        if (body->spin[axis] && expression_variables(body->spin[axis]) & USES_SPACE)
            return error_at_key(error, expression_key(body->spin[axis]),
                                "is that of the whole body, so it cannot use x, y or z; velocity can");
        if (body->place.preview && records_find(&body->place.preview->header, column.text) >= 0 &&
            body->velocity[axis] && !expression_is_zero(body->velocity[axis]))
            return error_at_key(error, expression_key(body->velocity[axis]), "the file gives %s already", column.text);
    }
    return true;
}

// Of the symplectic schemes, the first alone has a single kick that is followed by a whole drift. The first of the
// explicit ones is Euler's.
enum {
    MPM_INTEGRATORS = (INTEGRATORS_SYMPLECTIC & -INTEGRATORS_SYMPLECTIC) |
                      (INTEGRATORS_EXPLICIT & (INTEGRATORS_EXPLICIT - 1)) | INTEGRATORS_IMPLICIT
};

const Option MPM_OPTIONS[] = {
    {"integrator", OPTION_CHOICE, offsetof(MpmSettings, integrator), "symplectic_euler", .choice = integrator_name,
     .only = MPM_INTEGRATORS,
     .why_only = "the grid is made anew in each step, so it keeps no acceleration or error from one to the next, "
                 "and explicit_euler makes elastic waves grow at any step",
     .help = "The scheme in time. implicit_euler serves stiff and slow bodies. An incompressible liquid takes only "
             "symplectic_euler."},
    {"transfer", OPTION_CHOICE, offsetof(MpmSettings, transfer), "apic", .choice = mpm_transfer_name,
     .help = "What particles take from the grid. apic keeps angular momentum and damps little; pic damps strongly; "
             "flip damps least, and is noisy."},
    {"blend", OPTION_NUMBER, offsetof(MpmSettings, blend), "0.95", .range = FROM_TO(0, 1), .conflict = unless_flip,
     .help = "The share of flip; the rest is pic."},
    {"bodies", OPTION_NAMED, offsetof(MpmSettings, bodies), .required = true, .table = BODY_OPTIONS,
     .item_size = sizeof(MpmBody), .finish = body_finish, .help = "Each is a set of particles of one material."},
    {0},
};

static MpmBody *body_at(const MpmSettings *settings, int index) {
    return (MpmBody *)settings->bodies.items + index;
}

// A material that is not there is reported later.
static bool has_material(const MpmSettings *settings, const Scene *scene, bool (*is_such)(const Material *)) {
    for (int i = 0; i < settings->bodies.count; i++) {
        const Material *material = materials_find(scene, body_at(settings, i)->material_name, "", &(Error){0});
        if (!material || is_such(material))
            return true;
    }
    return false;
}

static bool is_liquid(const Material *material) {
    return material->model == MATERIAL_LIQUID;
}

bool mpm_has_liquid(const MpmSettings *settings, const Scene *scene) {
    return has_material(settings, scene, is_liquid);
}

bool mpm_solves_pressure(const MpmSettings *settings, const Scene *scene) {
    return has_material(settings, scene, materials_is_incompressible);
}

static bool is_first_of_its_material(const MpmBody *body) {
    const MpmBody *first = body_at(body->shared, 0);
    while (first->material != body->material)
        first++;
    return first == body;
}

// No key of the filled-in case can stand for this default: a friction on the material would enter geometric means.
static Text describe_assumed_friction(const Scene *scene, const MpmBody *body) {
    Text names = {""};
    double friction = 0;
    for (int surface = 0; surface < scene_surface_count(scene) && is_first_of_its_material(body); surface++)
        if (scene_surface_is_solid(scene, surface) &&
            materials_lack_friction(scene, body->material, scene_surface(scene, surface))) {
            friction = materials_continuum_friction(scene, body->material, scene_surface(scene, surface));
            text_append(&names, "%s%s", names.text[0] ? ", " : "", scene_surface_name(scene, surface));
        }
    return names.text[0] ? text_format("materials.%s.friction is not given, so it is taken as %g on %s",
                                       body->material_name, friction, names.text)
                         : names;
}

static bool plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error) {
    (void)key;
    const MpmBody *body = settings->kind.own;
    const Text friction = describe_assumed_friction(source.scene, body);
    plan->note = overlap_describe(source, settings);
    text_append(&plan->note, "%s%s", plan->note.text[0] && friction.text[0] ? "; " : "", friction.text);
    plan->integrator = integrator_name(body->shared->integrator);
    return (materials_is_incompressible(body->material) ? liquid_plan : solid_plan)(source, settings, plan, error);
}

static bool create(ParticleCase source, int index, Team *team, struct Carrier *carrier, Model *model, Error *error) {
    (void)carrier;
    const MpmBody *body = ((const SetSettings *)source.sets->items)[index].kind.own;
    return (materials_is_incompressible(body->material) ? liquid_create : solid_create)(source, index, team, model,
                                                                                        error);
}

static const ParticleKind BODY_KIND = {
    {MPM_NAME},
    true,
    plan,
    create,
    .given = {"velocity", "volume"},
    .shown = {"displacement", "mass", "volume", "pressure", "stress", "plastic_strain"}};

static bool find_material(MpmSettings *settings, int index, const Scene *scene, Error *error) {
    MpmBody *body = body_at(settings, index);
    const Text key = text_format(MPM_BODIES ".%s.material", settings->bodies.names[index]);
    body->material = materials_find(scene, body->material_name, key.text, error);
    if (!body->material || !materials_check_continuum(scene, body->material_name, error))
        return false;
    if (materials_is_incompressible(body->material) &&
        integrator_at(settings->integrator)->family != INTEGRATORS_SYMPLECTIC)
        return error_at_key(error, MPM_NAME ".integrator",
                            "the incompressible liquid %s takes only symplectic_euler; with a bulk_modulus it takes "
                            "the others too",
                            body->material_name);
    return true;
}

static SetSettings make_set(MpmBody *body, Arena *arena) {
    Placement *place = body->place.shape || body->place.file.path ? arena_allocate(arena, 1, sizeof *place) : NULL;
    if (place)
        *place = body->place;
    body->place = (Placement){.per_cell = body->place.per_cell};
    return (SetSettings){
        {&BODY_KIND.variant, body}, place, .lifetime = NAN, .section = MPM_BODIES, .has_bare_place = true};
}

bool mpm_list_sets(MpmSettings *settings, const Scene *scene, Arena *arena, Named *sets, Error *error) {
    const Named *bodies = &settings->bodies;
    for (int axis = 0; axis < scene->domain.size.dim; axis++)
        if (scene->domain.cells[axis] > MOST_CELLS)
            return error_at_key(error, "domain.cells", "mpm takes at most %d cells along an axis", MOST_CELLS);
    SetSettings *items = arena_allocate(arena, (size_t)bodies->count, sizeof *items);
    *sets = (Named){0, bodies->names, items};
    for (int i = 0; i < bodies->count; i++) {
        body_at(settings, i)->shared = settings;
        items[sets->count++] = make_set(body_at(settings, i), arena);
        if (!find_material(settings, i, scene, error))
            return false;
    }
    return bodies->count || error_at_key(error, MPM_BODIES, "needs at least one body");
}

void mpm_destroy_settings(MpmSettings *settings) {
    for (int i = 0; i < settings->bodies.count; i++)
        seeding_destroy_settings(&(SetSettings){.place = &body_at(settings, i)->place});
}
