// Cubic cells over a box, numbered with its shortest side fastest. Where there would be far more cells than particles,
// the longest axes are folded onto themselves: distant particles then share a cell, and empty space costs nothing.
#pragma once

#include "particles/store/store.h"

typedef struct {
    int axes[3]; // of the case, in the order of the members below
    double low[3], inverse_size;
    int32_t last[3];  // the last cell, before folding
    int32_t folds[3]; // masks that fold a cell's coordinate
    int32_t strides[3], count;
} Bins;

// The box round the first `count` rows.
Bounds bins_bounds(const Store *store, int64_t count);
Bins bins_create(Bounds bounds, double size, int64_t particles);

// Before folding. What lies outside the box, or is not a number, goes to its ends.
static inline int32_t bins_coordinate(const Bins *bins, int order, double coordinate) {
    const double cells = (coordinate - bins->low[order]) * bins->inverse_size;
    return (int32_t)smaller(larger(cells, 0), bins->last[order]);
}

static inline int32_t bins_index(const Bins *bins, Vector point) {
    int32_t index = 0;
    for (int order = 0; order < 3; order++)
        index +=
            (bins_coordinate(bins, order, point.at[bins->axes[order]]) & bins->folds[order]) * bins->strides[order];
    return index;
}

// A stable counting sort. `starts` receives where each cell starts in `order`, and has room for two more.
void bins_sort(const int32_t cells[], int64_t count, int32_t starts[], int64_t cell_count, int32_t order[]);
