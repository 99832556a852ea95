// The weights are worked out with a particle in each lane. The sums then take one particle at a time, with a row of
// nodes along x across the lanes, on a copy of its tile that stays in the nearest cache.
#include "mpm/solid/transfer.h"

#include "core/memory.h"
#include "core/wide_math.h"

enum {
    LAYER = TILE_SIDE * TILE_SIDE,
    PARTS = (3 * 4 + LANES - 1) / LANES, // registers that hold a row of three nodes

    BLOCK_PARTS = BLOCK_SIDE * 4 / LANES, // and a row of a block
};

typedef struct {
    _Alignas(SIMD_BYTES) Quad nodes[LAYER * TILE_SIDE + BLOCK_SIDE];
    const Patch *patch;
    int32_t end;
    uint32_t corner; // as in Stencils.start
} Window;

// Where the stencils of a batch lie. Along each axis, `fraction` counts cells from the first node, and is in [1/2,
// 3/2).
typedef struct {
    _Alignas(SIMD_BYTES) real fraction[3][TRANSFER_BATCH];
    real weights[3][3][TRANSFER_BATCH];
    uint32_t start[TRANSFER_BATCH]; // the first node's index, if a tile's strides ran on through all space
} Stencils;

KERNEL uint32_t window_stride(int axis) {
    return axis == 0 ? 1 : axis == 1 ? TILE_SIDE : LAYER;
}

KERNEL void find_stencils(const Continuum *continuum, int64_t first, int count, Stencils *restrict stencils, int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const real *position = column_reals(continuum->position, axis) + first;
        const real inverse_spacing = (real)(1 / continuum->spacing[axis]);
#pragma omp simd
        for (int i = 0; i < count * LANES; i++) {
            const real cells = position[i] * inverse_spacing, below = cells - 0.5F;
            const int32_t node = (int32_t)below - (below < (real)(int32_t)below);
            const real fraction = stencils->fraction[axis][i] = cells - (real)node;
            stencils->start[i] = (axis ? stencils->start[i] : 0) + (uint32_t)node * window_stride(axis);
            stencils->weights[axis][0][i] = 0.5F * (1.5F - fraction) * (1.5F - fraction);
            stencils->weights[axis][1][i] = 0.75F - (fraction - 1) * (fraction - 1);
            stencils->weights[axis][2][i] = 0.5F * (fraction - 0.5F) * (fraction - 0.5F);
        }
    }
}

// Which node of a row each lane belongs to: 0, 1, 2, and 3 for lanes that have no weight.
#define PAIR_NODES(p) (p) / 2, (p) / 2
KERNEL Wide row_nodes(int part) {
    const int first = part * LANES / 4;
    const WideMask nodes = (WideMask)(WideBits){EACH_PAIR(PAIR_NODES)} + first;
    return __builtin_convertvector(nodes, Wide);
}

KERNEL Wide row_weights(real fraction, int part) {
    const Wide node = row_nodes(part), zero = {0};
    const Wide apart = fraction - wide_select(node == 1, zero + 1, wide_select(node == 0, zero + 1.5F, zero + 0.5F));
    return wide_select(node == 1, zero - 1, wide_keep(zero + 0.5F, node < 3)) * apart * apart +
           wide_keep(zero + 0.75F, node == 1);
}

KERNEL void open_window(Window *window, const Patch *patch) {
    const int32_t *corner = patch->corner.at;
    window->patch = patch;
    window->end = patch->end;
    window->corner = (uint32_t)corner[0] + TILE_SIDE * (uint32_t)corner[1] + LAYER * (uint32_t)corner[2];
}

// Reads the window's nodes, or adds them to the grid's and clears them.
KERNEL void copy_window(Window *window, Quad nodes[], bool adds, int dim) {
    const int64_t layers = dim == 3 ? BLOCK_SIDE : 1;
    for (int block = 0; block < 1 << dim; block++) {
        Wide *grid = (Wide *)(nodes + window->patch->blocks[block] * layers * BLOCK_SIDE * BLOCK_SIDE);
        Quad *corner =
            window->nodes + (ptrdiff_t)BLOCK_SIDE * ((block & 1) + TILE_SIDE * (block >> 1 & 1) + LAYER * (block >> 2));
        for (int64_t k = 0; k < layers; k++)
#pragma GCC unroll 4
            for (int64_t j = 0; j < BLOCK_SIDE; j++, grid += BLOCK_PARTS)
                for (int part = 0; part < BLOCK_PARTS; part++) {
                    Wide *own = (Wide *)(corner + j * TILE_SIDE + k * LAYER) + part;
                    if (adds)
                        grid[part] += *own;
                    *own = adds ? (Wide){0} : grid[part];
                }
    }
}

// No particle strays from its tile, but one that is about to be reported as a failure must not do harm either.
KERNEL real *stencil_in(Window *window, uint32_t start) {
    const uint32_t last = (TILE_SIDE - 3) * (1 + TILE_SIDE + LAYER), index = start - window->corner;
    return (real *)(window->nodes + (index < last ? index : last));
}

KERNEL real *row_in(real *stencil, int64_t j, int64_t k, int64_t part) {
    return stencil + 4 * (j * TILE_SIDE + k * LAYER) + part * LANES;
}

// The value at a stencil's first node, and its change from node to node along each axis.
typedef struct {
    _Alignas(SIMD_BYTES) Quad terms[4][TRANSFER_BATCH];
} Ramps;

KERNEL void find_ramps(const Continuum *continuum, const Affine *field, const Stencils *stencils, int at, Ramps *ramps,
                       int dim) {
    Wide value[4] = {field->value[0], field->value[1], field->value[2], field->value[3]};
    for (int axis = 0; axis < dim; axis++) {
        Wide change[4] = {0};
        for (int c = 0; c < dim; c++) {
            change[c] = (real)continuum->spacing[axis] * field->slope[c][axis];
            value[c] -= wide_load(stencils->fraction[axis] + at) * change[c];
        }
        wide_store_quads(ramps->terms[1 + axis] + at, change);
    }
    wide_store_quads(ramps->terms[0] + at, value);
}

KERNEL void add_particle(const Stencils *stencils, const Ramps *ramps, int i, Wide sums[3][3][PARTS], int dim) {
    const int layers = dim == 3 ? 3 : 1;
#pragma GCC unroll 6
    for (int part = 0; part < PARTS; part++) {
        const Wide weight = row_weights(stencils->fraction[0][i], part);
        Wide row = weight *
                   (wide_repeat(&ramps->terms[0][i], part) + row_nodes(part) * wide_repeat(&ramps->terms[1][i], part));
        const Wide along_y = weight * wide_repeat(&ramps->terms[2][i], part);
        const Wide along_z = dim == 3 ? weight * wide_repeat(&ramps->terms[3][i], part) : (Wide){0};
#pragma GCC unroll 3
        for (int j = 0; j < 3; j++, row += along_y) {
            const real weight_y = stencils->weights[1][j][i];
            Wide value = weight_y * row;
#pragma GCC unroll 3
            for (int k = 0; k < layers; k++, value += weight_y * along_z)
                sums[k][j][part] += dim == 3 ? stencils->weights[2][k][i] * value : value;
        }
    }
}

// Adds the particles from `i` on that share a stencil, and returns the first that does not.
KERNEL int add_cell(Window *window, const Stencils *stencils, const Ramps *ramps, int i, int end, int dim) {
    const uint32_t start = stencils->start[i];
    Wide sums[3][3][PARTS] = {0};
    do
        add_particle(stencils, ramps, i, sums, dim);
    while (++i < end && stencils->start[i] == start);
    real *stencil = stencil_in(window, start);
    const int rows = dim == 3 ? 9 : 3;
#pragma GCC unroll 9
    for (int row = 0; row < rows; row++)
#pragma GCC unroll 6
        for (int part = 0; part < PARTS; part++)
            *(WideUnaligned *)row_in(stencil, row % 3, row / 3, part) += sums[row / 3][row % 3][part];
    return i;
}

// Each particle of a batch asks for one array's part of the batch at `first`, which spreads the waiting over the work.
KERNEL void fetch(const Wants *wants, int begin, int end, int64_t first) {
    for (int i = begin; i < end && i < wants->count; i++)
#pragma GCC unroll 8
        for (int64_t row = 0; row < TRANSFER_BATCH; row += CACHE_LINE / sizeof(real))
            __builtin_prefetch((const real *)wants->strips[i]->rows + first + row, 0, 2);
}

static int batch_rows(const Background *background, int64_t first) {
    const int64_t left = background->continuum->population.store.rows.count - first;
    return left < TRANSFER_BATCH ? (int)left : TRANSFER_BATCH;
}

KERNEL void to_nodes(const Background *background, Giver *give, void *context, Quad nodes[], int dim) {
    Window window = {0};
    Stencils stencils;
    Ramps ramps;
    Affine fields[TRANSFER_REGISTERS] = {0};
    const Patch *next = background->tiles;
    for (int64_t first = 0, rows; (rows = batch_rows(background, first)) > 0; first += rows) {
        const int count = (int)wide_round_up(rows) / LANES;
        give(context, first, count, fields);
        find_stencils(background->continuum, first, count, &stencils, dim);
        for (int i = 0; i < count; i++)
            find_ramps(background->continuum, &fields[i], &stencils, i * LANES, &ramps, dim);
        for (int i = 0; i < rows;) {
            if (first + i == window.end)
                open_window(&window, next++);
            const int end = (int)(window.end - first < rows ? window.end - first : rows);
            for (int begin = i; i < end; begin = i) {
                i = add_cell(&window, &stencils, &ramps, i, end, dim);
                fetch(&background->giving, begin, i, first + TRANSFER_BATCH);
            }
            if (first + i == window.end)
                copy_window(&window, nodes, true, dim);
        }
    }
}

void transfer_to_nodes(const Background *background, Giver *give, void *context, Quad nodes[]) {
    Timer *timer = &background->continuum->population.team->timer;
    const Phase outer = timer_enter(timer, PHASE_TO_GRID);
    if (background->dim == 3)
        to_nodes(background, give, context, nodes, 3);
    else
        to_nodes(background, give, context, nodes, 2);
    timer_leave(timer, outer);
}

// Gives the weighted sum of the nodes, and its first moments about the stencil's middle node, in cells. The quads of
// each are still to be added up.
KERNEL void read_particle(Window *window, const Stencils *stencils, int i, Wide folded[4][QUAD_PARTS], int dim) {
    real *stencil = stencil_in(window, stencils->start[i]);
    Wide sums[4][PARTS];
#pragma GCC unroll 6
    for (int part = 0; part < PARTS; part++) {
        Wide rows[3], rises[3] = {0};
#pragma GCC unroll 3
        for (int j = 0; j < 3; j++) {
            rows[j] = wide_load_unaligned(row_in(stencil, j, 0, part));
            if (dim == 3) {
                const Wide below = stencils->weights[2][0][i] * rows[j];
                const Wide above = stencils->weights[2][2][i] * wide_load_unaligned(row_in(stencil, j, 2, part));
                rows[j] = below + above + stencils->weights[2][1][i] * wide_load_unaligned(row_in(stencil, j, 1, part));
                rises[j] = stencils->weights[1][j][i] * (above - below);
            }
            rows[j] *= stencils->weights[1][j][i];
        }
        const Wide weight = row_weights(stencils->fraction[0][i], part);
        sums[0][part] = weight * (rows[0] + rows[1] + rows[2]);
        sums[1][part] = (row_nodes(part) - 1) * sums[0][part];
        sums[2][part] = weight * (rows[2] - rows[0]);
        sums[3][part] = weight * (rises[0] + rises[1] + rises[2]);
    }
    for (int row = 0; row < 4; row++)
        for (int part = 0; part < PARTS; part++)
            folded[row][part % QUAD_PARTS] =
                part < QUAD_PARTS ? sums[row][part] : folded[row][part % QUAD_PARTS] + sums[row][part];
}

KERNEL void find_field(const Continuum *continuum, Quad moments[LANES][4], const Stencils *stencils, int at,
                       Affine *field, int dim) {
    Wide parts[16];
    wide_load_records(moments, 16, parts);
    for (int c = 0; c < 4; c++)
        field->value[c] = parts[c];
    for (int axis = 0; axis < dim; axis++) {
        const Wide offset = wide_load(stencils->fraction[axis] + at) - 1;
        const real scale = (real)(4 / continuum->spacing[axis]);
        for (int c = 0; c < dim; c++)
            field->slope[c][axis] = scale * (parts[4 * (1 + axis) + c] - offset * parts[c]);
    }
}

KERNEL void from_nodes(const Background *background, const Quad nodes[], Taker *take, void *context, int dim) {
    Window window = {0};
    Stencils stencils;
    _Alignas(SIMD_BYTES) Quad moments[TRANSFER_BATCH][4] = {0};
    Wide sums[TRANSFER_BATCH][4][QUAD_PARTS];
    Affine fields[TRANSFER_REGISTERS] = {0};
    const Patch *next = background->tiles;
    for (int64_t first = 0, rows; (rows = batch_rows(background, first)) > 0; first += rows) {
        const int count = (int)wide_round_up(rows) / LANES;
        find_stencils(background->continuum, first, count, &stencils, dim);
        for (int i = 0; i < rows; i++) {
            if (first + i == window.end) {
                open_window(&window, next++);
                copy_window(&window, (Quad *)nodes, false, dim);
            }
            read_particle(&window, &stencils, i, sums[i], dim);
            fetch(&background->taking, i, i + 1, first + TRANSFER_BATCH);
        }
        for (int i = 0; i < rows; i++)
            wide_sum_quads(sums[i][0], moments[i]);
        for (int i = 0; i < count; i++)
            find_field(background->continuum, moments + (ptrdiff_t)i * LANES, &stencils, i * LANES, &fields[i], dim);
        take(context, first, count, fields);
    }
}

void transfer_from_nodes(const Background *background, const Quad nodes[], Taker *take, void *context) {
    Timer *timer = &background->continuum->population.team->timer;
    const Phase outer = timer_enter(timer, PHASE_FROM_GRID);
    if (background->dim == 3)
        from_nodes(background, nodes, take, context, 3);
    else
        from_nodes(background, nodes, take, context, 2);
    timer_leave(timer, outer);
}
