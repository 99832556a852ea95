// The momentum that other models have given the fluid. It waits on the faces, and acts as a steady force throughout the
// next step, so that any scheme takes up exactly all of it. What falls on an obstacle's share of a face is part of the
// force on that obstacle.
#include "grid/flow.h"

#include <math.h>

void impulse_declare_state(Flow *flow) {
    Impulse *impulse = &flow->impulse;
    real *const *pending = impulse->pending;
    state_add_field(&flow->state, (Field){"", 3, FIELD_STAGGERED | FIELD_SAVED, {pending[0], pending[1], pending[2]}},
                    "impulse.pending");
    state_add_number(&flow->state, &impulse->span, NUMBER_SAVED, "impulse.span");
    for (int axis = 0; axis < flow->block.dim; axis++)
        state_add_number(&flow->state, &impulse->total[axis], NUMBER_MONITORED, "fluid.momentum_%c", "xyz"[axis]);
}

// A step that time.end cuts short takes only its share. All of it would show as a spike in the pressure.
void impulse_begin_step(Flow *flow, Step step) {
    flow->impulse.span = step.end >= flow->source.time->end ? fmax(flow->impulse.span, step.dt) : step.dt;
}

void impulse_end_step(Flow *flow, Step step) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_COUPLING);
    const real left = (real)(1 - step.dt / flow->impulse.span);
    for (int axis = 0; axis < flow->block.dim; axis++)
        for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row))
            for (real *at = flow->impulse.pending[axis] + row.index, *end = at + row.length; at < end; at += LANES)
                wide_store(at, left * wide_load(at));
    timer_leave(&flow->team->timer, outer);
}

// The mass of the fluid round a row's faces, over their lengths along x.
static double mass_per_length(const Flow *flow, int axis, const Row *row) {
    return flow->source.settings->density *
           metric_of(&flow->metrics, axis == 1 ? METRIC_GAP : METRIC_WIDTH, 1, row->cell) *
           metric_of(&flow->metrics, axis == 2 ? METRIC_GAP : METRIC_WIDTH, 2, row->cell);
}

void impulse_add_to_row(const Flow *flow, int axis, const Row *row, real *rates) {
    const real factor = (real)(1 / (flow->impulse.span * mass_per_length(flow, axis, row)));
    const real *pending = flow->impulse.pending[axis] + row->index;
    const real *inverse_length = flow->metrics.values[0][axis == 0 ? METRIC_INVERSE_GAP : METRIC_INVERSE_WIDTH];
    const ptrdiff_t soon = 2 * flow->block.stride[1];
    for (int64_t i = 0, length = row->length; i < length; i += LANES) {
        __builtin_prefetch(pending + i + soon, 0, 2);
        wide_store(rates + i,
                   wide_load(rates + i) + factor * wide_load_unaligned(inverse_length + i) * wide_load(pending + i));
    }
}

void impulse_measure(Flow *flow) {
    double *total = flow->impulse.total;
    for (int axis = 0; axis < flow->block.dim; axis++) {
        total[axis] = 0;
        for (Row row = row_first(&flow->block, flow_faces(flow, axis)); row.valid; row_next(&row)) {
            const RowMetrics along = metrics_along(&flow->metrics, &row);
            const real *length = row_metric_start(&along, axis == 0 ? METRIC_GAP : METRIC_WIDTH, 0);
            const real *velocity = flow->velocity[axis] + row.index, *pending = flow->impulse.pending[axis] + row.index;
            double moving = 0, waiting = 0;
#pragma omp simd reduction(+ : moving, waiting)
            for (int64_t i = 0; i < row.length; i++) {
                moving += (double)length[i] * velocity[i];
                waiting += pending[i];
            }
            total[axis] += mass_per_length(flow, axis, &row) * moving + waiting;
        }
    }
    team_sum(flow->team, total, flow->block.dim);
}
