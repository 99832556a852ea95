#include "particles/carried/loading.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// How many drops ahead their cells are fetched.
enum { AHEAD = 64 };

Loading loading_create(Team *team, Deposit *deposit, double fluid_density, double bearable) {
    return (Loading){team, deposit, fluid_density, bearable, block_allocate(&deposit->block, sizeof(CellLoading))};
}

void loading_destroy(Loading *loading) {
    block_free(&loading->deposit->block, loading->of_cell, sizeof(CellLoading));
    free(loading->cells);
}

void loading_begin(Loading *loading, int64_t count, real *const position[3]) {
    block_clear(&loading->deposit->block, loading->of_cell, sizeof(CellLoading));
    const size_t padded = (size_t)wide_round_up(count);
    loading->cells = memory_reserve(loading->cells, &loading->cell_capacity, padded + AHEAD, sizeof(int32_t));
    for (int64_t i = 0; i < count; i += LANES) {
        const Footprints at = deposit_locate(loading->deposit, position, i);
        deposit_nearest(loading->deposit, &at, loading->cells + i);
    }
    memset(loading->cells + padded, 0, AHEAD * sizeof(int32_t));
}

void loading_add(Loading *loading, int64_t first, Wide mass, Wide drag_rate) {
    const Wide drag = wide_keep(mass * drag_rate, mass > 0);
    const int32_t *cells = loading->cells + first;
    for (int lane = 0; lane < LANES; lane++) {
        __builtin_prefetch(loading->of_cell + cells[lane + AHEAD], 1, 2);
        loading->of_cell[cells[lane]].mass += mass[lane];
        loading->of_cell[cells[lane]].rate += drag[lane];
    }
}

MeanLoading loading_finish(Loading *loading, double given_time) {
    Deposit *deposit = loading->deposit;
    const Block *block = &deposit->block;
    deposit_collect(deposit, loading->of_cell, sizeof(CellLoading));
    const real *inverse_width = deposit->metrics.values[0][METRIC_INVERSE_WIDTH];
    double sums[3] = {0};
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const real per_length = (real)(1 / (loading->fluid_density * inverse_width[0] *
                                            metrics_volume(&deposit->metrics, CELL_CENTRE, row.cell)));
        Wide masses = {0}, loadings = {0}, hastes = {0};
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Wide per_mass = per_length * wide_load_unaligned(inverse_width + i);
            Wide *pairs = (Wide *)(loading->of_cell + row.index + i), mass, drag;
            wide_unzip(pairs[0], pairs[1], &mass, &drag);
            mass = wide_keep(mass, wide_first(row.length - i));
            const Wide ratio = mass * per_mass, rate = drag * per_mass;
            wide_zip(ratio, rate, &pairs[0], &pairs[1]);
            masses += mass;
            loadings += mass * ratio;
            const Wide excess = ratio / (real)loading->bearable - 1;
            hastes += wide_keep(mass * excess / (ratio / rate + (real)given_time), excess > 0);
        }
        sums[0] += wide_sum(masses);
        sums[1] += wide_sum(loadings);
        sums[2] += wide_sum(hastes);
    }
    deposit_share(deposit, loading->of_cell, sizeof(CellLoading));
    team_sum(loading->team, sums, LENGTH(sums));
    return sums[0] > 0 ? (MeanLoading){sums[1] / sums[0], sums[2] / sums[0]} : (MeanLoading){0};
}

void loading_allow(const Loading *loading, int64_t first, int64_t count, real dt, real shares[]) {
    const real bearable = (real)loading->bearable;
    for (int64_t i = 0; i < wide_round_up(count); i++) {
        const CellLoading cell = loading->of_cell[loading->cells[first + i]];
        shares[i] = cell.mass < cell.rate * dt ? cell.mass : cell.rate * dt;
    }
    for (int64_t i = 0; i < count; i += LANES)
        wide_store(shares + i, bearable / wide_max(wide_fill(bearable), wide_load(shares + i)));
}
