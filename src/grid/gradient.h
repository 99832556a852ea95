// The velocity gradient at cell centres, a register of cells at a time.
#pragma once

#include "grid/flow.h"

// of[component][axis] is d velocity[component] / d axis. In 2D the entries with z are zero.
typedef struct {
    Wide of[3][3];
} Gradient;

KERNEL Gradient gradient_at(const Flow *flow, const Row *row, const RowMetrics *along, int64_t i, int dim) {
    const ptrdiff_t stride[3] = {1, flow->block.stride[1], flow->block.stride[2]};
    Gradient gradient = {0};
#pragma GCC unroll 9
    for (int pair = 0; pair < dim * dim; pair++) {
        const int component = pair / dim, axis = pair % dim;
        const real *low = flow->velocity[component] + row->index + i, *high = low + stride[component];
        const ptrdiff_t step = stride[axis];
        if (component == axis) {
            gradient.of[axis][axis] =
                (wide_load_unaligned(high) - wide_load(low)) * wide_metric(along, METRIC_INVERSE_WIDTH, axis, i, 0);
            continue;
        }
        const Wide here = wide_load(low) + wide_load_unaligned(high);
        const Wide next = wide_load_unaligned(low + step) + wide_load_unaligned(high + step);
        const Wide previous = wide_load_unaligned(low - step) + wide_load_unaligned(high - step);
        gradient.of[component][axis] = ((next - here) * wide_metric(along, METRIC_INVERSE_GAP, axis, i, 1) +
                                        (here - previous) * wide_metric(along, METRIC_INVERSE_GAP, axis, i, 0)) /
                                       4;
    }
    return gradient;
}
