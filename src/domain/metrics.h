// The lengths that stencils need along each axis of a block, as arrays that vector loops can read.
#pragma once

#include "core/simd.h"
#include "domain/block.h"

typedef enum {
    METRIC_OFFSET, // of the cell's centre from the domain's
    METRIC_WIDTH,
    METRIC_INVERSE_WIDTH,
    METRIC_GAP, // from the centre of the cell before
    METRIC_INVERSE_GAP,
    // The second derivative is below (u[-1] - u) + above (u[+1] - u), for values at centres and for those on faces.
    METRIC_BELOW,
    METRIC_ABOVE,
    METRIC_FACE_BELOW,
    METRIC_FACE_ABOVE,
    METRIC_COUNT
} Metric;

// Indexed by a cell's place in the block's box, and valid over the halo and the padding. In 2D the width along z is 1.
typedef struct {
    const Block *block;
    real *values[3][METRIC_COUNT];
} Metrics;

Metrics metrics_create(const Block *block);
void metrics_destroy(Metrics *metrics);

static inline real metric_of(const Metrics *metrics, Metric metric, int axis, const int64_t cell[3]) {
    return metrics->values[axis][metric][cell[axis] - metrics->block->box.low[axis]];
}

// That which belongs to a value at `location`: of a cell, or of the cell's size centred on its face.
double metrics_volume(const Metrics *metrics, int location, const int64_t cell[3]);

// A metric along a row: it changes from cell to cell only along x.
typedef struct {
    const Metrics *metrics;
    int64_t place[3];
} RowMetrics;

KERNEL RowMetrics metrics_along(const Metrics *metrics, const Row *row) {
    const int64_t *low = metrics->block->box.low;
    return (RowMetrics){metrics, {row->cell[0] - low[0], row->cell[1] - low[1], row->cell[2] - low[2]}};
}

KERNEL const real *row_metric_start(const RowMetrics *along, Metric metric, int axis) {
    return along->metrics->values[axis][metric] + along->place[axis];
}

// For the register of cells from `i` on, moved by `shift` along the axis.
KERNEL Wide wide_metric(const RowMetrics *along, Metric metric, int axis, int64_t i, int shift) {
    const real *start = row_metric_start(along, metric, axis) + shift;
    return axis == 0 ? wide_load_unaligned(start + i) : wide_fill(*start);
}
