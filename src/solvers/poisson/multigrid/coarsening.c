// The coarse operator, as conductances. Fine faces side by side add up, and a path that gets longer conducts less.
//
// A coarse link is the sum of the fine links that it covers, times the ratio of the distances across them. A fine
// anchor s gains the way from its cell to the parent's centre in series: the share q of the link w to its sibling,
// which gives s w / (w + q s). A sliver of a link says little about where the parent's centre is, so the result is kept
// above (1 - q) s, the value for a wall. On a plain box both rules give the coarse grid's own discretisation.
#include "solvers/poisson/multigrid/level.h"

#include <string.h>

// The fine rows under a coarse one, by index within the box.
typedef struct {
    int64_t first[3], end[3];
} Children;

static Children children_of(const Level *level, const int64_t row[3], Coefficient coefficient) {
    Children children = {0};
    for (int axis = 1; axis < 3; axis++) {
        const int64_t *first_child = level->merging[axis].first_child + row[axis];
        children.first[axis] = first_child[0];
        children.end[axis] = (int)coefficient == LINK + axis ? first_child[0] + 1 : first_child[1];
    }
    return children;
}

KERNEL void add_anchors(float *restrict sum, const RowStencil *row, int axis, const float *shares, int64_t length) {
#pragma omp simd
    for (int64_t i = 0; i < length; i++)
        sum[i] += coarse_anchor(row, axis, i, shares[axis ? 0 : i]);
}

// Adds up one coefficient over the fine rows, into the level's scratch row. Returns false if all are zero.
static bool add_children(const Level *level, Children children, Coefficient coefficient) {
    const Stencil *fine = &level->grid.stencil;
    const int64_t length = fine->block->size[0];
    const int axis = (int)coefficient % 3;
    float *restrict sum = level->row;
    bool any = false;
    for (int64_t k = children.first[2]; k < children.end[2]; k++)
        for (int64_t j = children.first[1]; j < children.end[1]; j++) {
            const float *values = stencil_row(fine, j, k)->of[coefficient];
            if (values == fine->zeros)
                continue;
            if (!any)
                memset(sum, 0, (size_t)(length + 1) * sizeof(float));
            any = true;
            if (coefficient < ANCHOR) {
                for (int64_t i = 0; i <= length; i++)
                    sum[i] += values[i];
                continue;
            }
            const RowStencil row = stencil_at(fine, j, k);
            const float *shares = level->merging[axis].sibling_share;
            if (axis == 0)
                add_anchors(sum, &row, 0, shares, length);
            else if (axis == 1)
                add_anchors(sum, &row, 1, shares + j, length);
            else
                add_anchors(sum, &row, 2, shares + k, length);
        }
    return any;
}

// What is taken away goes first, so that a coefficient that loses all it had is exactly zero.
static void apply_patches(const RowNotes *patches, int64_t list, float *row) {
    for (int adding = 0; adding < 2; adding++)
        for (int64_t n = patches->heads[list]; n; n = patches->entries[n].next) {
            const Note *patch = &patches->entries[n];
            const float patched = row[patch->i] + patch->change;
            if ((patch->change > 0) == adding)
                row[patch->i] = patched > 1e-4F * fabsf(patch->change) ? patched : 0;
        }
}

static void draft_row(const Level *level, const Stencil *coarse, Coefficient coefficient, const int64_t row[3]) {
    const Merging *along_x = &level->merging[0];
    const int64_t length = coarse->block->size[0];
    memset(coarse->draft, 0, (size_t)(length + 1) * sizeof(float));
    const bool any = add_children(level, children_of(level, row, coefficient), coefficient);
    if (any && coefficient == LINK)
        for (int64_t i = 0; i <= length; i++)
            coarse->draft[i] = along_x->link_share[i] * level->row[along_x->first_child[i]];
    else if (any)
        merging_add_row(along_x, level->row,
                        coefficient < ANCHOR ? level->merging[coefficient].link_share[row[coefficient]] : 1,
                        coarse->draft);
    apply_patches(&level->patches, level_patch_list(level, coefficient, row), coarse->draft);
}

static void find_repeats(const Level *level) {
    const int64_t *size = level_entrance(level->coarser)->block.size;
    const Merging *y = &level->merging[1], *z = &level->merging[2];
    for (int64_t k = 0; k < size[2]; k++)
        for (int64_t j = 1; j < size[1]; j++) {
            const int64_t *first = y->first_child + j, count = first[1] - first[0];
            bool same = count == first[0] - first[-1] && y->link_share[j] == y->link_share[j - 1] &&
                        y->sibling_share[first[0]] == y->sibling_share[first[-1]];
            for (int64_t fine_k = z->first_child[k]; fine_k < z->first_child[k + 1]; fine_k++)
                for (int64_t fine_j = first[0]; fine_j < first[1]; fine_j++)
                    same = same && stencil_rows_alike(&level->grid.stencil, fine_j, fine_j - count, fine_k);
            level->repeats[j + k * size[1]] = same;
        }
}

static void coarsen_row(const Level *level, Stencil *coarse, int64_t j, int64_t k) {
    const int64_t *size = coarse->block->size, row[3] = {0, j, k};
    const bool repeats = j < size[1] && k < size[2] && level->repeats[j + k * size[1]];
    for (Coefficient coefficient = 0; coefficient < INVERSE_DIAGONAL; coefficient++) {
        const int64_t *patches = level->patches.heads + level_patch_list(level, coefficient, row);
        if (repeats && !patches[0] && !patches[-1]) {
            stencil_row(coarse, j, k)->of[coefficient] = stencil_row(coarse, j - 1, k)->of[coefficient];
        } else if (stencil_has(coarse, coefficient, j, k)) {
            draft_row(level, coarse, coefficient, row);
            stencil_keep(coarse, coefficient, j, k);
        }
    }
}

static void keep_gathered(Grid *grid, Coefficient coefficient) {
    const Block *block = &grid->block;
    for (int64_t k = 0; stencil_has(&grid->stencil, coefficient, 0, k); k++)
        for (int64_t j = 0; stencil_has(&grid->stencil, coefficient, j, k); j++) {
            memcpy(grid->stencil.draft, grid->x + j * block->stride[1] + k * block->stride[2],
                   (size_t)(block->size[0] + (coefficient == LINK)) * sizeof(float));
            stencil_keep(&grid->stencil, coefficient, j, k);
        }
}

// Each coefficient crosses in the level's x arrays. Those hold zeros beyond the walls, which are the links there.
static void gather_coefficients(Level *level) {
    const Grid *from = &level->scattered;
    Grid *to = &level->grid;
    stencil_restart(&to->stencil);
    for (Coefficient coefficient = 0; coefficient < INVERSE_DIAGONAL; coefficient++) {
        for (Row row = row_first(&from->block, from->block.box); row.valid; row_next(&row)) {
            const StencilRow *rows =
                stencil_row(&from->stencil, row.cell[1] - row.box.low[1], row.cell[2] - row.box.low[2]);
            memcpy(from->x + row.index, rows->of[coefficient], (size_t)row.length * sizeof(float));
        }
        exchange_run(level->gather_coefficients, EXCHANGE_COPY, &(Cargo){1, sizeof(float), {from->x}, {to->x}});
        if (box_volume(to->block.box) > 0)
            keep_gathered(to, coefficient);
    }
}

void level_coarsen(Level *level) {
    find_repeats(level);
    level_adopt_orphans(level);
    Level *next = level->coarser;
    Stencil *coarse = &level_entrance(next)->stencil;
    stencil_restart(coarse);
    for (int64_t k = 0; k <= coarse->block->size[2] && box_volume(coarse->block->box) > 0; k++)
        for (int64_t j = 0; j <= coarse->block->size[1]; j++)
            coarsen_row(level, coarse, j, k);
    if (next->gather)
        gather_coefficients(next);
    stencil_derive_diagonal(&next->grid.stencil);
}
