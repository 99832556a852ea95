// Incompressible Navier-Stokes,
//
//     du/dt + div(u u) = -grad(p) / density + nu laplacian(u) + f,        div(u) = 0,
//
// by an explicit Runge-Kutta scheme with a projection after every stage. The projection is linear and leaves the step's
// starting field unchanged, so the integrator's other registers need none, and the scheme keeps its full order.
#include "grid/flow.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

const Option FLUID_OPTIONS[] = {
    {"density", OPTION_NUMBER, offsetof(FluidSettings, density), "1", .range = ABOVE(0), .unit = "mass/length^3",
     .help = "Scales the reported pressure."},
    {"kinematic_viscosity", OPTION_NUMBER, offsetof(FluidSettings, kinematic_viscosity), .required = true,
     .range = AT_LEAST(0), .unit = "length^2/time", .help = "The dynamic viscosity over the density."},
    {"integrator", OPTION_CHOICE, offsetof(FluidSettings, integrator), "rk3", .choice = integrator_name,
     .help = "The scheme in time."},
    {"velocity", OPTION_FORMULAS, offsetof(FluidSettings, velocity), "0", .unit = "length/time",
     .help = "The initial velocity, in x, y and z. It is projected, so it need not be free of divergence."},
    {"body_force", OPTION_FORMULAS, offsetof(FluidSettings, body_force), "0", .unit = "length/time^2",
     .help = "A force per unit mass, in x, y, z and t."},
    {0},
};

enum { VELOCITY, PRESSURE, VORTICITY, Q_CRITERION };

const char *fluid_field_name(FluidCase source, int index) {
    (void)source;
    static const char *const names[] = {[VELOCITY] = "velocity",
                                        [PRESSURE] = "pressure",
                                        [VORTICITY] = "vorticity",
                                        [Q_CRITERION] = "q_criterion",
                                        NULL};
    return names[index];
}

// Derived fields need the sum register, whatever the scheme.
static int register_count(const Integrator *integrator) {
    return integrator->register_count > REGISTER_SUM ? integrator->register_count : REGISTER_SUM + 1;
}

// The faces across `axis` that are not walls. Fields are evaluated only there, and may be singular on a wall.
static Box inner_faces(const Lattice *lattice, int axis) {
    Box faces = lattice_box(lattice);
    faces.low[axis] = !lattice->periodic[axis];
    return faces;
}

static bool survey_motion(FluidCase source, const Lattice *lattice, Motion *motion, Error *error) {
    const Box whole = lattice_box(lattice);
    double speed[3] = {0};
    *motion = (Motion){0};
    for (int axis = 0; axis < lattice->dim; axis++) {
        const Box faces = inner_faces(lattice, axis);
        if (!samples_survey(source.settings->velocity[axis], lattice, axis, faces, &speed[axis], error) ||
            !samples_survey(source.settings->body_force[axis], lattice, axis, faces, &motion->force[axis], error))
            return false;
        motion->speed_squared += speed[axis] * speed[axis];
        for (int face = 0; face < FACE_COUNT; face++) {
            Expression *sliding = source.scene->domain.boundaries[face].velocity[axis];
            const Box wall = box_layer(whole, face / 2, face % 2 ? lattice->cells[face / 2] : -1);
            double peak = 0;
            if (sliding && !samples_survey(sliding, lattice, axis, wall, &peak, error))
                return false;
            motion->wall_speed[axis] = fmax(motion->wall_speed[axis], peak);
        }
    }
    motion->crossing_rate = step_limit_per_cell(lattice, speed);
    return true;
}

static double memory_needed(FluidCase source, const PoissonPlan *pressure) {
    const Layout *layout = &pressure->layout;
    const int dim = layout->lattice.dim;
    const Block block = block_create(layout, layout_ranks(layout) - 1, 1);
    const Integrator *integrator = integrator_at(source.settings->integrator);
    const int arrays = dim * register_count(integrator) + 1 + (pressure->iterative ? integrator->stage_count + 1 : 0);
    const double halo_cells = (double)(box_volume(box_grown(block.box, dim, 1)) - box_volume(block.box));
    double bytes =
        (arrays * (double)block.length + (double)momentum_pending_count(&block) + 2 * dim * halo_cells) * sizeof(real);
    for (int axis = 0; axis < dim; axis++)
        bytes += samples_bytes(source.settings->body_force[axis], block.box);
    return bytes + pressure->bytes;
}

bool fluid_plan(FluidCase source, int ranks, FluidPlan *plan, Error *error) {
    const Lattice lattice = domain_lattice(&source.scene->domain);
    if (!poisson_plan(source.pressure, &lattice, true, ranks, &plan->pressure, error) ||
        !survey_motion(source, &lattice, &plan->initial_motion, error))
        return false;
    StepLimit limit;
    step_limit_create(&limit, source, plan->initial_motion);
    plan->stable_step = step_limit(&limit, plan->initial_motion, 0);
    plan->integrator = limit.integrator->name;
    plan->bytes = memory_needed(source, &plan->pressure);
    return true;
}

// Evaluates the forces and wall velocities. A failure waits in `local_error`, so that this rank keeps in step.
static void drive(Flow *flow, double time) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_BOUNDARIES);
    walls_update(&flow->walls, time, &flow->local_error);
    timer_enter(&flow->team->timer, PHASE_MOMENTUM);
    for (int axis = 0; axis < flow->block.dim; axis++)
        if (flow->force[axis].values)
            samples_update(&flow->force[axis], time, &flow->local_error);
    timer_leave(&flow->team->timer, outer);
}

static bool perform_stage(void *self, const Stage *stage, double dt, Step span, Error *error) {
    Flow *flow = self;
    const Motion *motion = &flow->measures.motion;
    const double rate_scale =
        motion->crossing_rate + dt * step_limit_per_cell(&flow->block.layout.lattice, motion->force);
    PoissonResult result;

    momentum_apply_stage(flow, stage, dt);
    drive(flow, span.end);
    const bool solved = projection_solve(flow, flow->velocity, span.dt, rate_scale, &result, error);
    projection_correct(flow, span.dt);

    const Phase outer = timer_enter(&flow->team->timer, PHASE_PRESSURE);
    guess_learn(&flow->guess, flow->pressure);
    timer_leave(&flow->team->timer, outer);
    flow->measures.pressure_iterations = fmax(flow->measures.pressure_iterations, (double)result.iterations);
    if (timer_is_stepping(&flow->team->timer)) {
        flow->state.pressure_solves++;
        flow->state.pressure_iterations += (double)result.iterations;
    }
    return solved;
}

static bool agree(Flow *flow, Error *error) {
    if (team_agree(flow->team, &flow->local_error))
        return true;
    *error = flow->local_error;
    return false;
}

static bool advance(void *self, Step step, Error *error) {
    Flow *flow = self;
    flow->measures.pressure_iterations = 0;
    const bool solved = integrator_advance(flow->integrator, perform_stage, flow, step, error);
    flow->time = step.end;
    measures_update(flow);
    if (agree(flow, error))
        return solved && measures_check(flow, step.dt, error);
    error->status = STATUS_NUMERICAL;
    return false;
}

static double stable_step(void *self) {
    const Flow *flow = self;
    return step_limit(&flow->step_limit, flow->measures.motion, flow->time);
}

static void destroy(void *self) {
    Flow *flow = self;
    const Block *block = &flow->block;
    poisson_destroy(flow->poisson);
    for (int axis = 0; axis < 3; axis++) {
        for (int r = 0; r < REGISTER_COUNT; r++)
            block_free(block, flow->registers[r][axis], sizeof(real));
        samples_destroy(&flow->force[axis]);
        exchange_destroy(flow->high_faces[axis]);
    }
    block_free(block, flow->pressure, sizeof(real));
    guess_destroy(&flow->guess);
    free(flow->pending_rates);
    walls_destroy(&flow->walls);
    exchange_destroy(flow->halo);
    exchange_destroy(flow->low_neighbours);
    state_destroy(&flow->state);
    free(flow);
}

static void allocate(Flow *flow, const FluidPlan *plan) {
    const Block *block = &flow->block;
    const Lattice *lattice = &block->layout.lattice;
    for (int axis = 0; axis < block->dim; axis++) {
        for (int r = 0; r < register_count(flow->integrator); r++)
            flow->registers[r][axis] = block_allocate(block, sizeof(real));
        Expression *force = flow->source.settings->body_force[axis];
        if (!expression_is_zero(force))
            flow->force[axis] =
                samples_create(force, lattice, axis, box_intersection(block->box, inner_faces(lattice, axis)));
        flow->high_faces[axis] = exchange_create(flow->team, block, block, reach_of_divergence(axis));
    }
    flow->low_neighbours = exchange_create(flow->team, block, block, reach_of_gradient(block->dim));
    flow->halo = exchange_create(flow->team, block, block, reach_all_round(block->dim, 1, true));
    flow->velocity = flow->registers[REGISTER_STATE];
    flow->pressure = block_allocate(block, sizeof(real));
    flow->guess = guess_create(block, plan->pressure.iterative ? flow->integrator->stage_count : 0);
    flow->pending_rates = ALLOCATE(real, momentum_pending_count(block));
    flow->walls = walls_create(block, &flow->source.scene->domain);
}

static void declare_state(Flow *flow) {
    real *const *u = flow->velocity, *const *spare = flow->registers[REGISTER_SUM];
    const bool is_3d = flow->block.dim == 3;
    const Field shown[] = {
        [VELOCITY] = {"",
                      3,
                      FIELD_STAGGERED | FIELD_SHOWN | FIELD_PROBED | FIELD_SAVED | FIELD_INHERITED,
                      {u[0], u[1], u[2]}},
        [PRESSURE] = {"", 1, FIELD_SHOWN | FIELD_PROBED, {flow->pressure}, flow_derive_pressure},
        [VORTICITY] =
            {"", 3, 0, {is_3d ? spare[0] : NULL, is_3d ? spare[1] : NULL, spare[is_3d ? 2 : 0]}, flow_derive_vorticity},
        [Q_CRITERION] = {"", 1, 0, {spare[0]}, flow_derive_q_criterion},
    };
    State *state = &flow->state;
    Measures *measures = &flow->measures;
    state->block = &flow->block;
    for (int i = 0; i < LENGTH(shown); i++)
        state_add_field(state, shown[i], "%s", fluid_field_name(flow->source, i));
    state_add_number(state, &measures->kinetic_energy, NUMBER_MONITORED, "fluid.kinetic_energy");
    state_add_number(state, &measures->max_divergence, NUMBER_MONITORED, "fluid.max_divergence");
    state_add_number(state, &measures->pressure_iterations, NUMBER_MONITORED | NUMBER_SAVED, "pressure.iterations");
    state_add_number(state, &measures->plausible_speed, NUMBER_SAVED, "plausible_speed");
    guess_declare_state(&flow->guess, state);
}

static bool seed(void *self, Error *error) {
    Flow *flow = self;
    const Block *block = &flow->block;
    const Lattice *lattice = &block->layout.lattice;
    for (int axis = 0; axis < block->dim; axis++) {
        const Box faces = box_intersection(block->box, inner_faces(lattice, axis));
        Samples initial = samples_create(flow->source.settings->velocity[axis], lattice, axis, faces);
        samples_update(&initial, 0, &flow->local_error);
        for (Row row = row_first(block, faces); row.valid; row_next(&row))
            samples_add_to_row(&initial, &row, flow->velocity[axis] + row.index);
        samples_destroy(&initial);
    }
    return agree(flow, error);
}

static bool start(void *self, Error *error) {
    Flow *flow = self;
    PoissonResult result;
    drive(flow, 0);
    if (!agree(flow, error))
        return false;
    measures_update(flow);
    if (!projection_solve(flow, flow->velocity, 1, flow->measures.motion.crossing_rate, &result, error))
        return error_prefix(error, "projecting the initial velocity: ");
    projection_correct(flow, 1);
    measures_update(flow);
    flow->measures.pressure_iterations = (double)result.iterations;
    return measures_check(flow, 0, error);
}

static bool resume(void *self, double time, Error *error) {
    Flow *flow = self;
    flow->time = time;
    drive(flow, time);
    projection_fill_halo(flow);
    measures_update(flow);
    return agree(flow, error);
}

bool fluid_create(FluidCase source, const FluidPlan *plan, Team *team, Model *model, Text *note, Error *error) {
    static const ModelOperations OPERATIONS = {seed, start, resume, stable_step, advance, .destroy = destroy};
    Flow *flow = ALLOCATE(Flow, 1);
    flow->source = source;
    flow->team = team;
    flow->integrator = integrator_at(source.settings->integrator);
    flow->block = block_create(&plan->pressure.layout, team->rank, 1);
    *model = (Model){FLUID_NAME, &OPERATIONS, flow, &flow->state};
    allocate(flow, plan);
    declare_state(flow);
    step_limit_create(&flow->step_limit, source, plan->initial_motion);
    flow->poisson = poisson_create(team, &(PoissonProblem){.block = &flow->block}, source.pressure, error);
    if (flow->poisson)
        *note = text_format("%s", poisson_note(flow->poisson));
    return flow->poisson != NULL;
}
