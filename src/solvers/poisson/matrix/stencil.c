#include "solvers/poisson/matrix/stencil.h"

#include "core/floats.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static int64_t table_length(const Block *block) {
    return (block->size[1] + 1) * (block->size[2] + 1);
}

Stencil stencil_create(const Block *block, const double coupling[3], double unit) {
    Stencil stencil = {
        block, {coupling[0], coupling[1], coupling[2]}, unit, .pitch = floats_round_up(block->size[0]) + FLOAT_LANES};
    stencil.rows = ALLOCATE(StencilRow, table_length(block));
    const int64_t rows = (2 * block->dim + 1) * block->size[1] * block->size[2] + block->size[1] + block->size[2];
    stencil.pool = memory_set_aside((size_t)((rows + 2) * stencil.pitch), sizeof(float));
    stencil.zeros = memset(stencil.pool, 0, (size_t)stencil.pitch * sizeof(float));
    for (int64_t row = 0; row < table_length(block); row++)
        for (Coefficient coefficient = 0; coefficient < COEFFICIENT_COUNT; coefficient++)
            stencil.rows[row].of[coefficient] = stencil.zeros;
    return stencil;
}

void stencil_destroy(Stencil *stencil) {
    free(stencil->rows);
    free(stencil->pool);
}

double stencil_bytes(const Layout *layout, bool is_plain_box) {
    const Block block = block_create(layout, layout_ranks(layout) - 1, 0);
    const double distinct = is_plain_box ? 0 : (2 * block.dim + 1) * block_largest_bytes(layout, 1, sizeof(float));
    return (double)table_length(&block) * sizeof(StencilRow) + distinct;
}

static void start_draft(Stencil *stencil, float *draft) {
    stencil->draft = draft;
    floats_store(draft + stencil->pitch - FLOAT_LANES, (Floats){0});
    if (stencil->pitch > FLOAT_LANES)
        floats_store(draft + stencil->pitch - 2 * (int64_t)FLOAT_LANES, (Floats){0});
}

void stencil_restart(Stencil *stencil) {
    start_draft(stencil, stencil->pool + stencil->pitch);
}

void stencil_keep(Stencil *stencil, Coefficient coefficient, int64_t j, int64_t k) {
    const float *zeros = stencil->zeros, **kept = &stencil_row(stencil, j, k)->of[coefficient];
    const float *candidates[] = {zeros, j ? stencil_row(stencil, j - 1, k)->of[coefficient] : zeros,
                                 k ? stencil_row(stencil, j, k - 1)->of[coefficient] : zeros};
    const size_t bytes = (size_t)(stencil->block->size[0] + 1) * sizeof(float);
    for (int i = 0; i < LENGTH(candidates); i++)
        if ((i == 0 || candidates[i] != zeros) && memcmp(stencil->draft, candidates[i], bytes) == 0) {
            *kept = candidates[i];
            stencil->draft[stencil->block->size[0]] = 0; // only the links along x reach this far
            return;
        }
    *kept = stencil->draft;
    start_draft(stencil, stencil->draft + stencil->pitch);
}

bool stencil_rows_alike(const Stencil *stencil, int64_t j, int64_t other_j, int64_t k) {
    return memcmp(stencil_row(stencil, j, k), stencil_row(stencil, other_j, k), INVERSE_DIAGONAL * sizeof(float *)) ==
               0 &&
           stencil_row(stencil, j + 1, k)->of[LINK + 1] == stencil_row(stencil, other_j + 1, k)->of[LINK + 1] &&
           stencil_row(stencil, j, k + 1)->of[LINK + 2] == stencil_row(stencil, other_j, k + 1)->of[LINK + 2];
}

void stencil_derive_diagonal(Stencil *stencil) {
    const Block *block = stencil->block;
    float coupling[3];
    for (int axis = 0; axis < 3; axis++)
        coupling[axis] = (float)(stencil->coupling[axis] / stencil->unit);
    for (int64_t k = 0; k < block->size[2]; k++)
        for (int64_t j = 0; j < block->size[1]; j++) {
            if (j > 0 && stencil_rows_alike(stencil, j, j - 1, k)) {
                stencil_row(stencil, j, k)->of[INVERSE_DIAGONAL] = stencil_row(stencil, j - 1, k)->of[INVERSE_DIAGONAL];
                continue;
            }
            const RowStencil row = stencil_at(stencil, j, k);
            float *inverse = stencil->draft;
            for (int64_t i = 0; i < block->size[0]; i += FLOAT_LANES) {
                Floats sum = {0};
                for (int axis = 0; axis < 3; axis++)
                    sum += coupling[axis] * (floats_load(row.low[axis] + i) + floats_load(row.high[axis] + i) +
                                             floats_load(row.anchor[axis] + i));
                floats_store(inverse + i, floats_select(sum > FLT_MIN, 1 / sum, (Floats){0}));
            }
            inverse[block->size[0]] = 0; // the high face's link is no cell's
            stencil_keep(stencil, INVERSE_DIAGONAL, j, k);
        }
}
