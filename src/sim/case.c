#include "sim/case.h"

#include "io/case/settings.h"
#include "sim/clock.h"

#include <math.h>
#include <stdlib.h>

static const double FIXED_BYTES_PER_RANK = 50e6;

// Read in this order: constants and the domain's dimension are needed by what follows.
const Option CASE_OPTIONS[] = {
    {"constants", OPTION_CONSTANTS, .help = "Names that any expression may use. They may use each other, and pi."},
    {"domain", OPTION_SECTION, offsetof(Settings, scene.domain), .required = true, .table = DOMAIN_OPTIONS,
     .help = "The box, its cells and its boundaries."},
    {"gravity", OPTION_FORMULAS, offsetof(Settings, scene.gravity), .unit = "length/time^2",
     .help = "The same everywhere, so it may use only t. Hydrostatic pressure balances it, so it does not move a fluid "
             "of one density."},
    {"fluid", OPTION_SECTION, offsetof(Settings, fluid), .required = true, .table = FLUID_OPTIONS,
     .help = "The incompressible fluid that fills the box."},
    {"pressure", OPTION_SECTION, offsetof(Settings, pressure), .table = POISSON_OPTIONS,
     .help = "How the pressure equation is solved."},
    {"time", OPTION_SECTION, offsetof(Settings, time), .required = true, .table = TIME_OPTIONS,
     .help = "When the run stops, and how long its steps are."},
    {"output", OPTION_SECTION, offsetof(Settings, output), .table = OUTPUT_OPTIONS,
     .help = "What is written, and when."},
    {0},
};

static Node *read_document(Case *loaded, Team *team, Error *error) {
    size_t length = 0;
    char *bytes = team->rank == 0 ? file_read(loaded->path, DOCUMENT_MAX_BYTES, &length, error) : NULL;
    if (!team_agree(team, error))
        return NULL;
    MPI_Bcast(&length, sizeof length, MPI_BYTE, 0, team->comm);
    bytes = bytes ? bytes : ALLOCATE(char, length);
    MPI_Bcast(bytes, team_count((int64_t)length), MPI_BYTE, 0, team->comm);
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

bool case_load(Case *loaded, Team *team, const slurry_case *source, int ranks, Error *error) {
    *loaded = (Case){.scope = scope_create()};
    loaded->path = arena_copy_text(&loaded->arena, source->path);
    loaded->root = read_document(loaded, team, error);
    if (!loaded->root)
        return false;
    for (int i = 0; i < source->override_count; i++)
        if (!document_override(&loaded->arena, loaded->root, source->overrides[i], error))
            return false;
    keep_petsc_arguments(loaded, source);

    Settings *settings = &loaded->settings;
    return settings_read(loaded->root, CASE_OPTIONS, settings, &loaded->arena, loaded->scope, error) &&
           scene_validate(&settings->scene, error) && time_settings_validate(&settings->time, error) &&
           output_validate(&settings->output, &settings->scene.domain, error) &&
           fluid_plan(case_fluid(loaded), ranks, &loaded->fluid_plan, error);
}

void case_destroy(Case *loaded) {
    scope_destroy(loaded->scope);
    arena_free(&loaded->arena);
}

FluidCase case_fluid(const Case *loaded) {
    const Settings *settings = &loaded->settings;
    return (FluidCase){&settings->fluid, &settings->scene, &settings->pressure, &settings->time};
}

double case_bytes_per_rank(const Case *loaded) {
    return loaded->fluid_plan.bytes + FIXED_BYTES_PER_RANK;
}

static Text describe_step(const Case *loaded) {
    const TimeSettings *time = &loaded->settings.time;
    const double stable = loaded->fluid_plan.stable_step, dt = clock_step_length(time, stable);
    Text text =
        isnan(time->dt) ? text_format("follows the flow, about %.3g at first", dt) : text_format("%g, fixed", dt);
    const double steps = fmin(ceil(time->end / dt - 1e-6), time->steps < 0 ? INFINITY : (double)time->steps);
    text_append(&text, "; %s%.0f step%s", isnan(time->dt) && !isnan(time->end) ? "at that length " : "", fabs(steps),
                steps == 1 ? "" : "s");
    return text;
}

void case_describe(const Case *loaded, FILE *stream) {
    const Settings *settings = &loaded->settings;
    const FluidPlan *plan = &loaded->fluid_plan;
    const Layout *layout = &plan->pressure.layout;
    const Lattice *lattice = &layout->lattice;
    const Box largest = layout_largest_box(layout);
    const int64_t extent[3] = {box_extent(largest, 0), box_extent(largest, 1), box_extent(largest, 2)};
    const int dim = lattice->dim, ranks = layout_ranks(layout);

    fprintf(stream, "case      %s\n", loaded->path);
    fprintf(stream, "grid      %s = %.0f cells, each %s\n", text_extent(lattice->cells, dim).text,
            lattice_cell_count(lattice), text_point(lattice->spacing, dim).text);
    fprintf(stream, "solver    %s in %s precision; pressure by %s\n", plan->integrator, REAL_NAME,
            plan->pressure.method);
    fprintf(stream, "step      %s\n", describe_step(loaded).text);
    fprintf(stream, "layout    %d rank%s as %s, with up to %s cells each\n", ranks, ranks > 1 ? "s" : "",
            text_extent(layout->parts, dim).text, text_extent(extent, dim).text);
    fprintf(stream, "memory    about %s per rank\n", text_bytes(case_bytes_per_rank(loaded)).text);
    if (settings->time.dt > plan->stable_step)
        fprintf(stream, "warning   time.dt is above the stable step of about %.3g\n", plan->stable_step);
    if (settings->scene.gravity[0])
        fprintf(stream, "note      gravity does not move a fluid of one density; fluid.body_force drives one\n");
}
