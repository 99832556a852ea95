// Keeps the two sides of a thin wall apart on the coarse grids.
//
// A block of fine cells that is to merge may hold pieces with no link between them. Merged, they would short-circuit
// the wall, and the error that jumps across it would be left to the smoother: iterations would grow with the grid. So
// one piece keeps the block, and each of the others, an orphan, joins the neighbouring block to which it is most
// strongly linked. The orphan's links and anchors go with it. Links that would then run diagonally are dropped, which
// keeps the stencil.
//
// While this runs, the level's x array holds each cell's fate.
#include "solvers/poisson/multigrid/level.h"

#include "core/floats.h"
#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

// A fate above these is the face of its block through which the cell leaves, plus 1.
enum { IN_SPLIT_BLOCK = -1, IN_WHOLE_BLOCK = 0 };
enum { MAX_CHILDREN = 8, NO_HOST = -1 };

typedef struct {
    int64_t at[3]; // within the box
    ptrdiff_t index;
    float links[6];
    int piece; // the lowest-numbered cell of the block to which it is connected
} Child;

// The cells of a block that take part.
typedef struct {
    int count;
    Child children[MAX_CHILDREN];
} Family;

static int step_of(int face) {
    return face % 2 ? 1 : -1;
}

// Whether the cell beyond a face belongs to the same block.
static bool faces_sibling(const Level *level, const Child *child, int face) {
    return level->merging[face / 2].sibling_share[child->at[face / 2]] * (float)step_of(face) > 0;
}

static Child child_at(const Level *level, int64_t i, int64_t j, int64_t k, const RowStencil *row) {
    Child child = {{i, j, k}, i + j * level->grid.block.stride[1] + k * level->grid.block.stride[2]};
    for (int face = 0; face < 6; face++)
        child.links[face] = (face % 2 ? row->high : row->low)[face / 2][i];
    return child;
}

// The fine rows of one row of blocks. Bit c of a set of cells is the corner x + 2 y + 4 z of a block.
typedef struct {
    int64_t j, k;
    RowStencil rows[4];
    unsigned present; // which of those there are
} Band;

static Band band_at(const Level *level, int64_t block_j, int64_t block_k) {
    const int64_t *y = level->merging[1].first_child + block_j, *z = level->merging[2].first_child + block_k;
    Band band = {y[0], z[0]};
    for (int r = 0; r < 4; r++)
        if (y[0] + r % 2 < y[1] && z[0] + r / 2 < z[1]) {
            band.rows[r] = stencil_at(&level->grid.stencil, y[0] + r % 2, z[0] + r / 2);
            band.present |= 1U << r;
        }
    return band;
}

typedef struct {
    unsigned members;  // the cells that take part
    unsigned joins[3]; // the cells with a link to the sibling above them along each axis
} Wiring;

static Wiring wiring_of(const Level *level, const Band *band, int64_t block_i) {
    const int64_t *x = level->merging[0].first_child + block_i;
    Wiring wiring = {0};
    for (int corner = 0; corner < MAX_CHILDREN; corner++) {
        const int64_t i = x[0] + corner % 2;
        if (i == x[1] || !(band->present >> corner / 2 & 1))
            continue;
        const RowStencil *row = &band->rows[corner / 2];
        wiring.members |= (unsigned)(row->inverse_diagonal[i] > 0) << corner;
        for (int axis = 0; axis < 3; axis++)
            if (corner >> axis & 1)
                wiring.joins[axis] |= (unsigned)(row->low[axis][i] > 0) << (corner ^ 1 << axis);
    }
    return wiring;
}

static unsigned connected_to(const Wiring *wiring, unsigned cells) {
    for (unsigned before = 0; cells != before;) {
        before = cells;
        for (int axis = 0; axis < 3; axis++)
            cells |= (cells & wiring->joins[axis]) << (1 << axis) | (cells >> (1 << axis) & wiring->joins[axis]);
    }
    return cells;
}

static Family family_of(const Level *level, const Band *band, int64_t block_i, const Wiring *wiring) {
    Family family = {0};
    for (int corner = 0; corner < MAX_CHILDREN; corner++) {
        if (!(wiring->members >> corner & 1))
            continue;
        Child *child = &family.children[family.count++];
        *child = child_at(level, level->merging[0].first_child[block_i] + corner % 2, band->j + corner / 2 % 2,
                          band->k + corner / 4, &band->rows[corner / 2]);
        const unsigned piece = connected_to(wiring, 1U << corner);
        child->piece = __builtin_popcount(wiring->members & ((piece & -piece) - 1));
    }
    return family;
}

static void set_fate(const Level *level, const Child *child, int fate) {
    const int64_t length = level->grid.block.size[0];
    float *cell = level->grid.x + child->index;
    *cell = (float)fate;
    if (level->wraps_x && child->at[0] == 0)
        cell[length] = *cell;
    if (level->wraps_x && child->at[0] == length - 1)
        cell[-length] = *cell;
}

// Flags, in the scratch row, the cells of one fine row that take part and have no link to a sibling.
static void flag_closed_siblings(const Level *level, const RowStencil *row, int64_t j, int64_t k) {
    const float *along_x = level->merging[0].sibling_share, *takes_part = row->inverse_diagonal;
    const float share_y = level->merging[1].sibling_share[j], share_z = level->merging[2].sibling_share[k];
    const float *to_y = share_y == 0 ? takes_part : share_y < 0 ? row->low[1] : row->high[1];
    const float *to_z = share_z == 0 ? takes_part : share_z < 0 ? row->low[2] : row->high[2];
    for (int64_t i = 0; i < level->grid.block.size[0] && takes_part != level->grid.stencil.zeros; i += FLOAT_LANES) {
        const Floats share_x = floats_load(along_x + i);
        const Floats to_x = floats_select(share_x < 0, floats_load(row->low[0] + i), floats_load(row->high[0] + i));
        const FloatsMask closed =
            ((share_x != 0) & (to_x == 0)) | (floats_load(to_y + i) == 0) | (floats_load(to_z + i) == 0);
        floats_store(level->row + i,
                     floats_select(closed, floats_load(takes_part + i), (Floats){0}) + floats_load(level->row + i));
    }
}

typedef struct {
    Family *families;
    size_t count, capacity;
} SplitBlocks;

// Returns whether it found any.
static bool find_split_blocks_in_row(const Level *level, int64_t block_j, int64_t block_k, SplitBlocks *split) {
    const int64_t length = level->grid.block.size[0];
    const size_t known = split->count;
    const Band band = band_at(level, block_j, block_k);
    memset(level->row, 0, (size_t)level->grid.stencil.pitch * sizeof(float));
    for (int r = 0; r < 4; r++)
        if (band.present >> r & 1)
            flag_closed_siblings(level, &band.rows[r], band.j + r % 2, band.k + r / 2);
    if (memcmp(level->row, level->grid.stencil.zeros, (size_t)length * sizeof(float)) == 0)
        return false;
    for (int64_t i = 0; i < length; i++) {
        if (level->row[i] == 0)
            continue;
        const int64_t block_i = level->merging[0].parent[i];
        const Wiring wiring = wiring_of(level, &band, block_i);
        i = level->merging[0].first_child[block_i + 1] - 1;
        if (connected_to(&wiring, wiring.members & -wiring.members) == wiring.members)
            continue;
        split->families = memory_reserve(split->families, &split->capacity, split->count + 1, sizeof(Family));
        Family *family = &split->families[split->count++];
        *family = family_of(level, &band, block_i, &wiring);
        for (int c = 0; c < family->count; c++)
            set_fate(level, &family->children[c], IN_SPLIT_BLOCK);
    }
    return split->count > known;
}

// The face towards the whole block on this rank to which a piece is most strongly linked. A piece that runs straight
// through its block stays, since moving it would cut the passage.
static int choose_host(const Level *level, const Family *family, int piece) {
    const Grid *grid = &level->grid;
    double to_hosts[6] = {0}, to_any[6] = {0};
    for (const Child *child = family->children; child < family->children + family->count; child++)
        for (int face = 0; face < 6 && child->piece == piece; face++) {
            if (child->links[face] == 0 || faces_sibling(level, child, face))
                continue;
            const int axis = face / 2;
            const int64_t beyond = child->at[axis] + step_of(face);
            to_any[face] += child->links[face];
            if (beyond >= 0 && beyond < grid->block.size[axis] &&
                grid->x[child->index + step_of(face) * grid->block.stride[axis]] == IN_WHOLE_BLOCK)
                to_hosts[face] += grid->stencil.coupling[axis] * child->links[face];
        }
    int best = NO_HOST;
    for (int face = 0; face < 6; face++)
        if (to_any[face ^ 1] == 0 && to_hosts[face] > (best == NO_HOST ? 0 : to_hosts[best]))
            best = face;
    return best;
}

// Pieces with nowhere to go keep the block. If there are none, the largest does.
static void decide_fates(const Level *level, const Family *family) {
    int hosts[MAX_CHILDREN] = {0}, sizes[MAX_CHILDREN] = {0}, largest = 0;
    bool is_kept = false;
    for (int c = 0; c < family->count; c++) {
        const int piece = family->children[c].piece;
        if (piece == c)
            is_kept |= (hosts[c] = choose_host(level, family, c)) == NO_HOST;
        largest = ++sizes[piece] > sizes[largest] ? piece : largest;
    }
    for (const Child *child = family->children; child < family->children + family->count; child++)
        if (hosts[child->piece] != NO_HOST && (is_kept || child->piece != largest))
            set_fate(level, child, hosts[child->piece] + 1);
}

static void note(RowNotes *notes, int64_t row, Note entry) {
    notes->entries = memory_reserve(notes->entries, &notes->capacity, notes->count + 2, sizeof(Note));
    entry.next = notes->heads[row];
    notes->entries[notes->heads[row] = (int64_t)++notes->count] = entry;
}

static void patch(Level *level, Coefficient coefficient, const int64_t block[3], float change) {
    note(&level->patches, level_patch_list(level, coefficient, block), (Note){.i = block[0], .change = change});
}

// Adds to the coarse link between two blocks, if they share a face.
static void patch_link(Level *level, const int64_t a[3], const int64_t b[3], int fine_axis, float fine_link) {
    const double *coupling = level->grid.stencil.coupling;
    if (llabs(a[0] - b[0]) + llabs(a[1] - b[1]) + llabs(a[2] - b[2]) != 1)
        return;
    const int axis = a[0] != b[0] ? 0 : a[1] != b[1] ? 1 : 2;
    const int64_t *upper = a[axis] > b[axis] ? a : b;
    patch(level, LINK + axis, upper,
          level->merging[axis].link_share[upper[axis]] * fine_link * (float)(coupling[fine_axis] / coupling[axis]));
}

// The block that a cell of the box or its halo would merge into, and the one that it does.
typedef struct {
    int64_t natural[3], actual[3];
    bool moves;
} Destination;

static Destination destination_of(const Level *level, const int64_t at[3]) {
    const Block *block = &level->grid.block;
    const int fate = (int)level->grid.x[at[0] + at[1] * block->stride[1] + at[2] * block->stride[2]];
    Destination to = {.moves = fate > IN_WHOLE_BLOCK};
    for (int axis = 0; axis < 3; axis++) {
        const int64_t *parent = level->merging[axis].parent, last = block->size[axis] - 1;
        to.actual[axis] = to.natural[axis] = at[axis] < 0 ? -1 : at[axis] > last ? parent[last] + 1 : parent[at[axis]];
    }
    if (to.moves)
        to.actual[(fate - 1) / 2] += step_of(fate - 1);
    return to;
}

// Moves the link through one face of a cell of the box, if either end is an orphan.
static void move_link(Level *level, const int64_t at[3], int face, float link) {
    int64_t beyond[3] = {at[0], at[1], at[2]};
    beyond[face / 2] += step_of(face);
    const Destination here = destination_of(level, at), there = destination_of(level, beyond);
    patch_link(level, here.natural, there.natural, face / 2, -link);
    patch_link(level, here.actual, there.actual, face / 2, link);
}

static void move_orphan(Level *level, const Child *child) {
    const Grid *grid = &level->grid;
    const Destination to = destination_of(level, child->at);
    const ptrdiff_t *coarse_stride = level_entrance(level->coarser)->block.stride;
    const int face = (int)grid->x[child->index] - 1;
    note(&level->orphans, child->at[1] + child->at[2] * grid->block.size[1],
         (Note){.i = child->at[0], .host = to.natural[0] + step_of(face) * coarse_stride[face / 2]});

    const RowStencil row = stencil_at(&grid->stencil, child->at[1], child->at[2]);
    for (int axis = 0; axis < grid->block.dim; axis++) {
        const float anchor =
            coarse_anchor(&row, axis, child->at[0], level->merging[axis].sibling_share[child->at[axis]]);
        if (anchor > 0) {
            patch(level, ANCHOR + axis, to.natural, -anchor);
            patch(level, ANCHOR + axis, to.actual, anchor);
        }
    }
    // A link between two orphans of the box is moved by the lower one.
    for (int side = 0; side < 2 * grid->block.dim; side++) {
        const int axis = side / 2;
        const bool is_moved_below =
            side % 2 == 0 && child->at[axis] > 0 && grid->x[child->index - grid->block.stride[axis]] > IN_WHOLE_BLOCK;
        if (child->links[side] > 0 && !is_moved_below)
            move_link(level, child->at, side, child->links[side]);
    }
}

// The links from cells that stay to orphans in the halo, which the rank on the other side moves in the same way.
static void follow_halo(Level *level, int face) {
    const Grid *grid = &level->grid;
    const Box box = grid->block.box;
    const int axis = face / 2;
    const ptrdiff_t outwards = step_of(face) * grid->block.stride[axis];
    for (Row row = row_first(&grid->block, box_layer(box, axis, face % 2 ? box.high[axis] - 1 : box.low[axis]));
         row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i++) {
            if (grid->x[row.index + i + outwards] <= IN_WHOLE_BLOCK || grid->x[row.index + i] > IN_WHOLE_BLOCK)
                continue;
            const int64_t at[3] = {row.cell[0] + i - box.low[0], row.cell[1] - box.low[1], row.cell[2] - box.low[2]};
            const RowStencil stencil = stencil_at(&grid->stencil, at[1], at[2]);
            move_link(level, at, face, (face % 2 ? stencil.high : stencil.low)[axis][at[0]]);
        }
}

static void restart(RowNotes *notes, int64_t lists) {
    free(notes->heads);
    notes->heads = ALLOCATE(int64_t, lists);
    notes->count = 0;
}

void level_adopt_orphans(Level *level) {
    const Grid *grid = &level->grid;
    const int64_t *blocks = level_entrance(level->coarser)->block.size;
    restart(&level->orphans, grid->block.size[1] * grid->block.size[2]);
    restart(&level->patches, level_patch_list(level, INVERSE_DIAGONAL, (int64_t[3]){0}));
    block_clear(&grid->block, grid->x, sizeof(float));

    SplitBlocks split = {0};
    for (int64_t k = 0; k < blocks[2]; k++) {
        bool found = false;
        for (int64_t j = 0; j < blocks[1]; j++)
            if (found || !level->repeats[j + k * blocks[1]])
                found = find_split_blocks_in_row(level, j, k, &split);
    }
    for (size_t n = 0; n < split.count; n++)
        decide_fates(level, &split.families[n]);
    exchange_fill(level->halo, grid->x, sizeof(float));

    for (size_t n = 0; n < split.count; n++)
        for (const Child *child = split.families[n].children;
             child < split.families[n].children + split.families[n].count; child++)
            if (grid->x[child->index] > IN_WHOLE_BLOCK)
                move_orphan(level, child);
    for (int face = 0; face < 2 * grid->block.dim; face++)
        if (level->has_halo[face / 2][face % 2] || (face < 2 && level->wraps_x))
            follow_halo(level, face);
    free(split.families);
}
