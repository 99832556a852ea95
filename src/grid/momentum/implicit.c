// The viscous term along the implicit axes, by the trapezoidal rule from the start of the step, u0, over the time t
// that a stage has reached. With u* the integrator's result for the other terms, and L = nu laplacian,
//
//     (1 - t Lx / 2) (1 - t Ly / 2) (1 - t Lz / 2) (u - u0) = u* - u0 + t (L u0 - grad(p)).
//
// The factors (Douglas, 1962) and the pressure, which is that of the stage before, err only in proportion to the
// change. So the scheme is second order, and a steady state does not depend on the step. That pressure's gradient is
// given back afterwards, for the projection to find the whole of the new one.
#include "grid/flow.h"

void implicit_begin_step(Flow *flow) {
    real **start = flow->registers[REGISTER_START];
    const Phase outer = timer_enter(&flow->team->timer, PHASE_DIFFUSION);
    for (int axis = 0; axis < flow->block.dim; axis++) {
        start[axis] = start[axis] ? start[axis] : block_allocate(&flow->block, sizeof(real));
        block_copy(&flow->block, flow->velocity[axis], start[axis], sizeof(real));
    }
    timer_leave(&flow->team->timer, outer);
}

KERNEL Wide pressure_gradient(const Flow *flow, const RowMetrics *along, ptrdiff_t index, int64_t i, int axis) {
    const real *pressure = flow->pressure + index + i;
    return (wide_load(pressure) - wide_load_unaligned(pressure - flow->block.stride[axis])) *
           wide_metric(along, METRIC_INVERSE_GAP, axis, i, 0);
}

// The velocity becomes the right-hand side. Faces that bound the domain get a meaningless value, replaced later.
KERNEL void set_change(const Flow *flow, real time, int axis) {
    const Block *block = &flow->block;
    const real viscosity = (real)flow->source.settings->kinematic_viscosity;
    const unsigned implicit_axes = flow->implicit_axes;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const real *start = flow->registers[REGISTER_START][axis] + row.index;
        real *velocity = flow->velocity[axis] + row.index;
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Wide here = wide_load(start + i), explicit_result = wide_load(velocity + i);
            Wide curvature = {0};
#pragma GCC unroll 3
            for (int across = 0; across < 3; across++)
                if (implicit_axes & 1U << across)
                    curvature += wide_metric(&along, across == axis ? METRIC_FACE_BELOW : METRIC_BELOW, across, i, 0) *
                                     (wide_load_unaligned(start + i - block->stride[across]) - here) +
                                 wide_metric(&along, across == axis ? METRIC_FACE_ABOVE : METRIC_ABOVE, across, i, 0) *
                                     (wide_load_unaligned(start + i + block->stride[across]) - here);
            const Wide rate = viscosity * curvature - pressure_gradient(flow, &along, row.index, i, axis);
            wide_store(velocity + i,
                       wide_select(wide_first(row.length - i), explicit_result - here + time * rate, explicit_result));
        }
    }
}

KERNEL void add_change_to_start(const Flow *flow, real time, int axis) {
    const Block *block = &flow->block;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const real *start = flow->registers[REGISTER_START][axis] + row.index;
        const float *open = flow_apertures(flow, axis, row.index);
        real *velocity = flow->velocity[axis] + row.index;
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Wide given_back =
                time * wide_load_floats(open + i) * pressure_gradient(flow, &along, row.index, i, axis);
            wide_store(velocity + i, wide_load(velocity + i) +
                                         wide_keep(wide_load(start + i) + given_back, wide_first(row.length - i)));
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
    const LineSystem system = {
        axis,
        inner_faces(&flow->block.layout.lattice, component),
        metric[component == axis ? METRIC_FACE_BELOW : METRIC_BELOW],
        metric[component == axis ? METRIC_FACE_ABOVE : METRIC_ABOVE],
        {line_end(domain, 2 * axis, component), line_end(domain, 2 * axis + 1, component)},
        .sinks = flow->sinks,
        .weight = time * flow->source.settings->kinematic_viscosity / 2,
        .sink_weight = 1,
    };
    lines_solve(flow->lines, &system, flow->velocity[component]);
}

KERNEL void apply_to(Flow *flow, Step span, double share_of_step, int component) {
    if (component >= flow->block.dim)
        return;
    set_change(flow, (real)span.dt, component);
    solids_constrain_change(flow, component, span.dt, share_of_step);
    for (int axis = 0; axis < flow->block.dim; axis++)
        if (flow->implicit_axes & 1U << axis)
            solve_along(flow, component, axis, span.dt);
    add_change_to_start(flow, (real)span.dt, component);
    solids_finish_change(flow, component, share_of_step);
}

// The lines take the faces of the domain as unchanged. Giving u0 their values at half time makes up for that.
static void set_start_ghosts(Flow *flow, Step span) {
    real *const *start = flow->registers[REGISTER_START];
    walls_update(&flow->walls, span.start + span.dt / 2, &flow->local_error);
    walls_let_in(&flow->walls, start, flow->solids.apertures, false);
    solids_cross_openings(&flow->solids, start);
    if (flow->traits.is_open)
        projection_fill_halo(flow, start);
    else
        walls_apply(&flow->walls, start);
}

void implicit_apply(Flow *flow, Step span, double share_of_step) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_DIFFUSION);
    if (flow->walls.changes)
        set_start_ghosts(flow, span);
    apply_to(flow, span, share_of_step, 0);
    apply_to(flow, span, share_of_step, 1);
    apply_to(flow, span, share_of_step, 2);
    timer_leave(&flow->team->timer, outer);
}
