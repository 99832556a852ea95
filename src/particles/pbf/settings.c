// The keys of position-based fluid, and their checks.
#include "particles/pbf/pbf.h"

// A liquid at rest steps by this share of the time in which a particle falls by its spacing.
static const double SHARE_OF_FALL = 0.1;
// With the lists of neighbours.
static const double BYTES_PER_PARTICLE = 400 + 30 * sizeof(real);
// In spacings, so that no particle meets two images of another.
static const double LEAST_PERIOD = 4;

static const Option PBF_OPTIONS[] = {
    {"material", OPTION_NAME, offsetof(PbfSettings, material), .required = true,
     .help = "One with model: liquid and a density."},
    {"spacing", OPTION_NUMBER, offsetof(PbfSettings, spacing), .range = ABOVE(0), .unit = "length",
     .help =
         "Each particle stands for a cube of this side. Needed unless a set is placed on a lattice, which gives it."},
    {"velocity", OPTION_FORMULAS, offsetof(PbfSettings, velocity), "0", .unit = "length/time",
     .help = "At birth, in x, y, z and t."},
    {"tolerance", OPTION_NUMBER, offsetof(PbfSettings, tolerance), "0.01", .range = FROM_TO(1e-5, 0.1),
     .help = "Each step iterates until the mean compression of the particles is under this."},
    {"max_iterations", OPTION_INTEGER, offsetof(PbfSettings, max_iterations), "200", .range = AT_LEAST(1),
     .help = "The run fails if a step needs more."},
    {"smoothing", OPTION_NUMBER, offsetof(PbfSettings, smoothing), "0.005", .range = FROM_TO(0, 0.05),
     .help = "The viscosity is at least this times spacing^2 over the longest step that the motion allows, which calms "
             "the particles' jostling."},
    {"vorticity_confinement", OPTION_NUMBER, offsetof(PbfSettings, vorticity_confinement), "0", .range = AT_LEAST(0),
     .unit = "1/time",
     .help = "Winds up eddies, for looks: an acceleration of this times the spacing and the vorticity."},
    {0},
};

static const PbfSettings *pbf_settings(const SetSettings *settings) {
    return settings->kind.variant == &PBF_KIND.variant ? settings->kind.own : NULL;
}

static const SetSettings *end_of_sets(ParticleCase source) {
    return (const SetSettings *)source.sets->items + source.sets->count;
}

static double lattice_spacing(const SetSettings *settings) {
    return settings->place ? settings->place->spacing : NAN;
}

// The first that is stated, or else that of the first lattice; NaN if there is neither.
double pbf_spacing(ParticleCase source) {
    for (int is_lattice = 0; is_lattice < 2; is_lattice++)
        for (const SetSettings *set = source.sets->items; set < end_of_sets(source); set++)
            if (pbf_settings(set) && (is_lattice ? lattice_spacing(set) : pbf_settings(set)->spacing) > 0)
                return is_lattice ? lattice_spacing(set) : pbf_settings(set)->spacing;
    return NAN;
}

double pbf_resting_step(double spacing, double gravity) {
    return SHARE_OF_FALL * sqrt(2 * spacing / gravity);
}

double pbf_viscous_step(ParticleCase source) {
    const double spacing = pbf_spacing(source);
    double step = INFINITY;
    for (const SetSettings *set = source.sets->items; set < end_of_sets(source); set++) {
        const Material *material =
            pbf_settings(set) ? materials_find(source.scene, pbf_settings(set)->material, "", &(Error){0}) : NULL;
        step = material ? fmin(step, eddies_step_limit(spacing, material->kinematic_viscosity)) : step;
    }
    return step;
}

static bool check_material(ParticleCase source, const PbfSettings *own, const char *key, Error *error) {
    const Material *material = materials_find(source.scene, own->material, text_format("%s.material", key).text, error);
    if (!material)
        return false;
    const char *wrong = material->model != MATERIAL_LIQUID ? "model"
                        : isnan(material->density)         ? "density"
                        : !isnan(material->bulk_modulus)   ? "bulk_modulus"
                                                           : NULL;
    return !wrong || error_at_key(error, text_format("materials.%s.%s", own->material, wrong).text,
                                  "pbf needs a material with `model: liquid` and a density, and no bulk_modulus: its "
                                  "tolerance says how far it gives");
}

static const char *first_difference(const PbfSettings *a, const PbfSettings *b) {
    return a->tolerance != b->tolerance                           ? "tolerance"
           : a->max_iterations != b->max_iterations               ? "max_iterations"
           : a->smoothing != b->smoothing                         ? "smoothing"
           : a->vorticity_confinement != b->vorticity_confinement ? "vorticity_confinement"
                                                                  : NULL;
}

static bool check_company(ParticleCase source, const SetSettings *settings, const char *key, Error *error) {
    for (const SetSettings *set = source.sets->items; set < end_of_sets(source); set++) {
        const char *name = source.sets->names[set - (const SetSettings *)source.sets->items];
        if (!strcmp(name, PBF_NAME))
            return error_at_key(error, "particles." PBF_NAME,
                                "'" PBF_NAME "' already names monitors; choose another name");
        const char *differs =
            set < settings && pbf_settings(set) ? first_difference(pbf_settings(set), pbf_settings(settings)) : NULL;
        if (differs)
            return error_at_key(error, text_format("%s.%s", key, differs).text,
                                "all sets of pbf are solved together, so they need the same %s", differs);
    }
    return true;
}

static bool check_spacing(ParticleCase source, const SetSettings *settings, const char *key, Error *error) {
    const Domain *domain = &source.scene->domain;
    const double spacing = pbf_spacing(source), own = pbf_settings(settings)->spacing;
    if (isnan(spacing))
        return error_at_key(error, text_format("%s.spacing", key).text,
                            "this key is missing; no set is placed on a lattice, which would give it");
    if ((own > 0 ? own : lattice_spacing(settings)) > 0 && (own > 0 ? own : lattice_spacing(settings)) != spacing)
        return error_at_key(error, text_format("%s%s.spacing", key, own > 0 ? "" : ".place").text,
                            "all particles of pbf are of one size, and others have a spacing of %g", spacing);
    for (int axis = 0; axis < domain->size.dim; axis++)
        if (domain->periodic & 1U << axis && domain->size.length[axis] < LEAST_PERIOD * spacing * (1 - 1e-9))
            return error_at_key(error, "domain.size",
                                "is %g along the periodic axis %s, but pbf needs at least %g spacings",
                                domain->size.length[axis], axis_name(axis), LEAST_PERIOD);
    return true;
}

static bool plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error) {
    if (!check_material(source, pbf_settings(settings), key, error) || !check_company(source, settings, key, error) ||
        !check_spacing(source, settings, key, error))
        return false;
    plan->integrator = "symplectic_euler";
    plan->bytes = BYTES_PER_PARTICLE;
    plan->stable_step =
        fmin(pbf_resting_step(pbf_spacing(source), drives_first_gravity(source.scene)), pbf_viscous_step(source));
    return true;
}

const ParticleKind PBF_KIND = {
    {PBF_NAME, PBF_OPTIONS, sizeof(PbfSettings)}, true, plan, pool_create, .given = {"velocity", "pressure"},
    .shown = {"compression", "pressure"}};
