#include "sim/case.h"

#include "io/case/settings.h"
#include "scene/materials.h"
#include "sim/callbacks.h"
#include "sim/clock.h"
#include "sim/consistency.h"
#include "sim/coupling.h"

#include <math.h>
#include <stdlib.h>

static const double FIXED_BYTES_PER_RANK = 50e6;

static const char *unless_there_is_a_fluid(const void *section, const Option *option) {
    (void)option;
    const Settings *settings = section;
    return settings->fluid.enabled || mpm_solves_pressure(&settings->mpm, &settings->scene) ? NULL
           : settings->mpm.enabled
               ? "only a liquid without a bulk_modulus solves for its pressure, and no body is of one"
               : "only a fluid has a pressure, and the case has none";
}

// Read in this order: tables, constants and the domain's dimension are needed by what follows.
const Option CASE_OPTIONS[] = {
    {"tables", OPTION_TABLES,
     .help = "CSV files of two columns that expressions call by name, as in tide(t). Linear between rows, and constant "
             "past the ends."},
    {"constants", OPTION_CONSTANTS, .help = "Names that any expression may use. They may use each other, and pi."},
    {"domain", OPTION_SECTION, offsetof(Settings, scene.domain), .required = true, .table = DOMAIN_OPTIONS,
     .help = "The box, its cells and its boundaries."},
    {"gravity", OPTION_FORMULAS, offsetof(Settings, scene.gravity), .unit = "length/time^2",
     .help = "The same everywhere, so it may use only t. Hydrostatic pressure balances it, so it does not move a fluid "
             "of one density."},
    {"seed", OPTION_INTEGER, offsetof(Settings, scene.seed), "0", .range = AT_LEAST(0),
     .help = "Picks the random numbers."},
    {"obstacles", OPTION_NAMED, offsetof(Settings, scene.obstacles), .table = OBSTACLE_OPTIONS,
     .item_size = sizeof(Obstacle), .finish = obstacle_finish, .help = "Solids in the box, fixed or moving."},
    {"materials", OPTION_NAMED, offsetof(Settings, scene.materials), .table = MATERIAL_OPTIONS,
     .item_size = sizeof(Material), .help = "What particles, walls and obstacles are made of."},
    {"material_pairs", OPTION_LIST, offsetof(Settings, scene.material_pairs), .table = MATERIAL_PAIR_OPTIONS,
     .item_size = sizeof(MaterialPair), .help = "How two materials meet, where the geometric means will not do."},
    {"initial", OPTION_SECTION, offsetof(Settings, initial), .table = INITIAL_OPTIONS,
     .help = "An earlier run to start from."},
    {"fluid", OPTION_SECTION, offsetof(Settings, fluid), .optional = true, .table = FLUID_OPTIONS,
     .help = "The incompressible fluid that fills the box. A case needs it, particles, both, mpm or rigid."},
    {"particles", OPTION_NAMED, offsetof(Settings, particles), .table = SET_OPTIONS, .item_size = sizeof(SetSettings),
     .help = "Sets of particles, each of one kind."},
    {MPM_NAME, OPTION_SECTION, offsetof(Settings, mpm), .optional = true, .table = MPM_OPTIONS,
     .help = "Solids, soil, snow and liquid with a free surface, by the material point method."},
    {RIGID_NAME, OPTION_SECTION, offsetof(Settings, rigid), .optional = true, .table = RIGID_OPTIONS,
     .help = "Rigid bodies, with contact, friction and joints."},
    {"pressure", OPTION_SECTION, offsetof(Settings, pressure), .table = POISSON_OPTIONS,
     .conflict = unless_there_is_a_fluid, .help = "How the pressure equation is solved."},
    {"time", OPTION_SECTION, offsetof(Settings, time), .required = true, .table = TIME_OPTIONS,
     .help = "When the run stops, and how long its steps are."},
    {"output", OPTION_SECTION, offsetof(Settings, output), .table = OUTPUT_OPTIONS,
     .help = "What is written, and when."},
    {"checkpoint", OPTION_SECTION, offsetof(Settings, checkpoint), .may_be_none = true, .table = CHECKPOINT_OPTIONS,
     .help = "The state for --resume, written now and then and at the end. A run that is stopped writes one even "
             "with none."},
    {0},
};

static char *read_bytes(const char *path, const char *text, size_t *length, Error *error) {
    if (!text)
        return file_read(path, DOCUMENT_MAX_BYTES, length, error);
    *length = strnlen(text, DOCUMENT_MAX_BYTES + 1);
    if (*length > DOCUMENT_MAX_BYTES)
        error_set(error, STATUS_INPUT, "the text of the case is over the limit of %s",
                  text_bytes(DOCUMENT_MAX_BYTES).text);
    return *length > DOCUMENT_MAX_BYTES ? NULL : memcpy(ALLOCATE(char, *length + 1), text, *length);
}

static Node *read_document(Case *loaded, Team *team, const char *text, Error *error) {
    size_t length = 0;
    char *bytes = team->rank == 0 ? read_bytes(loaded->path, text, &length, error) : NULL;
    if (!team_agree(team, error))
        return NULL;
    bytes = team_share(team, bytes, &length);
    Node *root = document_parse(&loaded->arena, bytes, length, loaded->path, true, error);
    free(bytes);
    if (root && root->kind != NODE_MAP) {
        error_set(error, STATUS_INPUT,
                  "%s is not a case: expected sections such as domain, fluid and time. "
                  "`slurry init` lists examples",
                  loaded->path);
        return NULL;
    }
    return root;
}

static void keep_petsc_arguments(Case *loaded, const slurry_case *source) {
    const char **arguments = arena_allocate(&loaded->arena, (size_t)source->petsc_argument_count, sizeof(char *));
    for (int i = 0; i < source->petsc_argument_count; i++)
        arguments[i] = arena_copy_text(&loaded->arena, source->petsc_arguments[i]);
    loaded->settings.pressure.petsc_arguments = arguments;
    loaded->settings.pressure.petsc_argument_count = source->petsc_argument_count;
}

typedef struct {
    Inputs *inputs;
    Team *team;
} Fetcher;

static bool fetch(void *context, Node *node, const char *key, InputFile *file, Error *error) {
    const Fetcher *fetcher = context;
    return inputs_read(fetcher->inputs, fetcher->team, node, key, file, error);
}

static bool read_settings(Case *loaded, Team *team, Error *error) {
    Path folder = path_folder(loaded->path), absolute;
    if (realpath(folder.text, absolute.text))
        folder = absolute;
    const FileSource files = {folder.text, fetch, &(Fetcher){&loaded->inputs, team}};
    const bool is_read =
        settings_read(loaded->root, files, CASE_OPTIONS, &loaded->settings, &loaded->arena, loaded->scope, error);
    if (team->rank != 0)
        inputs_forget_contents(&loaded->inputs);
    return is_read;
}

static Named list_fields(Case *loaded) {
    Named fields = {0};
    while (fluid_field_name(case_fluid(loaded), fields.count))
        fields.count++;
    fields.names = arena_allocate(&loaded->arena, (size_t)fields.count, sizeof(char *));
    for (int i = 0; i < fields.count; i++)
        fields.names[i] = fluid_field_name(case_fluid(loaded), i);
    return fields;
}

static bool plan_fluid(Case *loaded, Error *error) {
    const FluidSettings *fluid = &loaded->settings.fluid;
    const Node *density = node_find(node_find(loaded->root, FLUID_NAME), "density");
    loaded->fluid_outline =
        (FluidOutline){&loaded->fluid_plan.pressure.layout, fluid->density, fluid->kinematic_viscosity,
                       .states_density = density->source != NULL, .fields = list_fields(loaded)};
    return fluid_plan(case_fluid(loaded), loaded->ranks, &loaded->fluid_plan, error);
}

bool case_plan(Case *loaded, Error *error) {
    loaded->set_plans = arena_allocate(&loaded->arena, (size_t)loaded->settings.particles.count, sizeof(SetPlan));
    if ((case_has_fluid(loaded) && !plan_fluid(loaded, error)) ||
        !particles_plan(case_particles(loaded), loaded->set_plans, error))
        return false;
    coupling_plan(loaded->set_plans, loaded->settings.particles.count, &loaded->fluid_plan);
    return true;
}

static bool check_pairs(Case *loaded, Error *error) {
    const Settings *settings = &loaded->settings;
    loaded->together = together_list(&settings->scene, case_has_fluid(loaded), &settings->particles, &settings->mpm,
                                     &settings->rigid, &loaded->arena);
    return together_check(&loaded->together, error);
}

static Named join_sets(Named first, Named second, Arena *arena) {
    const int count = first.count + second.count;
    const char **names = arena_allocate(arena, (size_t)count, sizeof *names);
    SetSettings *items = arena_allocate(arena, (size_t)count, sizeof *items);
    for (int i = 0; i < count; i++) {
        const Named *from = i < first.count ? &first : &second;
        const int index = i < first.count ? i : i - first.count;
        names[i] = from->names[index];
        items[i] = ((const SetSettings *)from->items)[index];
    }
    return (Named){count, names, items};
}

// Bodies come first, so that they have the same index as sets and in their own section.
static bool list_bodies(Case *loaded, Error *error) {
    Settings *settings = &loaded->settings;
    Arena *arena = &loaded->arena;
    Named bodies = {0};
    const bool is_listed =
        settings->rigid.enabled
            ? rigid_list_sets(&settings->rigid, &settings->scene, settings->initial.from != NULL, arena, &bodies, error)
            : !settings->mpm.enabled || mpm_list_sets(&settings->mpm, &settings->scene, arena, &bodies, error);
    settings->particles = join_sets(bodies, settings->particles, arena);
    return is_listed;
}

bool case_load(Case *loaded, Team *team, const slurry_case *source, int ranks, Error *error) {
    *loaded = (Case){.is_text = source->text != NULL, .scope = scope_create(), .ranks = ranks};
    if (!source->path && !source->text)
        return error_set(error, STATUS_INPUT, "a case needs a path or a text");
    loaded->path = arena_copy_text(&loaded->arena, source->path ? source->path : "case");
    loaded->root = read_document(loaded, team, source->text, error);
    if (!loaded->root)
        return false;
    for (int i = 0; i < source->override_count; i++)
        if (!document_override(&loaded->arena, loaded->root, source->overrides[i], error))
            return false;
    keep_petsc_arguments(loaded, source);

    Settings *settings = &loaded->settings;
    settings->mpm.pressure = &settings->pressure;
    return read_settings(loaded, team, error) && check_pairs(loaded, error) && consistency_check(settings, error) &&
           scene_validate(&settings->scene, error) && list_bodies(loaded, error) &&
           time_settings_validate(&settings->time, error) && callbacks_keep(loaded, source, error) &&
           output_validate(&settings->output, case_subjects(loaded), error) && case_plan(loaded, error);
}

void case_destroy(Case *loaded) {
    particles_destroy_settings(&loaded->settings.particles);
    mpm_destroy_settings(&loaded->settings.mpm);
    rigid_destroy_settings(&loaded->settings.rigid);
    scene_destroy(&loaded->settings.scene);
    inputs_destroy(&loaded->inputs);
    scope_destroy(loaded->scope);
    arena_free(&loaded->arena);
}

char *case_store(Case *loaded, const char *folder, const char *header, Error *error) {
    if (!inputs_copy(&loaded->inputs, folder, &loaded->arena, error))
        return NULL;
    inputs_forget_contents(&loaded->inputs);
    Buffer text = {0};
    buffer_print(&text, "%s", header);
    document_emit(loaded->root, &text);
    inputs_note(&loaded->inputs, &text);
    callbacks_note(loaded, &text);
    return text.bytes;
}

bool case_find_initial(Case *loaded, Team *team, Path *file, Buffer *notes, Error *error) {
    const char *from = loaded->settings.initial.from;
    *file = (Path){""};
    if (!from)
        return true;
    if (!initial_find(team, from, case_particles(loaded), file, notes, error))
        return false;
    initial_count_sets(file->text, case_particles(loaded), loaded->set_plans);
    return true;
}

FluidCase case_fluid(const Case *loaded) {
    const Settings *settings = &loaded->settings;
    return (FluidCase){&settings->fluid, &settings->scene, &settings->pressure, &settings->time};
}

ParticleCase case_particles(const Case *loaded) {
    const Settings *settings = &loaded->settings;
    return (ParticleCase){&settings->particles, &settings->scene, &settings->time,
                          case_has_fluid(loaded) ? &loaded->fluid_outline : NULL, settings->initial.from != NULL};
}

Subjects case_subjects(const Case *loaded) {
    return (Subjects){case_fluid(loaded), &loaded->settings.particles};
}

double case_stable_step(const Case *loaded) {
    double step = case_has_fluid(loaded) ? loaded->fluid_plan.stable_step : INFINITY;
    for (int i = 0; i < loaded->settings.particles.count; i++)
        step = fmin(step, loaded->set_plans[i].stable_step);
    return step;
}

// Emitted particles are left out, as they may leave as fast as they come.
double case_bytes_per_rank(const Case *loaded) {
    const Layout *layout = case_has_fluid(loaded) ? &loaded->fluid_plan.pressure.layout : NULL;
    double bytes = loaded->fluid_plan.bytes + FIXED_BYTES_PER_RANK +
                   averages_bytes(&loaded->settings.output.averages, case_subjects(loaded), layout, loaded->ranks);
    for (int i = 0; i < loaded->settings.particles.count; i++)
        bytes += loaded->set_plans[i].count * loaded->set_plans[i].bytes / loaded->ranks;
    return bytes;
}
