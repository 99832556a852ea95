// The implicit part of a stage: tridiagonal solves for the change from a base, u0, which the start register holds. With
// u* the integrator's result, t the time that the stage has reached, and the pressure that of the stage before,
//
//     (1 - w t Jx) (1 - w t Jy) (1 - w t Jz) (u - u0) = u* - u0 + t (L u0 - grad(p)).
//
// - An explicit scheme leaves L = nu laplacian out of u* along the implicit axes. Then J is L, w is 1/2 and the base is
//   the start of the step, which makes this the trapezoidal rule.
// - A linearised scheme leaves nothing out, so L is zero. The base is the stage before, and J is viscosity together
//   with advection by the base, in first-order upwind form where the cell Reynolds number passes 2.
//
// The factors (Douglas, 1962), the pressure and a rough J err only in proportion to the change. So both schemes are
// second order, and a steady state does not depend on the step. The pressure's gradient is given back afterwards, for
// the projection to find the whole of the new one.
#include "grid/flow.h"

KERNEL Wide pressure_gradient(const Flow *flow, const RowMetrics *along, ptrdiff_t index, int64_t i, int axis) {
    const real *pressure = flow->pressure + index + i;
    return (wide_load(pressure) - wide_load_unaligned(pressure - (axis ? flow->block.stride[axis] : 1))) *
           wide_metric(along, METRIC_INVERSE_GAP, axis, i, 0);
}

KERNEL void set_change(const Flow *flow, const Row *row, real time, int dim, unsigned split_axes) {
    const RowMetrics along = metrics_along(&flow->metrics, row);
    const FaceField starts = flow_face_field(flow, flow->registers[REGISTER_START]);
    const real viscosity = (real)flow->source.settings->kinematic_viscosity;
    real *const velocity[3] = {flow->velocity[0], flow->velocity[1], flow->velocity[2]};
    for (int64_t i = 0; i < row->length; i += LANES) {
        const ptrdiff_t at = row->index + i;
        Wide change[3];
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++) {
            const real *start = starts.components[axis] + at;
            const Wide here = wide_load(start);
            Wide curvature = {0};
            __builtin_prefetch(start + 2 * starts.stride[1] + (split_axes & 4 ? starts.stride[2] : 0), 0, 2);
#pragma GCC unroll 3
            for (int across = 0; across < dim; across++)
                if (split_axes & 1U << across)
                    curvature += wide_metric(&along, across == axis ? METRIC_FACE_BELOW : METRIC_BELOW, across, i, 0) *
                                     (wide_load_unaligned(start - starts.stride[across]) - here) +
                                 wide_metric(&along, across == axis ? METRIC_FACE_ABOVE : METRIC_ABOVE, across, i, 0) *
                                     (wide_load_unaligned(start + starts.stride[across]) - here);
            change[axis] = time * (viscosity * curvature - pressure_gradient(flow, &along, row->index, i, axis)) - here;
        }
        __builtin_prefetch(flow->pressure + at + 2 * starts.stride[1], 0, 2);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            wide_store(velocity[axis] + at,
                       wide_load(velocity[axis] + at) + wide_keep(change[axis], wide_first(row->length - i)));
    }
}

// Faces that bound the domain get a meaningless value, which is replaced later.
void implicit_turn_row_to_change(const Flow *flow, const Row *row, double time) {
    const Row own = *row;
    if (flow->block.dim == 3)
        set_change(flow, &own, (real)time, 3, flow_split_axes(flow));
    else
        set_change(flow, &own, (real)time, 2, flow_split_axes(flow));
}

KERNEL void add_change_to_start(const Flow *flow, real time, int dim) {
    const FaceField starts = flow_face_field(flow, flow->registers[REGISTER_START]);
    real *const velocity[3] = {flow->velocity[0], flow->velocity[1], flow->velocity[2]};
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const float *const open[3] = {flow_apertures(flow, 0, row.index), flow_apertures(flow, 1, row.index),
                                      flow_apertures(flow, 2, row.index)};
        for (int64_t i = 0; i < row.length; i += LANES) {
            const ptrdiff_t at = row.index + i;
            Wide added[3];
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                added[axis] =
                    wide_load(starts.components[axis] + at) +
                    time * wide_load_floats(open[axis] + i) * pressure_gradient(flow, &along, row.index, i, axis);
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                wide_store(velocity[axis] + at,
                           wide_load(velocity[axis] + at) + wide_keep(added[axis], wide_first(row.length - i)));
        }
    }
}

static LineEnd line_end(const Domain *domain, int face, int component) {
    if (face_is(domain, face, BOUNDARY_OUTFLOW))
        return LINE_END_EVEN;
    if (component == face / 2)
        return LINE_END_ZERO;
    return face_is(domain, face, BOUNDARY_SLIP) ? LINE_END_EVEN : LINE_END_ODD;
}

static void solve_along(Flow *flow, int component, int axis, double time) {
    const Domain *domain = &flow->source.scene->domain;
    real *const *metric = flow->metrics.values[axis];
    const double weighted_time = flow->integrator->implicit_weight * time;
    LineSystem system = {
        axis,
        inner_faces(&flow->block.layout.lattice, component),
        metric[component == axis ? METRIC_FACE_BELOW : METRIC_BELOW],
        metric[component == axis ? METRIC_FACE_ABOVE : METRIC_ABOVE],
        {line_end(domain, 2 * axis, component), line_end(domain, 2 * axis + 1, component)},
        .sinks = flow->sinks,
        .weight = weighted_time * flow->source.settings->kinematic_viscosity,
        .sink_weight = 1,
    };
    if (flow->traits.is_linearised)
        system.current =
            (LineCurrent){flow->registers[REGISTER_START][axis], flow->block.stride[component],
                          metric[component == axis ? METRIC_INVERSE_GAP : METRIC_INVERSE_WIDTH], weighted_time};
    lines_solve(flow->lines, &system, flow->velocity[component]);
}

// With the halo, which L and J need.
static void take_base(Flow *flow) {
    real **start = flow->registers[REGISTER_START];
    const Phase outer = timer_enter(&flow->team->timer, PHASE_DIFFUSION);
    for (int axis = 0; axis < flow->block.dim; axis++) {
        start[axis] = start[axis] ? start[axis] : block_allocate(&flow->block, sizeof(real));
        block_copy(&flow->block, flow->velocity[axis], start[axis], sizeof(real));
    }
    timer_leave(&flow->team->timer, outer);
}

static void set_walls(Flow *flow, real *const field[3], double time) {
    walls_update(&flow->walls, time, &flow->local_error);
    walls_let_in(&flow->walls, field, flow->solids.apertures, false);
    solids_cross_openings(&flow->solids, field);
    if (flow->traits.is_open)
        projection_fill_halo(flow, field);
    else
        walls_apply(&flow->walls, field);
}

// The lines take the faces of the domain as unchanged. To make up for that, what they solve for sees those faces w t
// later: L u0, or a linearised scheme's first rate. Its second sees them as much earlier, which restores the mean.
void implicit_begin_stage(Flow *flow, const Stage *stage, Step span) {
    const bool is_first = stage == flow->integrator->stages, is_linearised = flow->traits.is_linearised;
    const double lead = flow->integrator->implicit_weight * span.dt;
    if (is_first || is_linearised)
        take_base(flow);
    if (flow->walls.changes && is_linearised)
        set_walls(flow, flow->velocity, is_first ? span.start + lead : span.end - lead);
    else if (flow->walls.changes)
        set_walls(flow, flow->registers[REGISTER_START], span.start + lead);
}

void implicit_finish_stage(Flow *flow, Step span, double share_of_step) {
    const int dim = flow->block.dim;
    const Phase outer = timer_enter(&flow->team->timer, PHASE_DIFFUSION);
    for (int component = 0; component < dim; component++) {
        solids_constrain_change(flow, component, span.dt, share_of_step);
        for (int axis = 0; axis < dim; axis++)
            if (flow->implicit_axes & 1U << axis)
                solve_along(flow, component, axis, span.dt);
        solids_clear_sinks(flow, component);
    }
    if (dim == 3)
        add_change_to_start(flow, (real)span.dt, 3);
    else
        add_change_to_start(flow, (real)span.dt, 2);
    for (int component = 0; component < dim; component++)
        solids_fill(flow, component, share_of_step);
    timer_leave(&flow->team->timer, outer);
}
