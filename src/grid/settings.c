#include "grid/settings.h"

#include "solvers/integrator.h"

#include <math.h>
#include <string.h>

static const char *advection_name(int index) {
    static const char *const names[] = {
        [ADVECTION_AUTO] = "auto", [ADVECTION_CENTRAL] = "central", [ADVECTION_UPWIND] = "upwind", NULL};
    return names[index];
}

static const char *diffusion_name(int index) {
    static const char *const names[] = {
        [DIFFUSION_AUTO] = "auto", [DIFFUSION_EXPLICIT] = "explicit", [DIFFUSION_IMPLICIT] = "implicit", NULL};
    return names[index];
}

static const char *turbulence_name(int index) {
    static const char *const names[] = {[TURBULENCE_WALE] = "wale", [TURBULENCE_VREMAN] = "vreman", NULL};
    return names[index];
}

static const Option TURBULENCE_OPTIONS[] = {
    {"model", OPTION_CHOICE, offsetof(TurbulenceSettings, model), "wale", .choice = turbulence_name,
     .help = "Both vanish in laminar shear, so they need no damping at walls."},
    {"constant", OPTION_NUMBER, offsetof(TurbulenceSettings, constant), .range = ABOVE(0),
     .help = "By default 0.325 for wale and 0.07 for vreman."},
    {"prandtl", OPTION_NUMBER, offsetof(TurbulenceSettings, prandtl), "0.7", .range = ABOVE(0),
     .help = "The eddy viscosity over the eddy diffusivity of the scalars."},
    {0},
};

static const Option BULK_OPTIONS[] = {
    {"x", OPTION_NUMBER, offsetof(BulkSettings, mean[0]), .unit = "length/time", .help = "The mean along x."},
    {"y", OPTION_NUMBER, offsetof(BulkSettings, mean[1]), .unit = "length/time", .help = "The mean along y."},
    {"z", OPTION_NUMBER, offsetof(BulkSettings, mean[2]), .unit = "length/time", .help = "The mean along z."},
    {0},
};

static const Option SCALAR_OPTIONS[] = {
    {"diffusivity", OPTION_NUMBER, offsetof(ScalarSettings, diffusivity), .required = true, .range = AT_LEAST(0),
     .unit = "length^2/time", .help = "It may be 0."},
    {"initial", OPTION_FORMULA, offsetof(ScalarSettings, initial), "0",
     .help = "The initial value, in x, y and z. An inflow brings this unless it gives its own."},
    {"source", OPTION_FORMULA, offsetof(ScalarSettings, source), "0", .unit = "1/time",
     .help = "What is added in unit time, in x, y, z and t."},
    {"expansion", OPTION_NUMBER, offsetof(ScalarSettings, expansion), "0",
     .help = "Boussinesq buoyancy: the fluid feels -gravity * expansion * (value - reference)."},
    {"reference", OPTION_NUMBER, offsetof(ScalarSettings, reference), "0",
     .help = "The value at which the fluid has its nominal density."},
    {0},
};

static const char *unless_adaptive(const void *section, const Option *option) {
    (void)option;
    return integrator_tolerance_conflict(((const FluidSettings *)section)->integrator);
}

const Option FLUID_OPTIONS[] = {
    {"density", OPTION_NUMBER, offsetof(FluidSettings, density), "1", .range = ABOVE(0), .unit = "mass/length^3",
     .help = "Scales the reported pressure and forces."},
    {"kinematic_viscosity", OPTION_NUMBER, offsetof(FluidSettings, kinematic_viscosity), .required = true,
     .range = AT_LEAST(0), .unit = "length^2/time", .help = "The dynamic viscosity over the density."},
    {"integrator", OPTION_CHOICE, offsetof(FluidSettings, integrator), "rk3", .choice = integrator_name,
     .only = INTEGRATORS_EXPLICIT | INTEGRATORS_ADAPTIVE | INTEGRATORS_LINEARISED,
     .why_only = "the symplectic schemes need positions, and implicit_euler would take a pressure solve in each Krylov "
                 "iteration (rosenbrock takes long steps with two)",
     .help =
         "The scheme in time. rosenbrock is the fastest where a few fine cells limit the step, or for a steady state."},
    {"tolerance", OPTION_NUMBER, offsetof(FluidSettings, tolerance), "1e-6", .range = TOLERANCE_RANGE,
     .conflict = unless_adaptive,
     .help = "The most error of the velocity in an adaptive step, as a share of its largest value."},
    {"advection", OPTION_CHOICE, offsetof(FluidSettings, advection), "auto", .choice = advection_name,
     .help = "central conserves energy; upwind damps wiggles where the cell Reynolds number passes 2. auto takes "
             "upwind with obstacles, open faces or rosenbrock."},
    {"diffusion", OPTION_CHOICE, offsetof(FluidSettings, diffusion), "auto", .choice = diffusion_name,
     .help = "How viscosity and the scalars' diffusion are stepped; auto takes whichever is faster."},
    {"velocity", OPTION_FORMULAS, offsetof(FluidSettings, velocity), "0", .unit = "length/time",
     .help = "The initial velocity, in x, y and z. It is projected, so it need not be free of divergence."},
    {"noise", OPTION_NUMBER, offsetof(FluidSettings, noise), "0", .range = AT_LEAST(0), .unit = "length/time",
     .help = "Each initial face velocity gets a random part of up to this size, from the case's seed."},
    {"body_force", OPTION_FORMULAS, offsetof(FluidSettings, body_force), "0", .unit = "length/time^2",
     .help = "A force per unit mass, in x, y, z and t."},
    {"bulk_velocity", OPTION_SECTION, offsetof(FluidSettings, bulk), .optional = true, .table = BULK_OPTIONS,
     .help = "A uniform force holds the fluid's mean velocity along periodic axes at these values."},
    {"turbulence", OPTION_SECTION, offsetof(FluidSettings, turbulence), .optional = true, .table = TURBULENCE_OPTIONS,
     .help = "An eddy viscosity, for large-eddy simulation."},
    {"scalars", OPTION_NAMED, offsetof(FluidSettings, scalars), .table = SCALAR_OPTIONS,
     .item_size = sizeof(ScalarSettings), .help = "Quantities that the flow carries, such as temperature or dye."},
    {0},
};

const char *fluid_field_name(FluidCase source, int index) {
    static const char *const common[] = {[FIELD_VELOCITY] = "velocity",
                                         [FIELD_PRESSURE] = "pressure",
                                         [FIELD_VORTICITY] = "vorticity",
                                         [FIELD_Q_CRITERION] = "q_criterion"};
    const FluidSettings *settings = source.settings;
    if (index < FIELD_FIRST_SCALAR)
        return common[index];
    index -= FIELD_FIRST_SCALAR;
    if (index < settings->scalars.count)
        return settings->scalars.names[index];
    index -= settings->scalars.count;
    if (index == 0 && settings->turbulence.enabled)
        return EDDY_VISCOSITY_NAME;
    return index == settings->turbulence.enabled && source.scene->obstacles.count ? SOLID_NAME : NULL;
}

ScalarCondition fluid_scalar_condition(FluidCase source, int surface, int scalar) {
    const Boundary *boundary = scene_surface(source.scene, surface);
    const int given = named_find(&boundary->scalars, source.settings->scalars.names[scalar]);
    if (given >= 0)
        return ((const ScalarCondition *)boundary->scalars.items)[given];
    return (ScalarCondition){boundary->type == BOUNDARY_INFLOW ? fluid_scalar(source.settings, scalar)->initial : NULL};
}

bool fluid_is_buoyant(const FluidSettings *settings) {
    for (int i = 0; i < settings->scalars.count; i++)
        if (fluid_scalar(settings, i)->expansion != 0)
            return true;
    return false;
}

void fluid_gravity(FluidCase source, double time, double gravity[3]) {
    for (int axis = 0; axis < 3; axis++) {
        Expression *given = fluid_is_buoyant(source.settings) ? source.scene->gravity[axis] : NULL;
        gravity[axis] = given ? expression_evaluate(given, (double[3]){0}, time) : 0;
    }
}

// Those that a scalar's datasets, columns or monitors would collide with.
static bool is_taken(FluidCase source, const char *name) {
    static const char *const taken[] = {"x",          "y",          "z",          "time",     "width",
                                        "velocity_x", "velocity_y", "velocity_z", FLUID_NAME, EDDY_VISCOSITY_NAME,
                                        SOLID_NAME};
    bool found = strncmp(name, "wall_shear", strlen("wall_shear")) == 0;
    for (int i = 0; i < LENGTH(taken); i++)
        found |= strcmp(name, taken[i]) == 0;
    for (int i = 0; i < FIELD_FIRST_SCALAR; i++)
        found |= strcmp(name, fluid_field_name(source, i)) == 0;
    for (int i = 0; i < scene_surface_count(source.scene); i++)
        found |= strcmp(name, scene_surface_name(source.scene, i)) == 0;
    return found;
}

static bool validate_conditions(FluidCase source, int surface, Error *error) {
    const Boundary *boundary = scene_surface(source.scene, surface);
    const Named *scalars = &source.settings->scalars;
    for (int i = 0; i < boundary->scalars.count; i++) {
        const char *name = boundary->scalars.names[i];
        const Text key = text_format("%s.%s.scalars.%s", surface < FACE_COUNT ? "domain.boundaries" : "obstacles",
                                     scene_surface_name(source.scene, surface), name);
        const int scalar = named_find(scalars, name);
        Spelling spelling = {.word = name};
        for (int other = 0; other < scalars->count; other++)
            spelling_consider(&spelling, scalars->names[other]);
        if (scalar < 0)
            return error_at_key(error, key.text, "fluid.scalars has no such scalar%s",
                                spelling.nearest ? text_format("; the nearest is '%s'", spelling.nearest).text : "");
        if (boundary->type != BOUNDARY_INFLOW && fluid_scalar(source.settings, scalar)->diffusivity == 0)
            return error_at_key(error, key.text, "a scalar passes a wall only by diffusion, and its diffusivity is 0");
    }
    return true;
}

static bool validate_scalars(FluidCase source, Error *error) {
    const Named *scalars = &source.settings->scalars;
    for (int i = 0; i < scalars->count; i++) {
        if (is_taken(source, scalars->names[i]))
            return error_at_key(error, text_format("fluid.scalars.%s", scalars->names[i]).text,
                                "the output already uses this name; choose another");
        if (fluid_scalar(source.settings, i)->expansion != 0 && !source.scene->gravity[0])
            return error_at_key(error, text_format("fluid.scalars.%s.expansion", scalars->names[i]).text,
                                "buoyancy needs the case's `gravity`");
    }
    for (int surface = 0; surface < scene_surface_count(source.scene); surface++)
        if (!validate_conditions(source, surface, error))
            return false;
    return true;
}

static bool validate_openings(const Domain *domain, Error *error) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (face_is(domain, face, BOUNDARY_OUTFLOW))
            return true;
    for (int face = 0; face < FACE_COUNT; face++)
        if (face_is(domain, face, BOUNDARY_INFLOW))
            return error_at_key(error, text_format("domain.boundaries.%s.type", face_name(face)).text,
                                "the inflow has no way out; give another face `type: outflow`");
    return true;
}

static bool validate_bulk(const BulkSettings *bulk, const Domain *domain, Error *error) {
    bool drives = false;
    for (int axis = 0; axis < 3; axis++) {
        drives |= !isnan(bulk->mean[axis]);
        if (!isnan(bulk->mean[axis]) && !(domain->periodic & 1U << axis))
            return error_at_key(error, text_format("fluid.bulk_velocity.%c", "xyz"[axis]).text,
                                "only an axis in domain.periodic can be driven; others take an inflow");
    }
    return drives || error_at_key(error, "fluid.bulk_velocity", "name an axis, as in {x: 1}");
}

static bool validate_integrator(FluidCase source, Error *error) {
    const FluidSettings *settings = source.settings;
    const Integrator *integrator = integrator_at(settings->integrator);
    if (settings->diffusion == DIFFUSION_IMPLICIT && integrator->implicit_weight == 0)
        return error_at_key(error, "fluid.diffusion",
                            "implicit diffusion goes with the integrators rk3 and rosenbrock");
    if (integrator->family == INTEGRATORS_LINEARISED && settings->diffusion == DIFFUSION_EXPLICIT)
        return error_at_key(error, "fluid.diffusion", "viscosity is always implicit with %s", integrator->name);
    if (integrator->family == INTEGRATORS_LINEARISED && settings->advection == ADVECTION_CENTRAL)
        return error_at_key(error, "fluid.advection", "%s is stable only with the damping of upwind", integrator->name);
    const bool is_adaptive = integrator->family == INTEGRATORS_ADAPTIVE;
    for (int i = 0; i < source.scene->obstacles.count && is_adaptive; i++)
        if (fluid_obstacle(source, i)->motion)
            return error_at_key(error, "fluid.integrator",
                                "adaptive cannot take back a step of the moving obstacle %s; "
                                "use explicit_euler, midpoint, heun, rk3, rk4 or rosenbrock",
                                source.scene->obstacles.names[i]);
    return true;
}

bool fluid_validate(FluidCase source, Error *error) {
    const FluidSettings *settings = source.settings;
    const Domain *domain = &source.scene->domain;
    return validate_integrator(source, error) && validate_openings(domain, error) && validate_scalars(source, error) &&
           (!settings->bulk.enabled || validate_bulk(&settings->bulk, domain, error));
}
