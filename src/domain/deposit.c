#include "domain/deposit.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef int32_t WideCells __attribute__((vector_size(LANES * sizeof(int32_t))));

static real *tabulate_centres(const Lattice *lattice, int axis, int64_t first, int64_t last) {
    real *centres = ALLOCATE(real, last - first + 2);
    Lattice from_zero = *lattice;
    from_zero.origin[axis] = 0;
    for (int64_t cell = first; cell <= last; cell++)
        centres[cell - first] = (real)(lattice_coordinate(&from_zero, CELL_CENTRE, axis, cell) +
                                       floor((double)cell / (double)lattice->cells[axis]) * lattice->length[axis]);
    centres[last - first + 1] = INFINITY;
    return centres;
}

void deposit_create(Deposit *deposit, Team *team, const Layout *layout, int reach) {
    const Lattice *lattice = &layout->lattice;
    *deposit = (Deposit){block_create(layout, team->rank, reach + 2)};
    const Block *block = &deposit->block;
    (void)team_count(block->length); // cells have 32-bit indices
    deposit->metrics = metrics_create(block);
    deposit->halo = exchange_create(team, block, block, reach_all_round(block->dim, reach + 1, true));
    deposit->rim = exchange_create(team, block, block, reach_all_round(block->dim, 1, true));
    const Box reached = box_grown(block->box, block->dim, reach + 1);
    for (int axis = 0; axis < block->dim; axis++) {
        const Box box = lattice->periodic[axis] ? reached : box_intersection(reached, lattice_box(lattice));
        deposit->axes[axis].low = (real)box.low[axis];
        deposit->axes[axis].high = (real)(box.high[axis] - 1);
        deposit->axes[axis].inverse_spacing = (real)(1 / lattice->spacing[axis]);
        if (lattice_is_stretched(lattice, axis))
            deposit->axes[axis].centres = tabulate_centres(lattice, axis, box.low[axis], box.high[axis] - 1);
    }
}

void deposit_destroy(Deposit *deposit) {
    metrics_destroy(&deposit->metrics);
    exchange_destroy(deposit->halo);
    exchange_destroy(deposit->rim);
    for (int axis = 0; axis < 3; axis++)
        free(deposit->axes[axis].centres);
}

// In cells from the first centre, by bisection.
static Wide find_among(const real *centres, int count, Wide position) {
    Wide place = {0};
    for (int lane = 0; lane < LANES; lane++) {
        const real *before = centres;
        for (int left = count; left > 1; left -= left / 2)
            before += before[left / 2] <= position[lane] ? left / 2 : 0;
        place[lane] = (real)(before - centres) + (position[lane] - before[0]) / (before[1] - before[0]);
    }
    return place;
}

Footprints deposit_locate(const Deposit *deposit, real *const position[3], int64_t first) {
    const Block *block = &deposit->block;
    Footprints at;
    WideCells corner = {0};
    at.later[2] = (Wide){0};
    for (int axis = 0; axis < block->dim; axis++) {
        const real low = deposit->axes[axis].low, span = deposit->axes[axis].high - low;
        const real *centres = deposit->axes[axis].centres;
        Wide place = wide_load_unaligned(position[axis] + first);
        place = centres ? find_among(centres, (int)span + 1, place)
                        : place * deposit->axes[axis].inverse_spacing - (low + 0.5F);
        place = wide_min(wide_fill(span), wide_max((Wide){0}, place));
        const WideCells cell = __builtin_convertvector(place, WideCells);
        at.later[axis] = place - __builtin_convertvector(cell, Wide);
        corner += (cell + (int32_t)((int64_t)low - block->box.low[axis])) * (int32_t)block->stride[axis];
    }
    for (int lane = 0; lane < LANES; lane++)
        at.corner[lane] = corner[lane];
    return at;
}

void deposit_nearest(const Deposit *deposit, const Footprints *at, int32_t cells[LANES]) {
    // Points that were placed on the faces between cells go the same way whatever the round-off.
    const real nearly_half = 0.499F;
    WideCells steps = {0};
    for (int axis = 0; axis < deposit->block.dim; axis++)
        steps +=
            __builtin_convertvector(at->later[axis] > nearly_half, WideCells) & (int32_t)deposit->block.stride[axis];
    for (int lane = 0; lane < LANES; lane++)
        cells[lane] = (int32_t)at->corner[lane] + steps[lane];
}

// The cells round a point lie in two rows, or in four.
KERNEL ptrdiff_t row_offset(const Block *block, int row) {
    return row % 2 * block->stride[1] + row / 2 * block->stride[2];
}

void deposit_prefetch(const Deposit *deposit, const Footprints *at, const Quad *cells) {
    for (int row = 0; row < 2 * deposit->block.dim - 2; row++) {
        const Quad *first = cells + row_offset(&deposit->block, row);
#pragma GCC unroll 16
        for (int lane = 0; lane < LANES; lane++)
            __builtin_prefetch(first + at->corner[lane] + 1, 1, 2);
    }
}

typedef struct {
    _Alignas(SIMD_BYTES) real values[4][2][LANES];
} Weights;

KERNEL void weigh(const Footprints *at, int rows, Weights *weights) {
#pragma GCC unroll 4
    for (int row = 0; row < rows; row++) {
        const Wide both = (row % 2 ? at->later[1] : 1 - at->later[1]) * (row / 2 ? at->later[2] : 1 - at->later[2]);
        wide_store(weights->values[row][0], both * (1 - at->later[0]));
        wide_store(weights->values[row][1], both * at->later[0]);
    }
}

KERNEL void add(const Block *block, const Footprints *at, Quad *restrict cells, const Wide amounts[4], int rows) {
    Weights weights;
    Quad carried[LANES];
    weigh(at, rows, &weights);
    wide_store_quads(carried, amounts);
    for (int lane = 0; lane < LANES; lane++)
#pragma GCC unroll 8
        for (int i = 0; i < 2 * rows; i++)
            cells[at->corner[lane] + row_offset(block, i / 2) + i % 2] +=
                weights.values[i / 2][i % 2][lane] * carried[lane];
}

void deposit_add(const Deposit *deposit, const Footprints *at, Quad *cells, const Wide amounts[4]) {
    if (deposit->block.dim == 3)
        add(&deposit->block, at, cells, amounts, 4);
    else
        add(&deposit->block, at, cells, amounts, 2);
}

void deposit_read(const Deposit *deposit, const Footprints *at, const Quad *cells, Wide amounts[4]) {
    const int rows = 2 * deposit->block.dim - 2;
    Weights weights;
    Quad sums[LANES] = {0};
    weigh(at, 4, &weights);
    for (int row = 0; row < rows; row++)
        for (int lane = 0; lane < LANES; lane++) {
            const Quad *pair = cells + at->corner[lane] + row_offset(&deposit->block, row);
            sums[lane] += weights.values[row][0][lane] * pair[0] + weights.values[row][1][lane] * pair[1];
        }
    wide_load_quads(sums, amounts);
}

void deposit_collect(Deposit *deposit, void *cells, size_t cell_size) {
    exchange_run(deposit->halo, EXCHANGE_ADD_BACK, &(Cargo){1, cell_size, {cells}, {cells}, .has_records = true});
}

static void mirror(const Block *block, int axis, int side, char *cells, ptrdiff_t size) {
    const Box stored = box_grown(block->box, block->dim, 1);
    const Box ghosts = box_layer(stored, axis, side ? block->layout.lattice.cells[axis] : -1);
    const ptrdiff_t inwards = side ? -block->stride[axis] : block->stride[axis];
    for (Row row = row_first(block, box_intersection(stored, ghosts)); row.valid; row_next(&row))
        memcpy(cells + row.index * size, cells + (row.index + inwards) * size, (size_t)(row.length * size));
}

void deposit_share(Deposit *deposit, void *cells, size_t cell_size) {
    const Block *block = &deposit->block;
    exchange_run(deposit->rim, EXCHANGE_COPY, &(Cargo){1, cell_size, {cells}, {cells}, .has_records = true});
    for (int face = 0; face < 2 * block->dim; face++)
        if (!block->layout.lattice.periodic[face / 2])
            mirror(block, face / 2, face % 2, cells, (ptrdiff_t)cell_size);
}

// Passes a share of up to 1/4 to either neighbour. It works in place, by two weighted means that lean opposite ways.
static void smooth_along(Deposit *deposit, int axis, double share, Quad *cells) {
    const Block *block = &deposit->block;
    const real lean = (real)(0.5 - sqrt(0.25 - share));
    const ptrdiff_t step = block->stride[axis];
    Box box = block->box;
    box.low[axis]--;
    deposit_share(deposit, cells, sizeof *cells);
    for (Row row = row_first(block, box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            cells[i] += lean * (cells[i + step] - cells[i]);
    for (int64_t k = block->size[2] - 1; k >= 0; k--)
        for (int64_t j = block->size[1] - 1; j >= 0; j--) {
            Quad *row = cells + j * block->stride[1] + k * block->stride[2];
            for (int64_t i = block->size[0] - 1; i >= 0; i--)
                row[i] += lean * (row[i - step] - row[i]);
        }
}

void deposit_as_points(Deposit *deposit, Quad *cells) {
    for (int axis = 0; axis < deposit->block.dim; axis++)
        smooth_along(deposit, axis, 0.125, cells);
}

void deposit_smooth(Deposit *deposit, const int passes[3], Quad *cells) {
    for (int axis = 0; axis < deposit->block.dim; axis++)
        for (int pass = 0; pass < passes[axis]; pass++)
            smooth_along(deposit, axis, 0.25, cells);
}

// After n passes a cell has kept the binomial (2n, n) / 4^n of its amount, and each neighbour has n / (n + 1) of that.
Wide deposit_own_share(const Deposit *deposit, const Footprints *at, const int passes[3]) {
    Wide share = wide_fill(1);
    for (int axis = 0; axis < deposit->block.dim; axis++) {
        for (int pass = 1; pass <= passes[axis]; pass++)
            share *= 1 - 0.5F / (real)pass;
        share *= 1 - 2 * at->later[axis] * (1 - at->later[axis]) / (real)(passes[axis] + 1);
    }
    return share;
}
