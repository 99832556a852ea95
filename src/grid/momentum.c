// The rate of change of velocity before the pressure acts,
//
//     du/dt = -div(u u) + nu laplacian(u) + f,
//
// in the divergence form of Harlow and Welch (1965): each flux is the product of two velocities averaged to the same
// place. It is second order and, for a field without divergence, conserves momentum and kinetic energy exactly.
//
// A stage updates the velocity in place, in one pass over memory. A row's rates wait in a ring until the sweep has
// moved one layer on, when no stencil needs the row's old values any more.
#include "grid/flow.h"

#include "core/simd.h"

typedef struct {
    real advection[3], diffusion[3];
    ptrdiff_t stride[3];
} Coefficients;

// The rate of component `axis` for one register of faces. `at` points at each component's value in the same cells.
KERNEL Wide rate_of(const Coefficients *c, const real *const at[3], int dim, int axis) {
    const Wide here = wide_load(at[axis]);
    Wide rate = {0};
#pragma GCC unroll 3
    for (int across = 0; across < dim; across++) {
        const ptrdiff_t step = across ? c->stride[across] : 1, back = axis ? c->stride[axis] : 1;
        const real *carrier = at[across];
        const Wide ahead = here + wide_load_unaligned(at[axis] + step);
        const Wide behind = here + wide_load_unaligned(at[axis] - step);
        const Wide carrier_ahead =
            across == axis ? ahead : wide_load_unaligned(carrier + step) + wide_load_unaligned(carrier + step - back);
        const Wide carrier_behind = across == axis ? behind : wide_load(carrier) + wide_load_unaligned(carrier - back);
        rate += c->advection[across] * (behind * carrier_behind - ahead * carrier_ahead);
        rate += c->diffusion[across] * (ahead + behind - 4 * here);
    }
    return rate;
}

// Asks for what the next rows will first touch, so that memory works while the arithmetic runs. There are too many
// streams for the hardware to follow.
KERNEL void prefetch(const Flow *flow, const Coefficients *c, ptrdiff_t index, int dim) {
    const ptrdiff_t soon = index + 2 * c->stride[1], layer = c->stride[dim - 1];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        __builtin_prefetch(flow->velocity[axis] + soon + layer, 0, 2);
        __builtin_prefetch(flow->registers[REGISTER_SUM][axis] + soon - layer, 0, 2);
    }
}

// A row's rates take up `dim` whole rows of the ring.
KERNEL void evaluate_row(const Flow *flow, const Coefficients *c, const Row *row, real *restrict rates, int dim) {
    const int64_t length = row->length, pitch = wide_round_up(length);
    const real *u = flow->velocity[0] + row->index, *v = flow->velocity[1] + row->index;
    const real *w = dim == 3 ? flow->velocity[2] + row->index : v;
    for (int64_t i = 0; i < length; i += LANES) {
        Wide rate[3];
        prefetch(flow, c, row->index + i, dim);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            rate[axis] = rate_of(c, (const real *[3]){u + i, v + i, w + i}, dim, axis);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            wide_store(rates + axis * pitch + i, rate[axis]);
    }
    for (int axis = 0; axis < dim; axis++)
        if (flow->force[axis].values)
            samples_add_to_row(&flow->force[axis], row, rates + axis * pitch);
}

KERNEL void update_row(const Flow *flow, const Stage *stage, double dt, const Row *row, const real *rates, int dim) {
    for (int axis = 0; axis < dim; axis++) {
        real *registers[REGISTER_COUNT];
        for (int r = 0; r < REGISTER_COUNT; r++)
            registers[r] = flow->registers[r][axis] ? flow->registers[r][axis] + row->index : NULL;
        stage_apply(stage, dt, registers, rates + axis * wide_round_up(row->length), row->length);
    }
}

// How many rows the updates lag behind the rates.
static int64_t rows_per_layer(const Block *block) {
    return block->dim == 3 ? block->size[1] : 1;
}

int64_t momentum_pending_count(const Block *block) {
    return (rows_per_layer(block) + 1) * block->dim * wide_round_up(block->size[0]);
}

KERNEL void sweep(const Flow *flow, const Stage *stage, double dt, int dim) {
    const Block *block = &flow->block;
    Coefficients c = {0};
    for (int axis = 0; axis < dim; axis++) {
        const double spacing = block->layout.lattice.spacing[axis];
        c.advection[axis] = (real)(0.25 / spacing);
        c.diffusion[axis] = (real)(flow->source.settings->kinematic_viscosity / (spacing * spacing));
        c.stride[axis] = block->stride[axis];
    }

    const int64_t lag = rows_per_layer(block), slot_size = dim * wide_round_up(block->size[0]);
    Row ahead = row_first(block, block->box), behind = ahead;
    for (int64_t count = 0, slot = 0; behind.valid; count++) {
        if (ahead.valid) {
            evaluate_row(flow, &c, &ahead, flow->pending_rates + slot * slot_size, dim);
            row_next(&ahead);
        }
        slot = slot == lag ? 0 : slot + 1; // the oldest, which the next row will reuse
        if (count >= lag) {
            update_row(flow, stage, dt, &behind, flow->pending_rates + slot * slot_size, dim);
            row_next(&behind);
        }
    }
}

void momentum_apply_stage(Flow *flow, const Stage *stage, double dt) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MOMENTUM);
    if (flow->block.dim == 3)
        sweep(flow, stage, dt, 3);
    else
        sweep(flow, stage, dt, 2);
    timer_leave(&flow->team->timer, outer);
}
