// The keys of springs, and their checks.
#include "particles/springs/cutting.h"
#include "particles/springs/pins.h"
#include "scene/movement.h"
#include "scene/space.h"

// With six springs, their strands and the working memory of a step.
static const double BYTES_PER_NODE = 300 + 150 * sizeof(real);
// Of the round-off of a coordinate, and of the longest spring.
static const double SHORTEST_IN_ULPS = 32, SHORTEST_SHARE = 1e-6;

static const Option STIFFNESS_OPTIONS[] = {
    {"stretch", OPTION_NUMBER, TIE_STRETCH * sizeof(double), .required = true, .range = ABOVE(0),
     .unit = "force/length", .help = "Of the spring on each edge."},
    {"shear", OPTION_NUMBER, TIE_SHEAR * sizeof(double), .range = AT_LEAST(0), .unit = "force/length",
     .help = "Of those on both diagonals of each cell of a sheet, or quad of a mesh; none if absent."},
    {"bend", OPTION_NUMBER, TIE_BEND * sizeof(double), .range = AT_LEAST(0), .unit = "force/length",
     .help = "Of those that pass over a node, or over an edge of a mesh; none if absent."},
    {0},
};

static unsigned family_of(const void *section) {
    return integrator_at(((const ClothSettings *)section)->scheme.integrator)->family;
}

static const char *unless_xpbd(const void *section, const Option *option) {
    (void)option;
    return family_of(section) == INTEGRATORS_POSITIONAL ? NULL : "this is for `integrator: xpbd`";
}

static const char *unless_iterative(const void *section, const Option *option) {
    (void)option;
    return family_of(section) & (INTEGRATORS_POSITIONAL | INTEGRATORS_IMPLICIT)
               ? NULL
               : "this is for the integrators xpbd and implicit_euler";
}

static const char *default_tolerance(const void *section) {
    return family_of(section) == INTEGRATORS_POSITIONAL ? "5e-5"
           : family_of(section) == INTEGRATORS_IMPLICIT ? "0.1"
                                                        : NULL;
}

static const char *unless_first_pattern(const void *section, const Option *option) {
    (void)option;
    const ClothSettings *own = section;
    return own->sheet || own->rope ? "a set is one sheet, rope or mesh; give each a set of its own" : NULL;
}

static const char *unless_pinned(const void *section, const Option *option) {
    (void)option;
    return ((const ClothSettings *)section)->pinned.shape ? NULL : "this moves the nodes of `pinned`, which is missing";
}

static const Option CLOTH_OPTIONS[] = {
    {"material", OPTION_NAME, offsetof(ClothSettings, material), .required = true,
     .help = "One with a density and a friction."},
    {"sheet", OPTION_INDIRECT, offsetof(ClothSettings, sheet), .table = SHEET_PATTERN_OPTIONS,
     .item_size = sizeof(SheetPattern), .help = "A parallelogram of nodes."},
    {"rope", OPTION_INDIRECT, offsetof(ClothSettings, rope), .table = ROPE_PATTERN_OPTIONS,
     .item_size = sizeof(RopePattern), .conflict = unless_first_pattern, .help = "A line of nodes."},
    {"mesh", OPTION_INDIRECT, offsetof(ClothSettings, mesh), .table = MESH_PATTERN_OPTIONS,
     .item_size = sizeof(MeshPattern), .conflict = unless_first_pattern,
     .help = "A surface from a file, open or closed, with a node at each vertex."},
    {"stiffness", OPTION_SECTION, offsetof(ClothSettings, stiffness), .table = STIFFNESS_OPTIONS,
     .shorthand = "stretch", .help = "The force of each spring, over the change of its length."},
    {"damping", OPTION_NUMBER, offsetof(ClothSettings, damping), "0", .range = AT_LEAST(0), .unit = "force/speed",
     .help = "The force of each spring, over the speed at which its ends part."},
    {"velocity", OPTION_FORMULAS, offsetof(ClothSettings, velocity), "0", .unit = "length/time",
     .help = "At the start, in x, y and z."},
    {"pinned", OPTION_INDIRECT, offsetof(ClothSettings, pinned.shape), HOLDS_SHAPES,
     .help = "The nodes that the case puts inside this shape are held."},
    {"pin_motion", OPTION_INDIRECT, offsetof(ClothSettings, pinned.motion), HOLDS_MOVEMENT, .conflict = unless_pinned,
     .help = "How those nodes move, as an obstacle does."},
    {"pins", OPTION_NAMED, offsetof(ClothSettings, pins), .table = PIN_OPTIONS, .item_size = sizeof(Obstacle),
     .finish = obstacle_finish, .help = "Further groups of held nodes, each with its own motion."},
    AIR_OPTIONS(offsetof(ClothSettings, air)),
    {"self_collision", OPTION_BOOLEAN, offsetof(ClothSettings, collides_with_itself), "true",
     .help = "Nodes meet those of their own set and of the others. The same for all sets."},
    {"integrator", OPTION_CHOICE, offsetof(ClothSettings, scheme.integrator), "symplectic_euler",
     .choice = integrator_name,
     .only = INTEGRATORS_EXPLICIT | INTEGRATORS_SYMPLECTIC | INTEGRATORS_IMPLICIT | INTEGRATORS_POSITIONAL,
     .why_only = "springs choose their substeps themselves",
     .help = "The scheme in time. It and the next four are the same for all sets."},
    {"substeps", OPTION_INTEGER, offsetof(ClothSettings, scheme.substeps), "1", .range = FROM_TO(1, 1e6),
     .conflict = unless_xpbd, .help = "The fewest that xpbd takes in a step."},
    {"max_substeps", OPTION_INTEGER, offsetof(ClothSettings, scheme.max_substeps), "1000", .range = FROM_TO(1, 1e6),
     .conflict = unless_xpbd, .help = "The most that it takes to hold the tolerance."},
    {"iterations", OPTION_INTEGER, offsetof(ClothSettings, scheme.iterations), "1", .range = FROM_TO(1, 1e6),
     .conflict = unless_xpbd, .help = "Its sweeps over the springs in each substep."},
    {"tolerance", OPTION_NUMBER, offsetof(ClothSettings, scheme.tolerance), .range = BETWEEN(0, 1),
     .conflict = unless_iterative, .fallback_for = default_tolerance,
     .help = "What may be left unsolved: by xpbd an rms strain, 5e-5 if absent; by implicit_euler a share of the "
             "step's change of the velocities, 0.1 if absent."},
    {0},
};

static bool finish(void *section, const char *key, int dim, Error *error) {
    ClothSettings *own = section;
    Pattern *pattern = own->pattern = own->sheet ? own->sheet : own->rope ? own->rope : own->mesh;
    if (!pattern)
        return error_at_key(error, key, "has no nodes; give it a sheet, a rope or a mesh");
    pattern->kind = own->sheet ? &SHEET_PATTERN : own->rope ? &ROPE_PATTERN : &MESH_PATTERN;
    pattern->has_shear = !isnan(own->stiffness[TIE_SHEAR]);
    if (isnan(own->scheme.tolerance))
        own->scheme.tolerance = 0;
    if (own->scheme.max_substeps < own->scheme.substeps)
        return error_at_key(error, text_format("%s.max_substeps", key).text, "must be at least substeps, which is %lld",
                            (long long)own->scheme.substeps);
    return obstacle_finish(&own->pinned, key, dim, error) && pattern->kind->prepare(pattern, key, dim, error);
}

static void destroy_settings(void *section) {
    ClothSettings *own = section;
    if (own->pattern && own->pattern->kind->destroy)
        own->pattern->kind->destroy(own->pattern);
    pins_destroy_settings(own);
}

static bool check_own(const Scene *scene, const SetSettings *settings, const char *key, Error *error) {
    const ClothSettings *own = cloth_settings(settings);
    if (settings->place || settings->emit)
        return error_at_key(error, text_format("%s.%s", key, settings->place ? "place" : "emit").text,
                            "the nodes of springs are those of their %s", own->pattern->kind->name);
    if (!isnan(settings->lifetime))
        return error_at_key(error, text_format("%s.lifetime", key).text, "the nodes of springs do not expire");
    const Material *material = materials_find(scene, own->material, text_format("%s.material", key).text, error);
    if (!material)
        return false;
    const char *missing = isnan(material->density) ? "density" : isnan(material->friction) ? "friction" : NULL;
    return !missing || error_at_key(error, text_format("materials.%s.%s", own->material, missing).text,
                                    "this key is missing; springs need it");
}

static const char *first_difference(const ClothSettings *a, const ClothSettings *b) {
    return a->scheme.integrator != b->scheme.integrator         ? "integrator"
           : a->scheme.substeps != b->scheme.substeps           ? "substeps"
           : a->scheme.max_substeps != b->scheme.max_substeps   ? "max_substeps"
           : a->scheme.iterations != b->scheme.iterations       ? "iterations"
           : a->scheme.tolerance != b->scheme.tolerance         ? "tolerance"
           : a->collides_with_itself != b->collides_with_itself ? "self_collision"
                                                                : NULL;
}

static bool check_company(ParticleCase source, const ClothSettings *own, Error *error) {
    for (int i = 0; i < source.sets->count; i++) {
        const SetSettings *other = (const SetSettings *)source.sets->items + i;
        const ParticleKind *kind = (const ParticleKind *)other->kind.variant;
        const Text key = set_key(other, source.sets->names[i]);
        const char *differs = kind == &SPRINGS_KIND ? first_difference(own, cloth_settings(other)) : NULL;
        if (differs)
            return error_at_key(error, text_format("%s.%s", key.text, differs).text,
                                "all springs are stepped together, so their sets need the same %s", differs);
    }
    const char *section = named_has(source.sets, SPRINGS_NAME)                ? "particles"
                          : named_has(&source.scene->obstacles, SPRINGS_NAME) ? "obstacles"
                                                                              : NULL;
    return !section || error_at_key(error, text_format("%s." SPRINGS_NAME, section).text,
                                    "'" SPRINGS_NAME "' already names the monitors of all sets; choose another name");
}

// A spring joins the nearest images of its ends, so it needs room to stretch within half a period.
static bool check_lengths(const Domain *domain, const Pattern *pattern, const char *key, Error *error) {
    const double least =
        fmax(SHORTEST_IN_ULPS * REAL_EPSILON * domain_longest(domain), SHORTEST_SHARE * pattern->longest);
    if (!(pattern->shortest >= least))
        return error_at_key(error, key, "has two joined nodes only %g apart; they must be at least %g apart",
                            pattern->shortest, least);
    for (int axis = 0; axis < domain->size.dim; axis++)
        if (domain->periodic & 1U << axis && pattern->longest >= domain->size.length[axis] / 2)
            return error_at_key(error, key,
                                "has springs of up to %g, which must be under half the domain's period of %g along %s; "
                                "give it more nodes",
                                pattern->longest, domain->size.length[axis], axis_name(axis));
    return true;
}

static bool plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error) {
    const ClothSettings *own = cloth_settings(settings);
    plan->integrator = integrator_name(own->scheme.integrator);
    plan->count = plan->most_count = (double)own->pattern->count;
    plan->bytes = BYTES_PER_NODE;
    return check_own(source.scene, settings, key, error) && check_company(source, own, error) &&
           check_lengths(&source.scene->domain, own->pattern, text_format("%s.%s", key, own->pattern->kind->name).text,
                         error) &&
           pins_check_settings(source.scene, own, error) && air_plan(source, &own->air, key, plan, error) &&
           cutting_check(source, own, key, error);
}

const ParticleKind SPRINGS_KIND = {{SPRINGS_NAME, CLOTH_OPTIONS, sizeof(ClothSettings), finish},
                                   true,
                                   plan,
                                   cloth_create,
                                   .shown = {"mass", "strain"},
                                   .places_itself = true,
                                   .destroy_settings = destroy_settings};
