#include "domain/metrics.h"

#include "core/memory.h"

#include <stdlib.h>

enum { MARGIN = 2 * FLOAT_LANES };

Metrics metrics_create(const Block *block) {
    const Lattice *lattice = &block->layout.lattice;
    Metrics metrics = {block};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t length = block->size[axis] + 2 * (int64_t)MARGIN;
        real *storage = ALLOCATE(real, METRIC_COUNT * length);
        for (Metric metric = 0; metric < METRIC_COUNT; metric++)
            metrics.values[axis][metric] = storage + metric * length + MARGIN;
        for (int64_t i = -MARGIN; i < block->size[axis] + MARGIN; i++) {
            double widths[3] = {1, 1, 1};
            for (int side = 0; side < 3 && axis < block->dim; side++)
                widths[side] = lattice_width(lattice, axis, block->box.low[axis] + i + side - 1);
            const double width = widths[1], gap = (widths[0] + width) / 2, next_gap = (width + widths[2]) / 2;
            const double centre = lattice_coordinate(lattice, CELL_CENTRE, axis, block->box.low[axis] + i);
            const double values[METRIC_COUNT] = {
                [METRIC_OFFSET] = centre - lattice->origin[axis] - lattice->length[axis] / 2,
                [METRIC_WIDTH] = width,
                [METRIC_INVERSE_WIDTH] = 1 / width,
                [METRIC_GAP] = gap,
                [METRIC_INVERSE_GAP] = 1 / gap,
                [METRIC_BELOW] = 1 / (gap * width),
                [METRIC_ABOVE] = 1 / (next_gap * width),
                [METRIC_FACE_BELOW] = 1 / (widths[0] * gap),
                [METRIC_FACE_ABOVE] = 1 / (width * gap),
            };
            for (Metric metric = 0; metric < METRIC_COUNT; metric++)
                metrics.values[axis][metric][i] = (real)values[metric];
        }
    }
    return metrics;
}

void metrics_destroy(Metrics *metrics) {
    for (int axis = 0; axis < 3 && metrics->block; axis++)
        free(metrics->values[axis][0] - MARGIN);
}

double metrics_volume(const Metrics *metrics, int location, const int64_t cell[3]) {
    double volume = 1;
    for (int axis = 0; axis < 3; axis++)
        volume *= metric_of(metrics, axis == location ? METRIC_GAP : METRIC_WIDTH, axis, cell);
    return volume;
}
