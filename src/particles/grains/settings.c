// The keys of grains, and their checks.
#include "particles/carried/feedback.h"
#include "particles/grains/immersion.h"

// With the lists, the springs and the working memory of a dense, flowing bed.
static const double BYTES_PER_GRAIN = 75 * sizeof(real);

static const char *contact_name(int index) {
    static const char *const names[] = {[CONTACT_HERTZ] = "hertz", [CONTACT_HOOKE] = "hooke", NULL};
    return names[index];
}

static const char *unless_free(const void *section, const Option *option) {
    (void)option;
    return ((const GrainSettings *)section)->fixed ? "fixed grains do not move" : NULL;
}

static const Option GRAIN_OPTIONS[] = {
    {"material", OPTION_NAME, offsetof(GrainSettings, material), .required = true,
     .help =
         "One with a density, friction, restitution, and youngs_modulus and poisson_ratio or, for hooke, a stiffness."},
    {"diameter", OPTION_INDIRECT, offsetof(GrainSettings, diameter), HOLDS_SIZES, .unit = "length",
     .help = "A number or a distribution. Needed unless a file gives the diameters."},
    {"fixed", OPTION_BOOLEAN, offsetof(GrainSettings, fixed), "false",
     .help = "The grains stay where they are put, as in a rough wall or a packed bed."},
    {"velocity", OPTION_FORMULAS, offsetof(GrainSettings, velocity), "0", .unit = "length/time",
     .conflict = unless_free, .help = "At birth, in x, y, z and t."},
    {"spin", OPTION_FORMULAS, offsetof(GrainSettings, spin), .is_axial = true, .unit = "radians/time",
     .conflict = unless_free, .help = "At birth, in x, y, z and t. One value in 2D."},
    {"contact", OPTION_CHOICE, offsetof(GrainSettings, contact), "hertz", .choice = contact_name,
     .help = "Hertz-Mindlin, or linear springs. The same for all grains."},
    {"integrator", OPTION_CHOICE, offsetof(GrainSettings, integrator), "leapfrog", .choice = integrator_name,
     .only = INTEGRATORS_SYMPLECTIC, .why_only = "contacts remember each evaluation, so a step can have only one",
     .help = "The same for all grains."},
    {"coupling", OPTION_CHOICE, offsetof(GrainSettings, coupling), "one_way", .choice = coupling_name,
     .help = "With two_way a fluid gets the momentum that drag takes from the grains."},
    {0},
};

static bool is_grain(const SetSettings *settings) {
    return settings->kind.variant == &GRAIN_KIND.variant;
}

static const GrainSettings *first_grains(ParticleCase source) {
    const SetSettings *settings = source.sets->items;
    while (!is_grain(settings))
        settings++;
    return grain_settings(settings);
}

LawForm grains_law_form(ParticleCase source) {
    LawForm form = {first_grains(source)->contact, source.scene->domain.size.dim, INFINITY};
    const SetSettings *all = source.sets->items;
    for (const SetSettings *settings = all; settings < all + source.sets->count; settings++)
        if (is_grain(settings) && seeding_nominal_diameter(settings, grain_settings(settings)->diameter) > 0)
            form.diameter = fmin(form.diameter, seeding_nominal_diameter(settings, grain_settings(settings)->diameter));
    return form;
}

static bool check_material(const GrainSettings *own, const Material *material, Error *error) {
    const bool needs_modulus = own->contact == CONTACT_HERTZ || isnan(material->stiffness);
    const char *missing = isnan(material->density)                           ? "density"
                          : isnan(material->friction)                        ? "friction"
                          : isnan(material->restitution)                     ? "restitution"
                          : needs_modulus && isnan(material->youngs_modulus) ? "youngs_modulus"
                          : needs_modulus && isnan(material->poisson_ratio)  ? "poisson_ratio"
                                                                             : NULL;
    if (missing)
        return error_at_key(error, text_format("materials.%s.%s", own->material, missing).text,
                            "this key is missing; grains need it%s",
                            own->contact == CONTACT_HOOKE && missing[0] == 'y' ? ", or a stiffness" : "");
    return material->restitution >= LEAST_RESTITUTION ||
           error_at_key(error, text_format("materials.%s.restitution", own->material).text,
                        "must be at least %g for grains", LEAST_RESTITUTION);
}

static bool check_shared(ParticleCase source, const GrainSettings *own, const char *key, Error *error) {
    const GrainSettings *first = first_grains(source);
    const char *differs = own->contact != first->contact         ? "contact"
                          : own->integrator != first->integrator ? "integrator"
                                                                 : NULL;
    return !differs || error_at_key(error, text_format("%s.%s", key, differs).text,
                                    "all grains meet each other, so their sets need the same %s", differs);
}

static bool plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error) {
    const GrainSettings *own = grain_settings(settings);
    const Material *material = materials_find(source.scene, own->material, text_format("%s.material", key).text, error);
    if (!material || !check_shared(source, own, key, error) || !check_material(own, material, error))
        return false;
    if (own->fixed && settings->emit && settings->emit->velocity[0])
        return error_at_key(error, text_format("%s.emit.velocity", key).text, "%s", unless_free(own, NULL));
    const LawForm form = grains_law_form(source);
    const bool has_sizes = own->diameter || seeding_gives(settings, "diameter");
    const bool derives_stiffness = own->contact == CONTACT_HOOKE && isnan(material->stiffness);
    if (!has_sizes && (settings->place || settings->emit || (derives_stiffness && isinf(form.diameter))))
        return error_at_key(error, text_format("%s.diameter", key).text, "this key is missing; grains need a size");
    const Law law = law_create(form, material, materials_pair(source.scene, material, material));
    const double diameter = own->diameter ? sizes_smallest(own->diameter) : form.diameter;
    plan->integrator = integrator_name(own->integrator);
    plan->bytes = BYTES_PER_GRAIN;
    if (!own->fixed && isfinite(diameter))
        plan->stable_step = 1 / pace_collision_rate(form, &law, material->density, diameter, 0);
    return immersion_plan(source, own, key, plan, error);
}

const ParticleKind GRAIN_KIND = {{"grain", GRAIN_OPTIONS, sizeof(GrainSettings)},
                                 true,
                                 plan,
                                 grains_create,
                                 .given = {"velocity", "diameter", "spin"},
                                 .shown = {"diameter", "spin"}};
