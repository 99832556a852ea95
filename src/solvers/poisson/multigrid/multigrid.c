// The hierarchy and its V-cycle. Cells merge in pairs, with piecewise-constant transfers, down to a single cell. Levels
// move onto fewer ranks as their boxes shrink, and ranks without cells skip them.
#include "solvers/poisson/multigrid/multigrid.h"

#include "core/memory.h"
#include "solvers/poisson/multigrid/level.h"

#include <stdlib.h>

struct Multigrid {
    const Laplacian *matrix;
    Level finest; // borrows the matrix's stencil
};

static void allocate_vectors(Grid *grid) {
    grid->b = block_allocate(&grid->block, sizeof(float));
    grid->x = block_allocate(&grid->block, sizeof(float));
}

// Its lattice gives only the counts and the periods; the widths are the partitions'.
static Layout layout_of(const Partition axes[3], const Lattice *finest) {
    Layout layout = {*finest, .float_rows = true};
    for (int axis = 0; axis < 3; axis++) {
        layout.lattice.cells[axis] = axes[axis].count;
        layout.parts[axis] = axes[axis].parts;
        layout.cuts[axis] = axes[axis].cuts;
    }
    return layout;
}

// The grid's axes are set.
static void grid_create(Grid *grid, const Laplacian *matrix) {
    const Layout layout = layout_of(grid->axes, &matrix->block->layout.lattice);
    grid->block = block_create(&layout, matrix->team->rank, 1);
    grid->stencil = stencil_create(&grid->block, matrix->stencil.coupling, matrix->stencil.unit);
    allocate_vectors(grid);
}

static void grid_destroy(Grid *grid) {
    for (int axis = 0; axis < 3; axis++)
        partition_destroy(&grid->axes[axis]);
    stencil_destroy(&grid->stencil);
    block_free(&grid->block, grid->b, sizeof(float));
    block_free(&grid->block, grid->x, sizeof(float));
}

static Level *create_coarser(Level *level, const Laplacian *matrix, double *target_width) {
    Level *next = ALLOCATE(Level, 1);
    partitions_coarsen(level->grid.axes, next->scattered.axes, target_width);
    for (int axis = 0; axis < 3; axis++) {
        const Box box = level->grid.block.box;
        level->merging[axis] = merging_create(&level->grid.axes[axis], &next->scattered.axes[axis], box.low[axis],
                                              box.high[axis], matrix->block->layout.lattice.periodic[axis]);
        next->grid.axes[axis] = partition_copy(&next->scattered.axes[axis]);
    }
    const bool gathers = partitions_gather(next->grid.axes);
    grid_create(&next->grid, matrix);
    if (gathers) {
        const Block *from = &next->scattered.block, *to = &next->grid.block;
        grid_create(&next->scattered, matrix);
        next->gather = exchange_create(matrix->team, from, to, (Reach){0});
        next->gather_coefficients = exchange_create(matrix->team, from, to, (Reach){.high = {1, 1, to->dim == 3}});
    }
    level->repeats = ALLOCATE(bool, level_entrance(next)->block.size[1] * level_entrance(next)->block.size[2]);
    return next;
}

Multigrid *multigrid_create(const Laplacian *matrix) {
    Multigrid *multigrid = ALLOCATE(Multigrid, 1);
    multigrid->matrix = matrix;
    Level *level = &multigrid->finest;
    level->grid.block = *matrix->block;
    level->grid.stencil = matrix->stencil;
    for (int axis = 0; axis < 3; axis++)
        level->grid.axes[axis] = partition_of_layout(&matrix->block->layout, axis);
    allocate_vectors(&level->grid);
    for (double target_width = 0; lattice_cell_count(&level->grid.block.layout.lattice) > 1; level = level->coarser) {
        smoother_create(level, matrix->team);
        level->coarser = create_coarser(level, matrix, &target_width);
    }
    multigrid_renew(multigrid);
    return multigrid;
}

static void free_notes(RowNotes *notes) {
    free(notes->heads);
    free(notes->entries);
}

void multigrid_destroy(Multigrid *multigrid) {
    if (!multigrid)
        return;
    multigrid->finest.grid.stencil = (Stencil){0};
    for (Level *level = &multigrid->finest, *next; level; level = next) {
        next = level->coarser;
        smoother_destroy(level);
        for (int axis = 0; axis < 3; axis++)
            merging_destroy(&level->merging[axis]);
        free(level->repeats);
        free_notes(&level->orphans);
        free_notes(&level->patches);
        exchange_destroy(level->gather);
        exchange_destroy(level->gather_coefficients);
        grid_destroy(&level->grid);
        grid_destroy(&level->scattered);
        if (level != &multigrid->finest)
            free(level);
    }
    free(multigrid);
}

void multigrid_renew(Multigrid *multigrid) {
    for (Level *level = &multigrid->finest; level->coarser; level = level->coarser)
        level_coarsen(level);
}

Traffic multigrid_traffic(const Layout *layout, int rank) {
    Traffic total = {0};
    Partition axes[3], scattered[3];
    for (int axis = 0; axis < 3; axis++)
        axes[axis] = partition_of_layout(layout, axis);
    for (double target_width = 0; axes[0].count * axes[1].count * axes[2].count > 1;) {
        const Layout level = layout_of(axes, &layout->lattice);
        traffic_add(&total, laplacian_halo_traffic(&level, rank, sizeof(float)), 2 * (PASS_COUNT - 1));
        partitions_coarsen(axes, scattered, &target_width);
        for (int axis = 0; axis < 3; axis++) {
            partition_destroy(&axes[axis]);
            axes[axis] = partition_copy(&scattered[axis]);
        }
        const bool gathers = partitions_gather(axes);
        const Layout from = layout_of(scattered, &layout->lattice), to = layout_of(axes, &layout->lattice);
        traffic_add(&total, exchange_traffic(&from, &to, (Reach){0}, rank, sizeof(float)), gathers);
        traffic_add(&total, exchange_traffic(&to, &from, (Reach){0}, rank, sizeof(float)), gathers);
        for (int axis = 0; axis < 3; axis++)
            partition_destroy(&scattered[axis]);
    }
    for (int axis = 0; axis < 3; axis++)
        partition_destroy(&axes[axis]);
    return total;
}

float *multigrid_input(const Multigrid *multigrid) {
    return multigrid->finest.grid.b;
}

float *multigrid_output(const Multigrid *multigrid) {
    return multigrid->finest.grid.x;
}

static double solve_single_cell(const Grid *grid) {
    if (box_volume(grid->block.box) == 0)
        return 0;
    grid->x[0] = stencil_row(&grid->stencil, 0, 0)->of[INVERSE_DIAGONAL][0] * grid->b[0];
    return (double)grid->b[0] * grid->x[0];
}

static double cycle(const Level *level) {
    const Level *next = level->coarser;
    if (!next)
        return solve_single_cell(&level->grid);
    smoother_descend(level);
    if (next->gather)
        exchange_run(next->gather, EXCHANGE_COPY, &(Cargo){1, sizeof(float), {next->scattered.b}, {next->grid.b}});
    cycle(next);
    if (next->gather)
        exchange_run(next->gather, EXCHANGE_COPY_BACK, &(Cargo){1, sizeof(float), {next->scattered.x}, {next->grid.x}});
    return smoother_ascend(level);
}

double multigrid_cycle(Multigrid *multigrid) {
    return cycle(&multigrid->finest);
}
