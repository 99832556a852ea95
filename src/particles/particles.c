// The table of kinds, and the keys that they share.
#include "particles/population.h"

static const ParticleKind *const KINDS[] = {
    &TRACER_KIND, &GRAIN_KIND, &POINT_KIND, &INERTIAL_KIND, &SPRINGS_KIND, &PBF_KIND, NULL,
};

static const Variant *kind_variant(int index) {
    return KINDS[index] ? &KINDS[index]->variant : NULL;
}

static const char *kind_name(int index) {
    return KINDS[index] ? KINDS[index]->variant.name : NULL;
}

const Option SET_OPTIONS[] = {
    {"kind", OPTION_VARIANT, offsetof(SetSettings, kind), .required = true, .choice = kind_name,
     .variant = kind_variant, .help = "What the particles are. Each kind has further keys."},
    {"place", OPTION_INDIRECT, offsetof(SetSettings, place), HOLDS_PLACEMENT,
     .help = "The particles that are there at the start."},
    {"emit", OPTION_INDIRECT, offsetof(SetSettings, emit), HOLDS_EMISSION,
     .help = "The particles that are added over time."},
    {"lifetime", OPTION_NUMBER, offsetof(SetSettings, lifetime), .range = ABOVE(0), .unit = "time",
     .help = "Particles are removed at this age, and counted."},
    {"passes_through", OPTION_NAMES, offsetof(SetSettings, passes_through),
     .help = "Sets that these are meant to pass through. Points and drops are refused beside grains and springs that "
             "it does not name."},
    {0},
};

Text set_key(const SetSettings *settings, const char *name) {
    return text_format("%s.%s", settings->section ? settings->section : "particles", name);
}

Text set_place_key(const SetSettings *settings, const char *key) {
    return text_format("%s%s", key, settings->has_bare_place ? "" : ".place");
}

bool set_is_seeded(const SetSettings *settings) {
    return settings->place || settings->emit || ((const ParticleKind *)settings->kind.variant)->places_itself;
}

bool particles_are_liquid(const Named *sets) {
    for (int i = 0; i < sets->count; i++)
        if (((const SetSettings *)sets->items)[i].kind.variant == &PBF_KIND.variant)
            return true;
    return false;
}

const char *particles_column_name(const SetSettings *settings, int index) {
    static const char *const COMMON[] = {"id", "position", "velocity", "birth_time"};
    return index < LENGTH(COMMON) ? COMMON[index]
                                  : ((const ParticleKind *)settings->kind.variant)->shown[index - LENGTH(COMMON)];
}

const char *particles_annex_name(const SetSettings *settings) {
    return ((const ParticleKind *)settings->kind.variant)->annex;
}

static const SetSettings *settings_of(ParticleCase source, int index) {
    return (const SetSettings *)source.sets->items + index;
}

static const ParticleKind *kind_of(ParticleCase source, int index) {
    return (const ParticleKind *)settings_of(source, index)->kind.variant;
}

bool particles_plan(ParticleCase source, SetPlan plans[], Error *error) {
    for (int i = 0; i < source.sets->count; i++) {
        const Text key = set_key(settings_of(source, i), source.sets->names[i]);
        plans[i] = (SetPlan){kind_of(source, i)->variant.name, .stable_step = INFINITY};
        if (!(kind_of(source, i)->places_itself ||
              seeding_plan(source, settings_of(source, i), key.text, &plans[i], error)) ||
            !kind_of(source, i)->plan(source, settings_of(source, i), key.text, &plans[i], error))
            return false;
    }
    return true;
}

bool particles_check_files(ParticleCase source, Error *error) {
    for (int i = 0; i < source.sets->count; i++)
        if (!seeding_check_file(source.scene, settings_of(source, i),
                                set_key(settings_of(source, i), source.sets->names[i]).text, error))
            return false;
    return true;
}

void particles_destroy_settings(const Named *sets) {
    for (int i = 0; i < sets->count; i++) {
        SetSettings *settings = (SetSettings *)sets->items + i;
        const ParticleKind *kind = (const ParticleKind *)settings->kind.variant;
        seeding_destroy_settings(settings);
        if (kind && kind->destroy_settings)
            kind->destroy_settings(settings->kind.own);
    }
}

static bool joins_earlier_set(ParticleCase source, int index) {
    for (int i = 0; i < index; i++)
        if (kind_of(source, i) == kind_of(source, index) && kind_of(source, i)->sets_collide)
            return true;
    return false;
}

bool particles_create(ParticleCase source, Team *team, struct Carrier *carrier, Model models[], int *model_count,
                      Error *error) {
    for (int i = 0; i < source.sets->count; i++)
        if (!joins_earlier_set(source, i) &&
            !kind_of(source, i)->create(source, i, team, carrier, &models[(*model_count)++], error))
            return false;
    return true;
}
