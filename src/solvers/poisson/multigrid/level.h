// One grid of the hierarchy, and the work on it. Private to this folder.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"

#include <math.h>

// A grid's cells along one axis, over the whole lattice.
typedef struct {
    int64_t count, parts;
    double *widths;
    int64_t *cuts; // parts + 1
} Partition;

// How one rank's cells along one axis merge into those of the next grid, one or two at a time.
typedef struct {
    int64_t *parent;      // by fine cell
    int64_t *first_child; // by coarse cell, with one more for the end
    float *link_share;    // by coarse face: the distance across it on the fine grid over that on the coarse one
    float *sibling_share; // by fine cell: its sibling's share of their width, negative if the sibling is below; or 0
    // For whole registers, each counting from the value in its first lane: by fine cell its parent, and by coarse cell
    // its first child and its last. Past the end the last comes before the first.
    int32_t *parent_offset, *child_offsets[2];
    int64_t coarse_count;
} Merging;

// A box of cells with a problem on it.
typedef struct {
    Partition axes[3];
    Block block;
    Stencil stencil;
    float *b, *x;
} Grid;

// Something to do at one cell of a row.
typedef struct {
    int64_t i, next;
    ptrdiff_t host; // for an orphan: the cell that it merges into, as an index from the start of its natural coarse row
    float change;   // for a patch: to a coarse coefficient
} Note;

// A list of notes for each row. Entry 0 is unused, so 0 ends a list.
typedef struct {
    int64_t *heads;
    Note *entries;
    size_t count, capacity;
} RowNotes;

typedef struct Level Level;
struct Level {
    Grid grid;
    // Where this level has fewer ranks than the one before: its cells as those ranks hold them, and the way across.
    Grid scattered;
    Exchange *gather, *gather_coefficients;

    Exchange *halo;       // leaves out an x axis that wraps round within the rank
    bool wraps_x;         // that case
    bool has_halo[3][2];  // whether cells lie beyond each side of the box
    float *factors[2][2]; // see smoother_create()
    float *row;           // scratch
    Merging merging[3];
    bool *repeats;             // by coarse row: it merges the same coefficients in the same way as the row before
    RowNotes orphans, patches; // by fine row, and by level_patch_list(); see adoption.c
    Level *coarser;            // NULL for the single cell at the bottom
};

// Where the level before writes its residual and reads its correction.
static inline Grid *level_entrance(Level *level) {
    return level->gather ? &level->scattered : &level->grid;
}

static inline int64_t level_patch_list(const Level *level, Coefficient coefficient, const int64_t row[3]) {
    const int64_t *size = level_entrance(level->coarser)->block.size;
    return row[1] + (size[1] + 1) * (row[2] + (size[2] + 1) * coefficient);
}

// What a fine cell's anchor along one axis adds to its parent's; see coarsening.c.
KERNEL float coarse_anchor(const RowStencil *row, int axis, int64_t i, float sibling_share) {
    const float anchor = row->anchor[axis][i], low = row->low[axis][i], high = row->high[axis][i];
    const float link = sibling_share < 0 ? low : high, share = fabsf(sibling_share);
    const float in_series = link / (link + share * anchor + FLT_MIN), at_wall = 1 - share;
    const float kept = in_series > at_wall ? in_series : at_wall;
    return anchor * (link > 0 ? kept : 1);
}

// adoption.c. Collective. Finds the orphans and the patches that they make to the next level's coefficients.
void level_adopt_orphans(Level *level);

// partition.c. Local, and the same on every rank.
Partition partition_of_layout(const Layout *layout, int axis);
Partition partition_copy(const Partition *partition);
void partition_destroy(Partition *partition);
// The next grid's cells, on the same ranks. `target` is the width that they should have, and grows from level to level;
// it starts at zero.
void partitions_coarsen(const Partition fine[3], Partition coarse[3], double *target);
// Leaves fewer and larger boxes where they have become small. Returns whether it did.
bool partitions_gather(Partition axes[3]);
Merging merging_create(const Partition *fine, const Partition *coarse, int64_t first, int64_t end, bool periodic);
void merging_destroy(Merging *merging);

// coarsening.c. Collective. Sets the coefficients of the next level.
void level_coarsen(Level *level);

// to[coarse cell] += factor * the sum of from[its children]. Two registers can be read past the end of `from`.
KERNEL void merging_add_row(const Merging *merging, const float *from, float factor, float *to) {
    for (int64_t i = 0; i < merging->coarse_count; i += FLOAT_LANES) {
        const float *children = from + merging->first_child[i];
        const Ints first = *(const Ints *)(merging->child_offsets[0] + i),
                   last = *(const Ints *)(merging->child_offsets[1] + i);
        const Floats sum = floats_select(last >= first, floats_pick(children, first, 2), (Floats){0}) +
                           floats_select(last > first, floats_pick(children, last, 2), (Floats){0});
        floats_store(to + i, floats_load(to + i) + factor * sum);
    }
}

// smoother.c
enum { PASS_COUNT = 5 }; // each way, with an exchange before all but the first
void smoother_create(Level *level, Team *team);
void smoother_destroy(Level *level);
// Collective. Smooths from x = 0, and hands the residual to the next level.
void smoother_descend(const Level *level);
// Collective. Adds the next level's correction and smooths in the mirrored order. Returns this rank's b . x.
double smoother_ascend(const Level *level);
