// How much of a scalar a cut cell stores. Its share of fluid would be right, but a sliver would then need a very short
// step. So each cell has a least capacity, in proportion to how open its faces are, and one that falls short borrows
// the rest from its neighbours. That moves a little volume by one cell, which is an error of second order.
#include "grid/flow.h"

#include <math.h>

static const double LEAST_CAPACITY = 0.1;
// Capacities are multiples of this, so that the line solves can hold them exactly as floats.
static const double CAPACITY_STEP = 0x1p-20;

static double least_capacity(const Flow *flow, const CutCell *cell) {
    double open = 0, whole = 0;
    for (int axis = 0; axis < flow->block.dim; axis++)
        for (int side = 0; side < 2; side++) {
            const double link = flow->metrics.values[axis][METRIC_BELOW + side][cell->place[axis]];
            open += link * flow->solids.apertures[axis][cell->index + side * flow->block.stride[axis]];
            whole += link;
        }
    return fmax(open / whole / CUT_STIFFENING, LEAST_CAPACITY);
}

// Negative for a cell that must borrow.
static double surplus(const Flow *flow, const CutCell *cell) {
    const float openness = flow->solids.openness[cell->index];
    return openness > 0 ? openness - least_capacity(flow, cell) : 0;
}

// The neighbours' values, each weighted by the aperture between, and optionally by its volume over this cell's.
static double sum_around(const Flow *flow, const CutCell *cell, const float *values, bool by_volume) {
    double sum = 0;
    for (int axis = 0; axis < flow->block.dim; axis++)
        for (int side = 0; side < 2; side++) {
            const ptrdiff_t step = flow->block.stride[axis];
            const real *width = flow->metrics.values[axis][METRIC_WIDTH] + cell->place[axis];
            sum += flow->solids.apertures[axis][cell->index + side * step] *
                   values[cell->index + (side ? step : -step)] * (by_volume ? width[side ? 1 : -1] / *width : 1);
        }
    return sum;
}

// Shows each cut cell's `capacity`, whatever it holds for the moment, to its neighbours.
static const float *publish(Flow *flow) {
    const Solids *solids = &flow->solids;
    for (const CutCell *cell = solids->cells; cell < solids->cells + solids->cell_count; cell++)
        flow->sinks[cell->index] = cell->capacity;
    exchange_fill(flow->halo, flow->sinks, sizeof(float));
    return flow->sinks;
}

void scalars_set_capacities(Flow *flow) {
    CutCell *const first = flow->solids.cells, *const end = first + flow->solids.cell_count;
    for (CutCell *cell = first; cell < end; cell++)
        cell->capacity = (float)fmax(surplus(flow, cell), 0);
    const float *spare = publish(flow);
    for (CutCell *cell = first; cell < end; cell++) {
        const double offered = sum_around(flow, cell, spare, true);
        cell->capacity = offered > 0 ? (float)fmin(fmax(-surplus(flow, cell), 0) / offered, 1e6) : 0;
    }
    const float *share_asked = publish(flow);
    for (CutCell *cell = first; cell < end; cell++) {
        const double kept = fmax(surplus(flow, cell), 0) * fmax(1 - sum_around(flow, cell, share_asked, false), 0);
        const double capacity = flow->solids.openness[cell->index] > 0 ? least_capacity(flow, cell) + kept : 1;
        cell->capacity = (float)(CAPACITY_STEP * round(capacity / CAPACITY_STEP));
    }
    block_clear(&flow->block, flow->sinks, sizeof(float));
}

double scalars_cut_crossing_rate(const Flow *flow) {
    const Solids *solids = &flow->solids;
    double peak = 0;
    for (const CutCell *cell = solids->cells; cell < solids->cells + solids->cell_count; cell++) {
        double rate = 0;
        for (int axis = 0; axis < flow->block.dim; axis++) {
            const real *low = flow->velocity[axis] + cell->index;
            rate += (fabs((double)*low) + fabs((double)low[flow->block.stride[axis]])) *
                    flow->metrics.values[axis][METRIC_INVERSE_WIDTH][cell->place[axis]];
        }
        peak = fmax(peak, rate / 2 / cell->capacity);
    }
    return peak;
}
