// The direct solver for a plain box: transform along every axis but one, solve the tridiagonal systems that remain, and
// transform back. That one is the stretched axis, or else the slowest. A stretched x first changes places with y, since
// the systems must lie side by side in memory.
//
// With slabs that is two passes over memory and no transpose. Where the layout also cuts a transformed axis, the values
// first move to pencils that are whole along it.
#include "solvers/poisson/fft/line_transform.h"
#include "solvers/poisson/fft/tridiagonal.h"
#include "solvers/poisson/method.h"

#include "core/memory.h"
#include "core/simd.h"

#include <math.h>
#include <stdlib.h>

typedef enum { PREPARE_SWAP, SWAP, FIRST_TRANSFORM, SECOND_TRANSFORM, STAGE_COUNT } Stage;

// The layouts that the values pass through.
typedef struct {
    bool swaps;
    int along; // the axis of the tridiagonal systems, once x and y are swapped
    Stage end; // one past the last transform
    Layout layouts[STAGE_COUNT];
    bool moves[STAGE_COUNT]; // between ranks, on the way to the stage
} Route;

// Where the values are at one stage.
typedef struct {
    Block block;
    real *storage;      // NULL if they stay where they were
    Exchange *approach; // from the previous stage, if they move
    LineTransform *transform;
} Pencils;

typedef struct {
    Route route;
    Pencils pencils[STAGE_COUNT];
    Tridiagonal *tridiagonal; // NULL on a rank whose last pencil is empty
} Fft;

// As the matrix numbers it.
static int untransformed_axis(const Lattice *lattice) {
    int axis = 0;
    while (axis < lattice->dim - 1 && !lattice_is_stretched(lattice, axis))
        axis++;
    return axis;
}

static int transformed_axis(const Route *route, Stage stage) {
    return stage == FIRST_TRANSFORM ? 0 : 3 - route->along;
}

static int matrix_axis(const Route *route, int axis) {
    return route->swaps && axis < 2 ? 1 - axis : axis;
}

// Changes to a nearby layout that is whole along `axis`. Returns whether that is another.
static bool make_whole(Layout *layout, int axis) {
    const int64_t parts = layout->parts[axis];
    layout->parts[axis == 0] *= parts;
    layout->parts[axis] = 1;
    return parts > 1;
}

// Every rank keeps its cells, provided that one of the two axes is whole. Only the lattice's counts have a meaning.
static Layout swapped(const Layout *layout) {
    const int64_t *cells = layout->lattice.cells, *parts = layout->parts;
    return (Layout){{layout->lattice.dim, {cells[1], cells[0], cells[2]}}, {parts[1], parts[0], parts[2]}};
}

static Route route_from(Layout layout) {
    const int axis = untransformed_axis(&layout.lattice);
    Route route = {axis == 0, axis == 0 ? 1 : axis, FIRST_TRANSFORM + layout.lattice.dim - 1};
    for (Stage stage = 0; stage < route.end; stage++) {
        if (stage >= FIRST_TRANSFORM)
            route.moves[stage] = make_whole(&layout, transformed_axis(&route, stage));
        else if (route.swaps && stage == SWAP)
            layout = swapped(&layout);
        else if (route.swaps && layout.parts[0] > 1)
            route.moves[stage] = make_whole(&layout, 1);
        route.layouts[stage] = layout;
    }
    return route;
}

static bool plan(const PoissonMethod *method, PoissonPlan *needs, Error *error) {
    (void)method, (void)error;
    const Route route = route_from(needs->layout);
    needs->bytes = 0;
    for (Stage stage = 0; stage < route.end; stage++) {
        const Layout *layout = &route.layouts[stage];
        const int arrays = route.moves[stage] ? 3 : stage == SWAP && route.swaps; // a move has two message buffers
        needs->bytes += arrays * block_largest_bytes(layout, 0, sizeof(real));
        if (stage >= FIRST_TRANSFORM)
            needs->bytes += (double)layout->lattice.cells[transformed_axis(&route, stage)] * (3 * SIMD_BYTES + 64);
    }
    const Layout *last = &route.layouts[route.end - 1];
    const double layers = (double)box_extent(layout_largest_box(last), route.along);
    needs->bytes += block_largest_bytes(last, 0, sizeof(real)) * (2 + 16 / layers);
    return true;
}

static TrafficPlan traffic(const PoissonMethod *method, const Layout *layout, int rank) {
    (void)method;
    const Route route = route_from(*layout);
    Traffic total = {0};
    for (Stage stage = 0; stage < route.end; layout = &route.layouts[stage++]) {
        if (!route.moves[stage])
            continue;
        traffic_add(&total, exchange_traffic(layout, &route.layouts[stage], (Reach){0}, rank, sizeof(real)), 1);
        traffic_add(&total, exchange_traffic(&route.layouts[stage], layout, (Reach){0}, rank, sizeof(real)), 1);
    }
    const Block block = block_create(layout, rank, 0);
    const int64_t parts = layout->parts[route.along], layers = layout->lattice.cells[route.along];
    traffic_add(&total, tridiagonal_traffic(tridiagonal_modes(&block, route.along), parts < layers ? parts : layers),
                box_volume(block.box) > 0);
    return (TrafficPlan){total};
}

static Tridiagonal *create_tridiagonal(const Fft *fft, const Laplacian *matrix) {
    const Route *route = &fft->route;
    const Block *block = &fft->pencils[route->end - 1].block;
    const bool is_empty = box_volume(block->box) == 0;
    TridiagonalProblem problem = {matrix,
                                  block,
                                  route->along,
                                  matrix_axis(route, route->along),
                                  rank_line_create(matrix->team, is_empty ? -1 : (int)block->box.low[0]),
                                  .scale = 1};
    if (is_empty)
        return NULL;

    const int64_t modes = tridiagonal_modes(block, route->along), row_length = wide_round_up(block->size[0]);
    double *eigenvalues = ALLOCATE(double, modes);
    for (Stage stage = FIRST_TRANSFORM; stage < route->end; stage++) {
        const LineTransform *transform = fft->pencils[stage].transform;
        const int axis = transformed_axis(route, stage);
        problem.scale *= line_transform_gain(transform);
        for (int64_t mode = 0; mode < modes; mode++) {
            const int64_t index = axis == 0 ? mode % row_length : mode / row_length;
            eigenvalues[mode] += index < block->size[axis]
                                     ? line_transform_eigenvalue(transform, block->box.low[axis] + index)
                                     : INFINITY;
        }
    }
    problem.eigenvalues = eigenvalues;
    Tridiagonal *tridiagonal = tridiagonal_create(&problem);
    free(eigenvalues);
    return tridiagonal;
}

static void *create(const PoissonMethod *method, const Laplacian *matrix, const PoissonSettings *settings, Text *note,
                    Error *error) {
    (void)method, (void)settings, (void)note, (void)error;
    Fft *fft = ALLOCATE(Fft, 1);
    fft->route = route_from(matrix->block->layout);
    const Route *route = &fft->route;
    const Block *previous = matrix->block;
    for (Stage stage = 0; stage < route->end; stage++) {
        Pencils *pencils = &fft->pencils[stage];
        pencils->block = *previous;
        if (route->moves[stage] || (stage == SWAP && route->swaps)) {
            pencils->block = block_create(&route->layouts[stage], matrix->team->rank, 0);
            pencils->storage = block_allocate(&pencils->block, sizeof(real));
        }
        if (route->moves[stage])
            pencils->approach = exchange_create(matrix->team, previous, &pencils->block, (Reach){0});
        if (stage >= FIRST_TRANSFORM)
            pencils->transform = line_transform_create(matrix, matrix_axis(route, transformed_axis(route, stage)));
        previous = &pencils->block;
    }
    fft->tridiagonal = create_tridiagonal(fft, matrix);
    return fft;
}

static void destroy(void *self) {
    Fft *fft = self;
    tridiagonal_destroy(fft->tridiagonal);
    for (Pencils *pencils = fft->pencils; pencils < fft->pencils + fft->route.end; pencils++) {
        line_transform_destroy(pencils->transform);
        exchange_destroy(pencils->approach);
        block_free(&pencils->block, pencils->storage, sizeof(real));
    }
    free(fft);
}

// Transforms `count` layers from `first` along one axis. A layer is a plane in 3D and a row in 2D.
static void transform(const Fft *fft, Stage stage, Direction direction, real *values, int64_t first, int64_t count) {
    const Pencils *pencils = &fft->pencils[stage];
    const Block *block = &pencils->block;
    const int along = fft->route.along, across = 3 - along;
    if (block->dim == 2) {
        line_transform_rows(pencils->transform, direction, values + first * block->stride[1], block->stride[1], count);
        return;
    }
    for (real *plane = values + first * block->stride[along]; count > 0; count--, plane += block->stride[along]) {
        if (stage == FIRST_TRANSFORM)
            line_transform_rows(pencils->transform, direction, plane, block->stride[across], block->size[across]);
        else
            line_transform_columns(pencils->transform, direction, plane, block->stride[across], block->size[0]);
    }
}

// Solves with the transforms from `start` on, for which the values are in place, a batch of layers at a time.
static void solve_in_place(const Fft *fft, Stage start, real *values) {
    const Block *block = &fft->pencils[start].block;
    const int64_t layers = block->size[fft->route.along], batch = block->dim == 3 ? 1 : LANES;
    for (int64_t first = 0; first < layers; first += batch) {
        const int64_t count = layers - first < batch ? layers - first : batch;
        for (Stage stage = start; stage < fft->route.end; stage++)
            transform(fft, stage, TO_MODES, values, first, count);
        for (int64_t layer = first; layer < first + count; layer++)
            tridiagonal_eliminate(fft->tridiagonal, values, layer);
    }
    tridiagonal_connect(fft->tridiagonal, values);
    for (int64_t end = layers; end > 0; end -= batch) {
        const int64_t first = end > batch ? end - batch : 0;
        for (int64_t layer = end - 1; layer >= first; layer--)
            tridiagonal_substitute(fft->tridiagonal, values, layer);
        for (Stage stage = fft->route.end - 1; stage >= start; stage--)
            transform(fft, stage, FROM_MODES, values, first, end - first);
    }
}

// Copies between two blocks whose x and y have changed places, a square of registers at a time.
static void swap_x_and_y(const Block *source, const real *from, const Block *target, real *to) {
    const int64_t columns = source->size[0], rows = source->size[1];
    const ptrdiff_t from_step = source->stride[1], to_step = target->stride[1];
    for (int64_t k = 0; k < source->size[2]; k++, from += source->stride[2], to += target->stride[2])
        for (int64_t j = 0; j < rows; j += LANES)
            for (int64_t i = 0; i < columns; i += LANES) {
                Wide square[LANES];
                wide_load_transposed(square, from + j * from_step + i, from_step, rows - j);
#pragma GCC unroll 16
                for (int lane = 0; lane < LANES; lane++)
                    if (i + lane < columns)
                        wide_store(to + (i + lane) * to_step + j, square[lane]);
            }
}

// Solves for values that have been through the stages before this one.
static void solve_from(const Fft *fft, Stage stage, real *values) {
    const Pencils *pencils = &fft->pencils[stage];
    const bool swaps = stage == SWAP && fft->route.swaps;
    real *moved = pencils->storage ? pencils->storage : values;
    const Cargo cargo = {1, sizeof(real), {values}, {moved}};
    if (pencils->approach)
        exchange_run(pencils->approach, EXCHANGE_COPY, &cargo);
    if (swaps)
        swap_x_and_y(&pencils[-1].block, values, &pencils->block, moved);
    if (stage < FIRST_TRANSFORM) {
        solve_from(fft, stage + 1, moved);
    } else if (stage + 1 < fft->route.end && pencils[1].approach) {
        transform(fft, stage, TO_MODES, moved, 0, pencils->block.size[fft->route.along]);
        solve_from(fft, stage + 1, moved);
        transform(fft, stage, FROM_MODES, moved, 0, pencils->block.size[fft->route.along]);
    } else if (fft->tridiagonal) {
        solve_in_place(fft, stage, moved);
    }
    if (swaps)
        swap_x_and_y(&pencils->block, moved, &pencils[-1].block, values);
    if (pencils->approach)
        exchange_run(pencils->approach, EXCHANGE_COPY_BACK, &cargo);
}

static void solve(void *self, real *values) {
    solve_from(self, 0, values);
}

// Cutting a transformed axis adds transposes of the whole field; cutting the other one adds only layers.
static CutCost cut_cost(const Lattice *lattice) {
    static const double TRANSPOSES[3][3] = {{0, 1, 0.5}, {1, 0, 0.5}, {1, 0.5, 0}};
    const int axis = untransformed_axis(lattice);
    const double *per_cell = TRANSPOSES[axis == lattice->dim - 1 ? 2 : axis];
    return (CutCost){.per_face = {4, 1, 1.5}, .per_cell = {per_cell[0], per_cell[1], per_cell[2]}};
}

const PoissonMethod POISSON_FFT = {.name = "fft",
                                   .cut_cost = cut_cost,
                                   .plan = plan,
                                   .create = create,
                                   .destroy = destroy,
                                   .solve_exactly = solve,
                                   .traffic = traffic,
                                   .memory_traffic = 8 * sizeof(real)};
