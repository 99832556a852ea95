// What a case asks of the fluid, worked out before anything is allocated.
#include "grid/flow.h"

#include <math.h>

// The lists of cut faces and cells, for a typical body. Each cell of a surface takes a few kilobytes.
static const double CUT_LIST_BYTES_PER_CELL = 8;

static Box face_layer(const Lattice *lattice, int face) {
    return box_layer(lattice_box(lattice), face / 2, face % 2 ? lattice->cells[face / 2] : -1);
}

// Widens `interval` by an expression's values at time zero, if there is one.
static bool survey(Expression *expression, const Lattice *lattice, int location, Box box, Interval *interval,
                   Error *error) {
    Interval found = INTERVAL_EMPTY;
    const bool finite = !expression || samples_survey(expression, lattice, location, box, &found, error);
    *interval = interval_join(*interval, found);
    return finite;
}

static bool survey_component(FluidCase source, const Lattice *lattice, int axis, double *speed, Motion *motion,
                             Error *error) {
    const FluidSettings *settings = source.settings;
    Interval velocity = {0, 0}, force = {0, 0}, walls = {0, 0};
    bool finite = survey(settings->velocity[axis], lattice, axis, inner_faces(lattice, axis), &velocity, error) &&
                  survey(settings->body_force[axis], lattice, axis, inner_faces(lattice, axis), &force, error);
    for (int face = 0; face < FACE_COUNT && finite; face++)
        finite = survey(source.scene->domain.boundaries[face].velocity[axis], lattice, axis, face_layer(lattice, face),
                        &walls, error);
    *speed =
        fmax(interval_peak(velocity), settings->bulk.enabled ? fabs(settings->bulk.mean[axis]) : 0) + settings->noise;
    motion->force[axis] = interval_peak(force);
    motion->wall_speed[axis] = interval_peak(walls);
    return finite;
}

static bool survey_scalar(FluidCase source, const Lattice *lattice, int index, Motion *motion, Error *error) {
    const ScalarSettings *scalar = fluid_scalar(source.settings, index);
    Interval values = INTERVAL_EMPTY, supply = {0, 0}, fluxes = {0, 0};
    bool finite = survey(scalar->initial, lattice, CELL_CENTRE, lattice_box(lattice), &values, error) &&
                  survey(scalar->source, lattice, CELL_CENTRE, lattice_box(lattice), &supply, error);
    for (int face = 0; face < FACE_COUNT && finite; face++) {
        const ScalarCondition condition = fluid_scalar_condition(source, face, index);
        finite = survey(condition_given(condition), lattice, CELL_CENTRE, face_layer(lattice, face),
                        condition.value ? &values : &fluxes, error);
    }
    double gravity[3];
    fluid_gravity(source, 0, gravity);
    motion_add_buoyancy(motion, gravity,
                        scalar->expansion * fmax(values.high - scalar->reference, scalar->reference - values.low),
                        scalar->expansion * interval_peak(supply));
    return finite;
}

static bool survey_motion(FluidCase source, const Lattice *lattice, Motion *motion, Error *error) {
    *motion = (Motion){0};
    for (int axis = 0; axis < lattice->dim; axis++) {
        double speed;
        if (!survey_component(source, lattice, axis, &speed, motion, error))
            return false;
        motion->speed_squared += speed * speed;
        motion->crossing_rate += speed / lattice->spacing[axis];
    }
    for (int i = 0; i < source.settings->scalars.count; i++)
        if (!survey_scalar(source, lattice, i, motion, error))
            return false;
    return true;
}

static FluidTraits traits_of(FluidCase source, const Lattice *lattice) {
    const FluidSettings *settings = source.settings;
    const Integrator *integrator = integrator_at(settings->integrator);
    FluidTraits traits = {.has_obstacles = source.scene->obstacles.count > 0,
                          .is_stretched = lattice_stretched_count(lattice) > 0,
                          .is_linearised = integrator->family == INTEGRATORS_LINEARISED};
    traits.may_be_implicit =
        traits.is_linearised || (settings->diffusion != DIFFUSION_EXPLICIT && settings->kinematic_viscosity > 0 &&
                                 integrator->implicit_weight > 0);
    for (int face = 0; face < FACE_COUNT; face++)
        traits.is_open |= face_is_open(&source.scene->domain, face);
    traits.is_upwind = settings->advection == ADVECTION_AUTO
                           ? traits.has_obstacles || traits.is_open || traits.is_linearised
                           : settings->advection == ADVECTION_UPWIND;
    traits.halo = traits.has_obstacles || traits.is_open || traits.is_upwind || settings->scalars.count ? 2 : 1;
    return traits;
}

static double memory_needed(FluidCase source, const FluidPlan *plan) {
    const FluidSettings *settings = source.settings;
    const FluidTraits traits = plan->traits;
    const Layout *layout = &plan->pressure.layout;
    const int dim = layout->lattice.dim;
    const Block block = block_create(layout, layout_ranks(layout) - 1, traits.halo);
    const Integrator *integrator = integrator_at(settings->integrator);
    const int reals = dim * (flow_register_count(integrator) + traits.may_be_implicit) + 1 + settings->scalars.count +
                      settings->turbulence.enabled + (plan->pressure.iterative ? integrator->stage_count + 1 : 0);
    const int floats = (traits.has_obstacles ? dim + 1 + flow_solves_lines(source, traits) : 0) +
                       (traits.is_stretched && plan->pressure.iterative ? dim : 0);
    const double halo_cells = (double)(box_volume(box_grown(block.box, dim, traits.halo)) - box_volume(block.box));
    double bytes =
        (reals * (double)block.length + (double)momentum_pending_count(&block) + 2 * dim * halo_cells) * sizeof(real) +
        (floats * (double)sizeof(float) + traits.has_obstacles * CUT_LIST_BYTES_PER_CELL) * (double)block.length;
    for (int axis = 0; axis < dim; axis++)
        bytes += samples_bytes(settings->body_force[axis], block.box);
    for (int i = 0; i < settings->scalars.count; i++)
        bytes += samples_bytes(fluid_scalar(settings, i)->source, block.box);
    return bytes + plan->pressure.bytes;
}

// Implicit diffusion takes memory, and state in checkpoints. So a case that does not gain from it at the start, when
// the flow is usually at its slowest, goes without.
static void plan_first_step(FluidCase source, FluidPlan *plan) {
    const TimeSettings *time = source.time;
    StepLimit limit;
    step_limit_create(&limit, source, plan);
    const double dt =
        isnan(time->dt) ? fmin(time->cfl * step_limit(&limit, plan->initial_motion, 0), time->max_dt) : time->dt;
    const bool is_viscous = isnan(time->dt) ||
                            dt * step_limit_diffusion_rate(&limit) > limit.integrator->real_limit / 2 ||
                            step_limit_is_always_implicit(&limit);
    plan->implicit_axes = is_viscous ? step_limit_implicit_axes(&limit, plan->initial_motion, dt) : 0;
    limit.may_be_implicit = plan->traits.may_be_implicit = plan->implicit_axes != 0;
    plan->stable_step = step_limit(&limit, plan->initial_motion, 0);
    step_limit_destroy(&limit);
}

bool fluid_plan(FluidCase source, int ranks, FluidPlan *plan, Error *error) {
    const Lattice lattice = domain_lattice(&source.scene->domain);
    *plan =
        (FluidPlan){.traits = traits_of(source, &lattice), .integrator = integrator_name(source.settings->integrator)};
    if (!fluid_validate(source, error) ||
        !poisson_plan(source.pressure, &lattice, !plan->traits.has_obstacles, ranks, &plan->pressure, error) ||
        !survey_motion(source, &lattice, &plan->initial_motion, error) ||
        !solids_survey(source, &lattice, &plan->warning, error))
        return false;
    plan_first_step(source, plan);
    plan->bytes = memory_needed(source, plan);
    return true;
}

void fluid_plan_for_impulse(FluidPlan *plan) {
    const Layout *layout = &plan->pressure.layout;
    plan->traits.takes_impulse = true;
    plan->bytes += layout->lattice.dim * block_largest_bytes(layout, plan->traits.halo, sizeof(real));
}
