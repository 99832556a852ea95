// The states that the fluid goes on from, other than that of its last step: a new one, a written one and a saved one.
#include "grid/flow.h"

#include "core/random.h"

#include <math.h>

// Obstacles take back part of a shift in the bulk velocity, so the first state is shifted until this little is missing.
static const double BULK_TOLERANCE = 1e-3;
enum { MOST_BULK_ROUNDS = 50 };

// Keyed on the face's place in the whole lattice, so that it does not depend on the ranks.
static void add_noise(const Flow *flow, int axis) {
    const int64_t *cells = flow->block.layout.lattice.cells;
    const double size = flow->source.settings->noise;
    for (Row row = row_first(&flow->block, flow_faces(flow, axis)); row.valid && size > 0; row_next(&row)) {
        const int64_t first = ((axis * cells[2] + row.cell[2]) * cells[1] + row.cell[1]) * cells[0] + row.cell[0];
        for (int64_t i = 0; i < row.length; i++)
            flow->velocity[axis][row.index + i] +=
                (real)(size * flow_apertures(flow, axis, row.index)[i] *
                       (2 * random_uniform((uint64_t)flow->source.scene->seed, (uint64_t)(first + i)) - 1));
    }
}

bool flow_seed(void *self, Error *error) {
    Flow *flow = self;
    for (int axis = 0; axis < flow->block.dim; axis++)
        samples_add_to_field(flow->source.settings->velocity[axis], &flow->block, axis, flow_faces(flow, axis),
                             flow->velocity[axis], &flow->local_error);
    solids_blend(flow);
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_seed(flow, &flow->scalars[i]);
    return flow_agree(flow, error);
}

// All that follows from the velocity and the scalars.
static bool settle(Flow *flow, Error *error) {
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_drive(flow, &flow->scalars[i], flow->time, true);
    solids_begin_step(flow);
    measures_update(flow);
    flow_add_buoyancy_to_motion(flow);
    return flow_agree(flow, error);
}

static void fill_solids(Flow *flow) {
    for (int axis = 0; axis < flow->block.dim; axis++)
        solids_fill(flow, axis, 1);
}

static bool project_first_state(Flow *flow, Error *error) {
    const BulkSettings *bulk = &flow->source.settings->bulk;
    fill_solids(flow);
    for (int round = 0; round < MOST_BULK_ROUNDS; round++) {
        double shifts[3] = {0}, missing = 0, wanted = 0;
        if (bulk->enabled)
            forces_hold_bulk(flow, 0, shifts);
        measures_update(flow);
        if (!flow_project(flow, 1, error))
            return error_prefix(error, "projecting the initial velocity: ");
        for (int axis = 0; axis < 3 && bulk->enabled; axis++) {
            missing = fmax(missing, fabs(shifts[axis]));
            wanted = fmax(wanted, fabs(bulk->mean[axis]));
        }
        if (!flow->traits.has_obstacles || missing <= BULK_TOLERANCE * wanted)
            break;
    }
    return true;
}

static bool settle_first_state(Flow *flow, Error *error) {
    if (!settle(flow, error) || !measures_check(flow, 0, error))
        return false;
    if (!flow_keeps_pressure(flow->traits))
        return true;
    const bool solved = flow_solve_for_present_pressure(flow, flow->pressure, error);
    projection_fill_pressure_halo(flow);
    return solved;
}

bool flow_start(void *self, Error *error) {
    Flow *flow = self;
    flow_drive(flow, 0);
    for (int axis = 0; axis < flow->block.dim; axis++)
        add_noise(flow, axis);
    return flow_agree(flow, error) && project_first_state(flow, error) && settle_first_state(flow, error);
}

// The pressure that removes the divergence is no part of the flow, which goes on from that of its last step.
static bool project_changed_velocity(Flow *flow, Error *error) {
    fill_solids(flow);
    projection_fill_halo(flow, flow->velocity);
    measures_update(flow);
    block_copy(&flow->block, flow->pressure, flow->scratch[0], sizeof(real));
    bool solved = flow_project(flow, flow->last_dt, error);
    if (solved && sizeof(real) < sizeof(double)) // it is far larger than a step's, and so is what its rounding leaves
        solved = flow_project(flow, flow->last_dt, error);
    block_copy(&flow->block, flow->scratch[0], flow->pressure, sizeof(real));
    return solved || error_prefix(error, "projecting the velocity that was written: ");
}

bool flow_revise(void *self, Error *error) {
    Flow *flow = self;
    const bool has_new_velocity = flow->state.changes & CHANGED_MOTION;
    flow->shows_pressure = false;
    if (flow->last_dt == 0) {
        flow->has_loads = false;
        projection_fill_halo(flow, flow->velocity);
        return (!has_new_velocity || project_first_state(flow, error)) && settle_first_state(flow, error);
    }
    if ((has_new_velocity && !project_changed_velocity(flow, error)) || !settle(flow, error))
        return false;
    for (int i = 0; i < flow_scalar_count(flow); i++)
        scalar_measure(flow, &flow->scalars[i]);
    Measures *measures = &flow->measures;
    measures->plausible_speed = fmax(measures->plausible_speed, sqrt(measures->motion.speed_squared));
    return true;
}

bool flow_resume(void *self, double time, Error *error) {
    Flow *flow = self;
    flow->time = time;
    flow->has_loads = true; // from the checkpoint
    flow_drive(flow, time);
    if (!flow_move_obstacles(flow, (Step){time, 0, time}, error))
        return false;
    projection_fill_halo(flow, flow->velocity);
    projection_fill_pressure_halo(flow);
    return settle(flow, error);
}
