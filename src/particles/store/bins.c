#include "particles/store/bins.h"

#include <string.h>

enum { CELLS_PER_PARTICLE = 4, SPARE_CELLS = 512, MOST_CELLS = 1 << 29 };

Bounds bins_bounds(const Store *store, int64_t count) {
    Bounds bounds = NOWHERE;
    for (int64_t row = 0; row < count; row++) {
        const Vector point = store_position(store, row);
        bounds = bounds_union((Bounds){point, point}, bounds);
    }
    return bounds;
}

static void order_axes(Vector extent, int axes[3]) {
    // An axis without extent comes last, so that rows of cells are long.
    for (int axis = 0; axis < 3; axis++) {
        extent.at[axis] = extent.at[axis] > 0 ? extent.at[axis] : INFINITY;
        int order = axis;
        for (; order > 0 && extent.at[axes[order - 1]] > 1.2 * extent.at[axis]; order--)
            axes[order] = axes[order - 1];
        axes[order] = axis;
    }
}

Bins bins_create(Bounds bounds, double size, int64_t particles) {
    const Vector extent = vector_subtract(bounds.high, bounds.low);
    Bins bins = {.inverse_size = 1 / size, .folds = {INT32_MAX, INT32_MAX, INT32_MAX}};
    order_axes(extent, bins.axes);
    int32_t cells[3];
    for (int order = 0; order < 3; order++) {
        bins.low[order] = bounds.low.at[bins.axes[order]];
        bins.last[order] = (int32_t)fmin(fmax(extent.at[bins.axes[order]] / size, 0), MOST_CELLS);
        cells[order] = bins.last[order] + 1;
    }
    while ((double)cells[0] * cells[1] * cells[2] >
           fmin(CELLS_PER_PARTICLE * (double)particles + SPARE_CELLS, MOST_CELLS)) {
        const int longest = cells[2] >= cells[1] && cells[2] >= cells[0] ? 2 : cells[1] >= cells[0];
        cells[longest] = 1 << (31 - __builtin_clz((unsigned)cells[longest] - 1));
        bins.folds[longest] = cells[longest] - 1;
    }
    bins.count = 1;
    for (int order = 0; order < 3; order++) {
        bins.strides[order] = bins.count;
        bins.count *= cells[order];
    }
    return bins;
}

void bins_sort(const int32_t cells[], int64_t count, int32_t starts[], int64_t cell_count, int32_t order[]) {
    memset(starts, 0, (size_t)(cell_count + 2) * sizeof *starts);
    for (int64_t row = 0; row < count; row++)
        starts[cells[row] + 2]++;
    int32_t total = 0;
    for (int64_t cell = 2; cell < cell_count + 2; cell++)
        starts[cell] = total += starts[cell];
    for (int64_t row = 0; row < count; row++)
        order[starts[cells[row] + 1]++] = (int32_t)row;
}
