// Chorin's projection:  div(a grad(p)) = div(u) / dt,  then  u -= dt a grad(p),  where a is the open share of each
// face. On the staggered grid the divergence of the gradient is exactly the solver's matrix, so what divergence remains
// is the solver's residual. On a stretched grid each cell's equation is weighted by its volume, to keep that symmetric.
#include "grid/flow.h"

#include <math.h>

// A cell's volume over the mean one, apart from its width along x.
KERNEL real relative_section(const Flow *flow, const Row *row) {
    const Lattice *lattice = &flow->block.layout.lattice;
    double section = 1 / lattice->spacing[0];
    for (int axis = 1; axis < lattice->dim; axis++)
        section *= metric_of(&flow->metrics, METRIC_WIDTH, axis, row->cell) / lattice->spacing[axis];
    return (real)section;
}

// A face's weight in the solver's problem is its aperture, times this, over the gap that it spans.
KERNEL Wide face_factor(const Flow *flow, const RowMetrics *along, real section, int64_t i, int axis) {
    const real spacing = (real)flow->block.layout.lattice.spacing[axis];
    return section * spacing * spacing * wide_metric(along, METRIC_WIDTH, 0, i, 0) *
           wide_metric(along, METRIC_INVERSE_WIDTH, axis, i, 0);
}

void projection_renew_weights(Flow *flow) {
    const Block *block = &flow->block;
    for (int axis = 0; axis < block->dim && flow->weights[axis] != flow->solids.apertures[axis]; axis++) {
        Box faces = block->box;
        faces.high[axis]++;
        for (Row row = row_first(block, faces); row.valid; row_next(&row)) {
            const RowMetrics along = metrics_along(&flow->metrics, &row);
            const float *open = flow_apertures(flow, axis, row.index);
            const double spacing = block->layout.lattice.spacing[axis];
            double area = spacing; // each rank must round a shared face alike, so this avoids the widths across it
            for (int other = 1; other < block->dim; other++)
                area *= other == axis
                            ? 1
                            : *row_metric_start(&along, METRIC_WIDTH, other) / block->layout.lattice.spacing[other];
            const real *inverse_gap = row_metric_start(&along, METRIC_INVERSE_GAP, axis);
            const real *x_width = row_metric_start(&along, METRIC_WIDTH, 0);
            for (int64_t i = 0; i < row.length; i++)
                flow->weights[axis][row.index + i] =
                    (float)(open[i] * area *
                            (axis == 0 ? inverse_gap[i]
                                       : *inverse_gap * x_width[i] / block->layout.lattice.spacing[0]));
        }
    }
}

void projection_create_weights(Flow *flow, bool is_iterative) {
    for (int axis = 0; axis < flow->block.dim; axis++)
        flow->weights[axis] = flow->traits.is_stretched && is_iterative ? block_allocate(&flow->block, sizeof(float))
                                                                        : flow->solids.apertures[axis];
    projection_renew_weights(flow);
}

KERNEL void set_right_hand_side(const Flow *flow, real *const field[3], double dt, real *inflow, int dim,
                                bool is_stretched) {
    const FaceField faces = flow_face_field(flow, field);
    const real factor = (real)(-1 / dt);
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const real section = is_stretched ? relative_section(flow, &row) : 0;
        for (int64_t i = 0; i < row.length; i += LANES) {
            Wide value = factor * face_field_divergence(&faces, is_stretched ? &along : NULL, row.index, i, dim);
            if (is_stretched)
                value *= section * wide_metric(&along, METRIC_WIDTH, 0, i, 0);
            wide_store(inflow + row.index + i, wide_keep(value, wide_first(row.length - i)));
        }
    }
}

KERNEL void set_right_hand_side_in(const Flow *flow, real *const field[3], double dt, real *inflow, int dim) {
    if (flow->traits.is_stretched)
        set_right_hand_side(flow, field, dt, inflow, dim, true);
    else
        set_right_hand_side(flow, field, dt, inflow, dim, false);
}

bool projection_solve(Flow *flow, real *const field[3], double dt, double rate_scale, real *pressure,
                      PoissonResult *result, Error *error) {
    Timer *timer = &flow->team->timer;
    const double span = dt > 0 ? dt : 1;
    const Phase outer = timer_enter(timer, PHASE_BOUNDARIES);
    walls_seal(&flow->walls, field);
    walls_let_in(&flow->walls, field, flow->solids.apertures, dt == 0);
    timer_enter(timer, PHASE_PROJECTION);
    for (int axis = 0; axis < flow->block.dim; axis++)
        exchange_fill(flow->high_faces[axis], field[axis], sizeof(real));
    if (!flow->state.changes || flow->last_dt == 0) // a write between steps does not move the outflow on
        walls_let_out(&flow->walls, field, flow->solids.apertures, flow->last_dt > 0 ? dt : 0);
    if (dt > 0)
        solids_cross_openings(&flow->solids, field);
    if (flow->block.dim == 3)
        set_right_hand_side_in(flow, field, span, pressure, 3);
    else
        set_right_hand_side_in(flow, field, span, pressure, 2);
    timer_leave(timer, outer);

    // A typical rounding error is about a tenth of the largest. Obstacles that move can trap a pocket of fluid for a
    // moment, and a surface velocity need not be quite free of divergence; measures_check() sees that this stays small.
    const PoissonSystem system = {pressure, flow->guess.values, .noise = 0.1 * REAL_EPSILON * rate_scale / span,
                                  .is_divergence = true, .forgiven = flow->solids.any_moves ? INFINITY : 0};
    flow->shows_pressure = false;
    if (poisson_solve(flow->poisson, system, result, error))
        return true;
    if (result->excess != 0 && flow->traits.is_open) {
        error->status = flow->last_dt > 0 ? error->status : STATUS_INPUT;
        error_prefix(error, "obstacles leave the inflow no way out: ");
    }
    return false;
}

typedef enum { GRADIENT_EVEN, GRADIENT_STRETCHED, GRADIENT_WEIGHTED, GRADIENT_WEIGHTED_STRETCHED } GradientKind;

// With weights it takes the solver's own, rounded as they are.
KERNEL void subtract_gradient(const Flow *flow, real dt, Box faces, int first_axis, int end_axis, GradientKind kind) {
    const Block *block = &flow->block;
    const ptrdiff_t stride[3] = {1, block->stride[1], block->stride[2]};
    real *const velocity[3] = {flow->velocity[0], flow->velocity[1], flow->velocity[2]};
    real even[3] = {0};
    for (int axis = first_axis; axis < end_axis; axis++)
        even[axis] = dt / (real)block->layout.lattice.spacing[axis];
    for (Row row = row_first(block, faces); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const real *pressure = flow->pressure + row.index;
        const real section = kind == GRADIENT_WEIGHTED_STRETCHED ? relative_section(flow, &row) : 0;
        for (int64_t i = 0; i < row.length; i += LANES)
#pragma GCC unroll 3
            for (int axis = first_axis; axis < end_axis; axis++) {
                Wide factor = kind == GRADIENT_STRETCHED ? dt * wide_metric(&along, METRIC_INVERSE_GAP, axis, i, 0)
                              : kind == GRADIENT_WEIGHTED_STRETCHED ? dt / face_factor(flow, &along, section, i, axis)
                                                                    : wide_fill(even[axis]);
                if (kind >= GRADIENT_WEIGHTED)
                    factor *= wide_load_floats(flow->weights[axis] + row.index + i);
                real *face = velocity[axis] + row.index + i;
                const Wide change =
                    wide_load_unaligned(pressure + i) - wide_load_unaligned(pressure + i - stride[axis]);
                wide_store_unaligned(face, wide_load_unaligned(face) -
                                               wide_keep(factor * change, wide_first(row.length - i)));
            }
    }
}

KERNEL void subtract_gradient_on(const Flow *flow, double dt, Box faces, int first_axis, int end_axis) {
    if (flow->weights[0] && flow->traits.is_stretched)
        subtract_gradient(flow, (real)dt, faces, first_axis, end_axis, GRADIENT_WEIGHTED_STRETCHED);
    else if (flow->weights[0])
        subtract_gradient(flow, (real)dt, faces, first_axis, end_axis, GRADIENT_WEIGHTED);
    else if (flow->traits.is_stretched)
        subtract_gradient(flow, (real)dt, faces, first_axis, end_axis, GRADIENT_STRETCHED);
    else
        subtract_gradient(flow, (real)dt, faces, first_axis, end_axis, GRADIENT_EVEN);
}

// The faces on the low walls get a meaningless value, which the walls then replace.
void projection_correct(Flow *flow, double dt) {
    const Block *block = &flow->block;
    const Phase outer = timer_enter(&flow->team->timer, PHASE_PROJECTION);
    projection_fill_pressure_halo(flow);
    if (block->dim == 3)
        subtract_gradient_on(flow, dt, block->box, 0, 3);
    else
        subtract_gradient_on(flow, dt, block->box, 0, 2);
    for (int axis = 0; axis < 3; axis++)
        if (face_is(&flow->source.scene->domain, 2 * axis + 1, BOUNDARY_OUTFLOW))
            subtract_gradient_on(flow, dt, ghost_own_layer(block, 2 * axis + 1, axis, 0), axis, axis + 1);
    projection_fill_halo(flow, flow->velocity);
    timer_leave(&flow->team->timer, outer);
}

void projection_fill_pressure_halo(Flow *flow) {
    exchange_fill(flow->low_neighbours, flow->pressure, sizeof(real));
    walls_bound_pressure(&flow->walls, flow->pressure);
}

void projection_fill_halo(Flow *flow, real *const u[3]) {
    Timer *timer = &flow->team->timer;
    exchange_run(flow->halo, EXCHANGE_COPY,
                 &(Cargo){flow->block.dim, sizeof(real), {u[0], u[1], u[2]}, {u[0], u[1], u[2]}});
    const Phase outer = timer_enter(timer, PHASE_BOUNDARIES);
    walls_apply(&flow->walls, u);
    timer_leave(timer, outer);
}
