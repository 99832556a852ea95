// The fluid's lifetime: its arrays and plans, and the list of its state.
#include "grid/flow.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// A jump in an inflow or a motion is crossed in a very short step, whose pressure is an impulse. The next step starts
// from that pressure, and must not let it act for long.
static const double FASTEST_STEP_GROWTH = 3;

static double stable_step(void *self) {
    const Flow *flow = self;
    const double accurate = flow->control.next > 0 ? flow->control.next : INFINITY;
    const double stable = fmin(step_limit(&flow->step_limit, flow->measures.motion, flow->time), accurate);
    const bool follows_last = flow_shows_mean_pressure(flow->traits) && flow->last_dt > 0;
    return follows_last ? fmin(stable, FASTEST_STEP_GROWTH * flow->last_dt) : stable;
}

static void destroy(void *self) {
    Flow *flow = self;
    const Block *block = &flow->block;
    poisson_destroy(flow->poisson);
    for (int axis = 0; axis < 3; axis++) {
        for (int r = 0; r < REGISTER_COUNT; r++)
            block_free(block, flow->registers[r][axis], sizeof(real));
        if (flow->weights[axis] != flow->solids.apertures[axis])
            block_free(block, flow->weights[axis], sizeof(float));
        block_free(block, flow->impulse.pending[axis], sizeof(real));
        samples_destroy(&flow->force[axis]);
        exchange_destroy(flow->high_faces[axis]);
        free(flow->cuts[axis]);
    }
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_destroy(flow, &flow->scalars[i]);
    block_free(block, flow->pressure, sizeof(real));
    block_free(block, flow->eddy_viscosity, sizeof(real));
    block_free(block, flow->sinks, sizeof(float));
    flow_pushes_destroy(flow->pushes);
    guess_destroy(&flow->guess);
    walls_destroy(&flow->walls);
    solids_destroy(&flow->solids);
    lines_destroy(flow->lines);
    exchange_destroy(flow->halo);
    exchange_destroy(flow->low_neighbours);
    step_limit_destroy(&flow->step_limit);
    metrics_destroy(&flow->metrics);
    state_destroy(&flow->state);
    free(flow->pending_rates);
    free(flow->scalars);
    free(flow->loads);
    free(flow);
}

// The last faces of a plain box are walls, which every rank can set for itself.
static void create_exchanges(Flow *flow) {
    const Block *block = &flow->block;
    Block *extended = &flow->with_last_faces;
    *extended = *block;
    for (int axis = 0; axis < block->dim; axis++) {
        flow->high_faces[axis] = exchange_create(flow->team, block, block, reach_of_divergence(axis));
        if (block->layout.lattice.periodic[axis] || !(flow->traits.is_open || flow->traits.has_obstacles))
            continue;
        const int64_t parts = block->layout.parts[axis];
        extended->layout.cuts[axis] = flow->cuts[axis] = ALLOCATE(int64_t, parts + 1);
        for (int64_t part = 0; part <= parts; part++)
            flow->cuts[axis][part] = layout_cut(&block->layout, axis, part) + (part == parts);
        extended->layout.lattice.cells[axis]++;
    }
    flow->low_neighbours = exchange_create(flow->team, block, block, reach_of_gradient(block->dim));
    flow->halo = exchange_create(flow->team, extended, extended, reach_all_round(block->dim, block->halo, true));
}

static void allocate(Flow *flow, const FluidPlan *plan) {
    const FluidSettings *settings = flow->source.settings;
    const Block *block = &flow->block;
    for (int axis = 0; axis < block->dim; axis++) {
        for (int r = 0; r < flow_register_count(flow->integrator); r++)
            flow->registers[r][axis] = block_allocate(block, sizeof(real));
        if (flow->traits.takes_impulse)
            flow->impulse.pending[axis] = block_allocate(block, sizeof(real));
        if (!expression_is_zero(settings->body_force[axis]))
            flow->force[axis] =
                samples_create(settings->body_force[axis], &block->layout.lattice, axis, flow_faces(flow, axis));
    }
    flow->velocity = flow->registers[REGISTER_STATE];
    flow->scratch = flow->registers[REGISTER_SUM];
    flow->pushes = flow_pushes_create(flow);
    flow->pressure = block_allocate(block, sizeof(real));
    flow->guess = guess_create(block, plan->pressure.iterative ? flow->integrator->stage_count : 0);
    flow->pending_rates = ALLOCATE(real, momentum_pending_count(block));
    flow->eddy_viscosity = settings->turbulence.enabled ? block_allocate(block, sizeof(real)) : NULL;
    flow->sinks = flow->traits.has_obstacles && flow_solves_lines(flow->source, flow->traits)
                      ? block_allocate(block, sizeof(float))
                      : NULL;
    flow->lines = lines_create(flow->team, block);
    flow->metrics = metrics_create(block);
    flow->walls =
        walls_create(block, &flow->source.scene->domain, settings->kinematic_viscosity, flow->traits.is_upwind);
    flow->loads = ALLOCATE(Load, scene_surface_count(flow->source.scene));
    flow->scalars = ALLOCATE(Scalar, flow_scalar_count(flow));
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_create(flow, i);
    solids_create(&flow->solids, flow->source, &flow->metrics);
    step_limit_create(&flow->step_limit, flow->source, plan);
    create_exchanges(flow);
}

static void declare_common_fields(Flow *flow) {
    enum { PRIMARY = FIELD_SHOWN | FIELD_PROBED };
    real *const *u = flow->velocity, *const *spare = flow->scratch;
    const bool is_3d = flow->block.dim == 3;
    const Field fields[] = {
        [FIELD_VELOCITY] = {"", 3, PRIMARY | FIELD_STAGGERED | FIELD_SAVED | FIELD_INHERITED, {u[0], u[1], u[2]}},
        [FIELD_PRESSURE] = {"", 1, PRIMARY, {spare[0]}, flow_derive_pressure},
        [FIELD_VORTICITY] =
            {"", 3, 0, {is_3d ? spare[0] : NULL, is_3d ? spare[1] : NULL, spare[is_3d ? 2 : 0]}, flow_derive_vorticity},
        [FIELD_Q_CRITERION] = {"", 1, 0, {spare[0]}, flow_derive_q_criterion},
    };
    for (int i = 0; i < LENGTH(fields); i++)
        state_add_field(&flow->state, fields[i], "%s", fluid_field_name(flow->source, i));
}

static void declare_state(Flow *flow) {
    const BulkSettings *bulk = &flow->source.settings->bulk;
    State *state = &flow->state;
    Measures *measures = &flow->measures;
    state->block = &flow->block;
    state_add_number(state, &measures->kinetic_energy, NUMBER_MONITORED, "fluid.kinetic_energy");
    state_add_number(state, &measures->max_divergence, NUMBER_MONITORED, "fluid.max_divergence");
    state_add_number(state, &measures->pressure_iterations, NUMBER_MONITORED | NUMBER_SAVED, "pressure.iterations");
    state_add_number(state, &measures->plausible_speed, NUMBER_SAVED, "plausible_speed");
    state_add_number(state, &flow->last_dt, NUMBER_SAVED, "dt");
    for (int axis = 0; axis < 3 && bulk->enabled; axis++)
        if (!isnan(bulk->mean[axis]))
            state_add_number(state, &flow->bulk_force[axis], NUMBER_MONITORED | NUMBER_SAVED, "fluid.bulk_force_%c",
                             "xyz"[axis]);
    if (flow->integrator->family == INTEGRATORS_ADAPTIVE)
        step_control_declare(&flow->control, state, FLUID_NAME);
    loads_declare_state(flow);

    declare_common_fields(flow);
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_declare_state(flow, i);
    if (flow->eddy_viscosity)
        state_add_field(state, (Field){"", 1, FIELD_AVERAGED, {flow->eddy_viscosity}}, EDDY_VISCOSITY_NAME);
    if (flow->traits.has_obstacles)
        state_add_field(state, (Field){"", 1, FIELD_SHOWN | FIELD_MASK, {flow->scratch[1]}, flow_derive_solid},
                        SOLID_NAME);
    if (flow_keeps_pressure(flow->traits))
        state_add_field(state, (Field){"", 1, FIELD_SAVED | FIELD_OPTIONAL, {flow->pressure}}, "pressure.last_step");
    if (flow->traits.takes_impulse)
        impulse_declare_state(flow);
    guess_declare_state(&flow->guess, state);
}

static Poisson *create_poisson(Flow *flow, Error *error) {
    PoissonProblem problem = {.block = &flow->block, .weights = {flow->weights[0], flow->weights[1], flow->weights[2]}};
    for (int face = 0; face < FACE_COUNT; face++)
        if (face_is(&flow->source.scene->domain, face, BOUNDARY_OUTFLOW))
            problem.boundaries[face / 2][face % 2] = POISSON_DIRICHLET;
    return poisson_create(flow->team, &problem, flow->source.pressure, error);
}

bool fluid_create(FluidCase source, const FluidPlan *plan, Team *team, Model *model, Text *note, Error *error) {
    static const ModelOperations OPERATIONS = {flow_seed,    flow_start,    flow_resume, stable_step,
                                               flow_advance, loads_measure, destroy,     .revise = flow_revise};
    Flow *flow = ALLOCATE(Flow, 1);
    flow->source = source;
    flow->traits = plan->traits;
    flow->team = team;
    flow->integrator = integrator_at(source.settings->integrator);
    flow->block = block_create(&plan->pressure.layout, team->rank, plan->traits.halo);
    *model = (Model){FLUID_NAME, &OPERATIONS, flow, &flow->state};
    allocate(flow, plan);
    declare_state(flow);
    solids_move(flow, (Step){0}, true);
    if (flow_scalar_count(flow) && flow->traits.has_obstacles && !flow->solids.any_moves)
        scalars_set_capacities(flow);
    if (!flow_agree(flow, error))
        return false;
    projection_create_weights(flow, plan->pressure.iterative);
    flow->poisson = create_poisson(flow, error);
    if (flow->poisson)
        *note = text_format("%s", poisson_note(flow->poisson));
    return flow->poisson != NULL;
}

Medium fluid_medium(const Model *model) {
    const Flow *flow = model->self;
    return (Medium){&flow->block, flow->velocity, model, flow->traits.takes_impulse ? flow->impulse.pending : NULL,
                    flow->solids.openness};
}
