// What drives the fluid from within: the body force, Boussinesq buoyancy, and the force that holds a bulk velocity.
#include "grid/flow.h"

#include <math.h>

static void add_buoyancy(const Flow *flow, const Scalar *scalar, int axis, const Row *row, real *restrict rates) {
    const real *above = scalar->values + row->index, *below = above - flow->block.stride[axis];
    const real factor = (real)(-flow->gravity[axis] * scalar->settings->expansion);
    const real reference = (real)scalar->settings->reference;
#pragma omp simd
    for (int64_t i = 0; i < row->length; i++)
        rates[i] += factor * ((below[i] + above[i]) / 2 - reference);
}

void forces_add_to_row(const Flow *flow, int axis, const Row *row, real *rates) {
    if (flow->force[axis].values)
        samples_add_to_row(&flow->force[axis], row, rates);
    if (flow->pushes)
        flow_pushes_add_to_row(flow, axis, row, rates);
    const real bulk_force = (real)flow->bulk_force[axis];
    for (int64_t i = 0, length = bulk_force != 0 ? row->length : 0; i < length; i++)
        rates[i] += bulk_force;
    for (const Scalar *scalar = flow->scalars; scalar < flow->scalars + flow_scalar_count(flow); scalar++)
        if (flow->gravity[axis] * scalar->settings->expansion != 0)
            add_buoyancy(flow, scalar, axis, row, rates);
}

// The volume integrals of a component and of its apertures. Round a periodic axis the pressure pushes only on
// obstacles, and that of the last projection stands in for the next.
static void integrate(const Flow *flow, int axis, double dt, double sums[2]) {
    const Block *block = &flow->block;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const real *length = row_metric_start(&along, axis == 0 ? METRIC_GAP : METRIC_WIDTH, 0);
        const real *velocity = flow->velocity[axis] + row.index, *pressure = flow->pressure + row.index;
        const float *open = flow_apertures(flow, axis, row.index);
        Wide flux = {0}, volume = {0};
        for (int64_t i = 0; i < row.length; i += LANES) {
            const WideMask inside = wide_first(row.length - i);
            const Wide aperture = wide_load_floats(open + i);
            Wide value = wide_load(velocity + i);
            if (flow->traits.has_obstacles)
                value -= (real)dt * aperture * wide_metric(&along, METRIC_INVERSE_GAP, axis, i, 0) *
                         (wide_load(pressure + i) - wide_load_unaligned(pressure + i - block->stride[axis]));
            flux += wide_keep(wide_load_unaligned(length + i) * value, inside);
            volume += wide_keep(wide_load_unaligned(length + i) * aperture, inside);
        }
        const double section = metrics_volume(&flow->metrics, axis, row.cell) / length[0];
        sums[0] += section * wide_sum(flux);
        sums[1] += section * wide_sum(volume);
    }
}

void forces_hold_bulk(Flow *flow, double dt, double shifts[3]) {
    const Block *block = &flow->block;
    const double *wanted = flow->source.settings->bulk.mean;
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MOMENTUM);
    double sums[3][2] = {0};
    for (int axis = 0; axis < block->dim; axis++)
        if (!isnan(wanted[axis]))
            integrate(flow, axis, dt, sums[axis]);
    team_sum(flow->team, sums[0], 2 * 3);
    for (int axis = 0; axis < block->dim; axis++) {
        shifts[axis] = sums[axis][1] > 0 ? wanted[axis] - sums[axis][0] / sums[axis][1] : 0;
        const real shift = (real)shifts[axis];
        for (Row row = row_first(block, block->box); row.valid && shift != 0; row_next(&row)) {
            const float *open = flow_apertures(flow, axis, row.index);
            real *velocity = flow->velocity[axis] + row.index;
#pragma omp simd
            for (int64_t i = 0; i < row.length; i++)
                velocity[i] += shift * open[i];
        }
    }
    timer_leave(&flow->team->timer, outer);
}
