// The rate of change of velocity before the pressure acts,
//
//     du/dt = -div(u u) + nu laplacian(u) + f,
//
// in the divergence form of Harlow and Welch (1965): each flux is the product of two velocities averaged to the same
// place. On a stretched grid the carrying one is weighted by area and the carried one is not (Verstappen and Veldman,
// 2003). It is second order and, for a field without divergence, conserves momentum and kinetic energy exactly.
//
// The upwind form adds the damping of QUICK (Leonard, 1979), |u| / 16 times the third difference, for that part of the
// speed which is past a cell Reynolds number of 2. A resolved flow is left alone.
//
// A stage updates the velocity in place, in one pass over memory. A row's rates wait in a ring until the sweep has
// moved on so far that no stencil needs the row's old values any more.
#include "grid/flow.h"

typedef struct {
    int dim;
    bool is_stretched, is_upwind;
} Form;

typedef struct {
    real inverse_spacing[3];
    real viscosity[3];               // zero along an implicit axis
    real advection[3], diffusion[3]; // on an even grid
    real full_viscosity;
    ptrdiff_t stride[3];
} Coefficients;

// One register of faces of one component, and its neighbours along one axis.
typedef struct {
    const real *at;
    ptrdiff_t step;
    Wide here, ahead, behind;           // the last two are sums with `here`
    Wide carrier_ahead, carrier_behind; // twice the velocities that cross the sides of the face's volume
} Line;

KERNEL Wide damping(const Coefficients *c, Wide carrier, Wide inverse_length) {
    return wide_max((Wide){0}, wide_abs(carrier) / 32 - c->full_viscosity / 8 * inverse_length);
}

// `inverse_spans` are of the distances to the two neighbours, so that both see the same flux.
KERNEL Wide upwind_flux(const Coefficients *c, const Line *line, const Wide inverse_spans[2]) {
    const Wide next = line->ahead - line->here, previous = line->behind - line->here;
    const Wide third_ahead = wide_load_unaligned(line->at + 2 * line->step) - previous - 3 * (next - line->here);
    const Wide third_behind = next - wide_load_unaligned(line->at - 2 * line->step) - 3 * (line->here - previous);
    return damping(c, line->carrier_behind, inverse_spans[0]) * third_behind -
           damping(c, line->carrier_ahead, inverse_spans[1]) * third_ahead;
}

// `at` points at each component's value in the register's cells, which start at `i` in their row.
KERNEL Line line_of(const Coefficients *c, const RowMetrics *along, const real *const at[3], int64_t i, int axis,
                    int across, Form form) {
    const ptrdiff_t step = across ? c->stride[across] : 1, back = axis ? c->stride[axis] : 1;
    const Wide here = wide_load(at[axis]);
    const Wide ahead = here + wide_load_unaligned(at[axis] + step),
               behind = here + wide_load_unaligned(at[axis] - step);
    if (across == axis)
        return (Line){at[axis], step, here, ahead, behind, ahead, behind};
    const real *carrier = at[across];
    const Wide own = form.is_stretched ? wide_metric(along, METRIC_WIDTH, axis, i, 0) *
                                             wide_metric(along, METRIC_INVERSE_GAP, axis, i, 0)
                                       : wide_fill(1);
    return (Line){at[axis],
                  step,
                  here,
                  ahead,
                  behind,
                  own * wide_load_unaligned(carrier + step) + (2 - own) * wide_load_unaligned(carrier + step - back),
                  own * wide_load(carrier) + (2 - own) * wide_load_unaligned(carrier - back)};
}

KERNEL Wide rate_of(const Coefficients *c, const RowMetrics *along, const real *const at[3], int64_t i, int axis,
                    Form form) {
    Wide rate = {0};
#pragma GCC unroll 3
    for (int across = 0; across < form.dim; across++) {
        const Line line = line_of(c, along, at, i, axis, across, form);
        const Wide net_flux = line.behind * line.carrier_behind - line.ahead * line.carrier_ahead;
        Wide inverse_length = wide_fill(c->inverse_spacing[across]),
             inverse_spans[2] = {inverse_length, inverse_length};
        if (form.is_stretched) {
            const bool on_face = across == axis;
            inverse_length = wide_metric(along, on_face ? METRIC_INVERSE_GAP : METRIC_INVERSE_WIDTH, across, i, 0);
            const Wide below = wide_metric(along, on_face ? METRIC_FACE_BELOW : METRIC_BELOW, across, i, 0);
            const Wide above = wide_metric(along, on_face ? METRIC_FACE_ABOVE : METRIC_ABOVE, across, i, 0);
            for (int side = 0; side < 2; side++)
                inverse_spans[side] =
                    wide_metric(along, on_face ? METRIC_INVERSE_WIDTH : METRIC_INVERSE_GAP, across, i, side - on_face);
            rate += inverse_length / 4 * net_flux;
            rate +=
                c->viscosity[across] * (below * (line.behind - 2 * line.here) + above * (line.ahead - 2 * line.here));
        } else {
            rate += c->advection[across] * net_flux;
            rate += c->diffusion[across] * (line.ahead + line.behind - 4 * line.here);
        }
        if (form.is_upwind)
            rate += inverse_length * upwind_flux(c, &line, inverse_spans);
    }
    return rate;
}

// Asks for what the next rows will first touch, so that memory works while the arithmetic runs. There are too many
// streams for the hardware to follow.
KERNEL void prefetch(const Flow *flow, const Coefficients *c, ptrdiff_t index, Form form) {
    const ptrdiff_t soon = index + 2 * c->stride[1], layers = (1 + form.is_upwind) * c->stride[form.dim - 1];
#pragma GCC unroll 3
    for (int axis = 0; axis < form.dim; axis++) {
        __builtin_prefetch(flow->velocity[axis] + soon + layers, 0, 2);
        __builtin_prefetch(flow->registers[REGISTER_SUM][axis] + soon - layers, 0, 2);
    }
}

// A row's rates take up `dim` whole rows of the ring.
KERNEL void evaluate_row(const Flow *flow, const Coefficients *c, const Row *row, real *restrict rates, Form form) {
    const int dim = form.dim;
    const int64_t length = row->length, pitch = wide_round_up(length);
    const RowMetrics along = metrics_along(&flow->metrics, row);
    const real *u = flow->velocity[0] + row->index, *v = flow->velocity[1] + row->index;
    const real *w = dim == 3 ? flow->velocity[2] + row->index : v;
    for (int64_t i = 0; i < length; i += LANES) {
        Wide rate[3];
        prefetch(flow, c, row->index + i, form);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            rate[axis] = rate_of(c, &along, (const real *[3]){u + i, v + i, w + i}, i, axis, form);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            wide_store(rates + axis * pitch + i, rate[axis]);
    }
    if (flow->eddy_viscosity)
        turbulence_add_to_row(flow, row, rates, pitch);
    for (int axis = 0; axis < dim; axis++)
        if (flow->force[axis].values || flow->pushes || flow->bulk_force[axis] != 0 || flow->gravity[axis] != 0)
            forces_add_to_row(flow, axis, row, rates + axis * pitch);
    for (int axis = 0; axis < dim && flow->impulse.span > 0; axis++)
        impulse_add_to_row(flow, axis, row, rates + axis * pitch);
}

KERNEL void update_row(const Flow *flow, const Stage *stage, double dt, const Row *row, const real *rates, int dim) {
    for (int axis = 0; axis < dim; axis++) {
        real *registers[REGISTER_COUNT];
        for (int r = 0; r < REGISTER_COUNT; r++)
            registers[r] = flow->registers[r][axis] ? flow->registers[r][axis] + row->index : NULL;
        stage_apply(stage, dt, registers, rates + axis * wide_round_up(row->length), row->length);
    }
    if (flow->implicit_axes)
        implicit_turn_row_to_change(flow, row, stage->reaches * dt);
}

static int64_t rows_per_layer(const Block *block) {
    return block->dim == 3 ? block->size[1] : 1;
}

int64_t momentum_pending_count(const Block *block) {
    return (block->halo * rows_per_layer(block) + 1) * block->dim * wide_round_up(block->size[0]);
}

static Coefficients coefficients_of(const Flow *flow) {
    const Block *block = &flow->block;
    const double viscosity = flow->source.settings->kinematic_viscosity;
    Coefficients c = {.full_viscosity = (real)viscosity};
    for (int axis = 0; axis < block->dim; axis++) {
        const double spacing = block->layout.lattice.spacing[axis];
        const double explicit_part = flow_split_axes(flow) & 1U << axis ? 0 : viscosity;
        c.inverse_spacing[axis] = (real)(1 / spacing);
        c.viscosity[axis] = (real)explicit_part;
        c.advection[axis] = (real)(0.25 / spacing);
        c.diffusion[axis] = (real)(explicit_part / (spacing * spacing));
        c.stride[axis] = block->stride[axis];
    }
    return c;
}

KERNEL void sweep(const Flow *flow, const Stage *stage, double dt, Form form) {
    const Block *block = &flow->block;
    const Coefficients c = coefficients_of(flow);
    const int64_t lag = (1 + form.is_upwind) * rows_per_layer(block);
    const int64_t slot_size = form.dim * wide_round_up(block->size[0]);
    Row ahead = row_first(block, block->box), behind = ahead;
    for (int64_t count = 0, slot = 0; behind.valid; count++) {
        if (ahead.valid) {
            evaluate_row(flow, &c, &ahead, flow->pending_rates + slot * slot_size, form);
            row_next(&ahead);
        }
        slot = slot == lag ? 0 : slot + 1; // the oldest, which the next row will reuse
        if (count >= lag) {
            update_row(flow, stage, dt, &behind, flow->pending_rates + slot * slot_size, form.dim);
            row_next(&behind);
        }
    }
}

KERNEL void sweep_in(const Flow *flow, const Stage *stage, double dt, int dim) {
    if (flow->traits.is_stretched && flow->traits.is_upwind)
        sweep(flow, stage, dt, (Form){dim, true, true});
    else if (flow->traits.is_stretched)
        sweep(flow, stage, dt, (Form){dim, true, false});
    else if (flow->traits.is_upwind)
        sweep(flow, stage, dt, (Form){dim, false, true});
    else
        sweep(flow, stage, dt, (Form){dim, false, false});
}

void momentum_apply_stage(Flow *flow, const Stage *stage, double dt) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MOMENTUM);
    if (flow->block.dim == 3)
        sweep_in(flow, stage, dt, 3);
    else
        sweep_in(flow, stage, dt, 2);
    timer_leave(&flow->team->timer, outer);
}
