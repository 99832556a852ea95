// The work of a V-cycle on one level: two over-relaxed red-black sweeps and a restriction on the way down, and their
// mirror image on the way up, which makes the cycle symmetric.
//
// Each way is five passes. They run as a wavefront, each a layer behind the one before, so that the level is read from
// memory once. A pass needs its neighbours' last pass, so near a side with a halo it stays one cell further in than the
// pass before; the shell that this leaves is finished afterwards, with an exchange before each pass.
#include "solvers/poisson/multigrid/level.h"

#include "core/floats.h"
#include "core/memory.h"

#include <stdlib.h>

static const float OVER_RELAXATION = 1.15F;
// Where an odd periodic axis wraps round, two cells of one colour are neighbours and relax at once. They converge if
// their factors add up to less than 2.
static const float SEAM_RELAXATION = 0.8F;

typedef enum { START, RELAX, RESTRICT, PROLONG, FINISH } Task;
enum { RED, BLACK };

typedef struct {
    Task task;
    int colour;
} Pass;

static const Pass DOWN[PASS_COUNT] = {{START, RED}, {RELAX, BLACK}, {RELAX, RED}, {RELAX, BLACK}, {RESTRICT}};
static const Pass UP[PASS_COUNT] = {{PROLONG}, {RELAX, BLACK}, {RELAX, RED}, {RELAX, BLACK}, {FINISH, RED}};

static bool is_seam(const Block *block, int axis, int64_t index) {
    const int64_t cells = block->layout.lattice.cells[axis];
    return block->box.low[axis] + index == 0 && block->layout.lattice.periodic[axis] && cells % 2 && cells > 1;
}

// factors[the row is a seam][the first cell to relax] holds each cell's relaxation factor: zero for the other colour
// and past the end of the row.
void smoother_create(Level *level, Team *team) {
    const Block *block = &level->grid.block;
    const Layout *layout = &block->layout;
    for (int seam = 0; seam < 2; seam++)
        for (int first = 0; first < 2; first++) {
            level->factors[seam][first] = ALLOCATE(float, floats_round_up(block->size[0]));
            for (int64_t i = first; i < block->size[0]; i += 2)
                level->factors[seam][first][i] = seam || is_seam(block, 0, i) ? SEAM_RELAXATION : OVER_RELAXATION;
        }
    level->row = ALLOCATE(float, level->grid.stencil.pitch + FLOAT_LANES);
    level->wraps_x = layout->lattice.periodic[0] && layout->parts[0] == 1;
    Reach reach = reach_all_round(block->dim, 1, false);
    reach.low[0] = reach.high[0] = !level->wraps_x;
    level->halo = exchange_create(team, block, block, reach);
    for (int axis = level->wraps_x; axis < block->dim; axis++) {
        level->has_halo[axis][0] = layout->lattice.periodic[axis] || block->box.low[axis] > 0;
        level->has_halo[axis][1] =
            layout->lattice.periodic[axis] || block->box.high[axis] < layout->lattice.cells[axis];
    }
}

void smoother_destroy(Level *level) {
    for (int seam = 0; seam < 2; seam++)
        for (int first = 0; first < 2; first++)
            free(level->factors[seam][first]);
    free(level->row);
    exchange_destroy(level->halo);
}

// One row's arrays.
typedef struct {
    RowStencil stencil;
    float coupling[3];
    const float *b, *factors;
    float *x;
    int64_t length;
    int64_t first_orphan;
} Line;

// Three registers that slide along a row. Shifting them gives the neighbours along x, at less cost than loads that
// straddle cache lines.
typedef struct {
    Floats before, here, after;
} Window;

typedef struct {
    Window x, links;
} Windows;

KERNEL Windows windows_open(const Line *line) {
    return (Windows){{.here = floats_load(line->x - FLOAT_LANES), floats_load(line->x)},
                     {.after = floats_load(line->stencil.low[0])}};
}

KERNEL void slide(Window *window, const float *here) {
    *window = (Window){window->here, window->after, floats_load(here + FLOAT_LANES)};
}

// b plus the pull of the neighbours, which is the diagonal times the x that would satisfy the cell's equation. Moves
// the windows on to register i.
KERNEL Floats pull(const Line *line, Windows *windows, int64_t i, int dim) {
    Window *x = &windows->x, *links = &windows->links;
    slide(x, line->x + i);
    slide(links, line->stencil.low[0] + i);
    Floats sum = floats_load(line->b + i) +
                 line->coupling[0] * (links->here * floats_previous(x->before, x->here) +
                                      floats_next(links->here, links->after) * floats_next(x->here, x->after));
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++) {
        const ptrdiff_t step = line->stencil.stride[axis];
        sum += line->coupling[axis] * (floats_load(line->stencil.low[axis] + i) * floats_load(line->x + i - step) +
                                       floats_load(line->stencil.high[axis] + i) * floats_load(line->x + i + step));
    }
    return sum;
}

// Whole registers are worked out and the other colour is left as it is.
KERNEL void relax(const Line *line, int dim) {
    Windows windows = windows_open(line);
    for (int64_t i = 0; i < line->length; i += FLOAT_LANES) {
        const Floats sum = pull(line, &windows, i, dim), x = windows.x.here;
        floats_store(line->x + i,
                     x + floats_load(line->factors + i) * (floats_load(line->stencil.inverse_diagonal + i) * sum - x));
    }
}

// The first relaxation, from zero.
KERNEL void start(const Line *line) {
    for (int64_t i = 0; i < line->length; i += FLOAT_LANES) {
        const Floats x =
            floats_load(line->factors + i) * floats_load(line->stencil.inverse_diagonal + i) * floats_load(line->b + i);
        floats_store(line->x + i, floats_select(floats_first(line->length - i), x, floats_load(line->x + i)));
    }
}

KERNEL void restrict_residual(const Level *level, const Line *line, float *coarse_b, int dim) {
    Windows windows = windows_open(line);
    for (int64_t i = 0; i < line->length; i += FLOAT_LANES) {
        const Floats inverse = floats_load(line->stencil.inverse_diagonal + i);
        const Floats residual = pull(line, &windows, i, dim) - floats_load(line->x + i) / inverse;
        floats_store(level->row + i, floats_select(inverse > 0, residual, (Floats){0}));
    }
    for (int64_t n = line->first_orphan; n; n = level->orphans.entries[n].next) {
        const Note *orphan = &level->orphans.entries[n];
        coarse_b[orphan->host] += level->row[orphan->i];
        level->row[orphan->i] = 0;
    }
    merging_add_row(&level->merging[0], level->row, 1, coarse_b);
}

KERNEL void prolong(const Level *level, const Line *line, const float *coarse_x) {
    const Merging *merging = &level->merging[0];
    for (int64_t n = line->first_orphan; n; n = level->orphans.entries[n].next) {
        const Note *orphan = &level->orphans.entries[n];
        line->x[orphan->i] += coarse_x[orphan->host] - coarse_x[merging->parent[orphan->i]];
    }
    for (int64_t i = 0; i < line->length; i += FLOAT_LANES) {
        const Floats correction =
            floats_pick(coarse_x + merging->parent[i], *(const Ints *)(merging->parent_offset + i), 1);
        floats_store(line->x + i,
                     floats_load(line->x + i) +
                         floats_select(floats_load(line->stencil.inverse_diagonal + i) > 0, correction, (Floats){0}));
    }
}

KERNEL Doubles dot(const Line *line) {
    Doubles sum = {0};
    for (int64_t i = 0; i < line->length; i += DOUBLE_LANES)
        sum +=
            doubles_keep_first(doubles_load_floats(line->b + i) * doubles_load_floats(line->x + i), line->length - i);
    return sum;
}

// One pass over whole rows, by their index within the box.
KERNEL double sweep_rows(const Level *level, Task task, int colour, Box rows, int dim) {
    const Grid *grid = &level->grid, *coarse = level_entrance(level->coarser);
    const Block *block = &grid->block;
    const int64_t parity = colour + block->box.low[0] + block->box.low[1] + block->box.low[2];
    Line line = {.length = block->size[0]};
    for (int axis = 0; axis < dim; axis++)
        line.coupling[axis] = (float)(grid->stencil.coupling[axis] / grid->stencil.unit);
    Doubles product = {0};
    for (int64_t k = rows.low[2]; k < rows.high[2]; k++)
        for (int64_t j = rows.low[1]; j < rows.high[1]; j++) {
            line.stencil = stencil_at(&grid->stencil, j, k);
            if (line.stencil.inverse_diagonal == grid->stencil.zeros)
                continue;
            line.b = grid->b + j * block->stride[1] + k * block->stride[2];
            line.x = grid->x + j * block->stride[1] + k * block->stride[2];
            line.first_orphan = level->orphans.heads[j + k * block->size[1]];
            line.factors = level->factors[is_seam(block, 1, j) || is_seam(block, 2, k)][(parity + j + k) & 1];
            const ptrdiff_t parent = level->merging[1].parent[j] * coarse->block.stride[1] +
                                     level->merging[2].parent[k] * coarse->block.stride[2];
            if (task == START)
                start(&line);
            else if (task == RESTRICT)
                restrict_residual(level, &line, coarse->b + parent, dim);
            else if (task == PROLONG)
                prolong(level, &line, coarse->x + parent);
            else
                relax(&line, dim);
            if (task == FINISH)
                product += dot(&line);
            if (level->wraps_x) {
                line.x[-1] = line.x[line.length - 1];
                line.x[line.length] = line.x[0];
            }
        }
    return task == FINISH ? doubles_sum(product) : 0;
}

// Rows may be a register or two long, so each task gets a loop that looks up no more than it needs.
KERNEL double sweep_in(const Level *level, Pass pass, Box rows, int dim) {
    switch (pass.task) {
    case START:
        return sweep_rows(level, START, pass.colour, rows, dim);
    case RELAX:
        return sweep_rows(level, RELAX, pass.colour, rows, dim);
    case RESTRICT:
        return sweep_rows(level, RESTRICT, pass.colour, rows, dim);
    case PROLONG:
        return sweep_rows(level, PROLONG, pass.colour, rows, dim);
    default:
        return sweep_rows(level, FINISH, pass.colour, rows, dim);
    }
}

static double sweep(const Level *level, Pass pass, Box rows) {
    if (box_volume(rows) == 0)
        return 0;
    return level->grid.block.dim == 3 ? sweep_in(level, pass, rows, 3) : sweep_in(level, pass, rows, 2);
}

// The rows that lie at least `depth` cells from any halo. With a halo along x there are none.
static Box core_rows(const Level *level, int depth) {
    const Block *block = &level->grid.block;
    Box core = {.high = {1, block->size[1], block->size[2]}};
    for (int axis = 0; axis < 3; axis++) {
        core.low[axis] += level->has_halo[axis][0] ? depth : 0;
        core.high[axis] -= level->has_halo[axis][1] ? depth : 0;
    }
    return box_volume(core) > 0 ? core : (Box){0};
}

// All rows but the core.
static double sweep_shell(const Level *level, Pass pass, Box core) {
    Box rest = core_rows(level, 0);
    if (box_volume(core) == 0)
        return sweep(level, pass, rest);
    double product = 0;
    for (int axis = 2; axis > 0; axis--) {
        Box below = rest, above = rest;
        below.high[axis] = rest.low[axis] = core.low[axis];
        above.low[axis] = rest.high[axis] = core.high[axis];
        product += sweep(level, pass, below);
        product += sweep(level, pass, above);
    }
    return product;
}

static double run(const Level *level, const Pass passes[PASS_COUNT]) {
    const Block *block = &level->grid.block;
    if (box_volume(block->box) == 0)
        return 0;
    const int slowest = block->dim - 1;
    const int64_t layers = block->dim == 3 ? 1 : 8; // at a time
    Box cores[PASS_COUNT];
    for (int pass = 0; pass < PASS_COUNT; pass++)
        cores[pass] = core_rows(level, pass);

    double product = 0;
    for (int64_t front = 0; front < block->size[slowest] + PASS_COUNT; front += layers)
        for (int pass = 0; pass < PASS_COUNT; pass++) {
            Box rows = box_layer(cores[pass], slowest, front - pass);
            rows.high[slowest] = rows.low[slowest] + layers;
            product += sweep(level, passes[pass], box_intersection(rows, cores[pass]));
        }
    for (int pass = 1; pass < PASS_COUNT; pass++) {
        exchange_fill(level->halo, level->grid.x, sizeof(float));
        product += sweep_shell(level, passes[pass], cores[pass]);
    }
    return product;
}

void smoother_descend(const Level *level) {
    const Grid *coarse = level_entrance(level->coarser);
    block_clear(&coarse->block, coarse->b, sizeof(float));
    run(level, DOWN);
}

double smoother_ascend(const Level *level) {
    return run(level, UP);
}
