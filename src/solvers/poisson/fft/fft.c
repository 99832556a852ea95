// The direct solver for a plain box: transform along every axis but the slowest, solve the tridiagonal systems that
// remain, and transform back.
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

// Where the values are while one axis is transformed.
typedef struct {
    Block block;
    real *storage;      // NULL if they are already whole along the axis, and so stay where they were
    Exchange *approach; // from the previous place, if they move
    LineTransform *transform;
} Pencils;

typedef struct {
    int transformed_axes;
    Pencils pencils[2];
    Tridiagonal *tridiagonal; // NULL on a rank whose last pencil is empty
} Fft;

// The layout nearest to `layout` that is whole along `axis`.
static Layout pencil_layout(Layout layout, int axis) {
    layout.parts[1 - axis] *= layout.parts[axis];
    layout.parts[axis] = 1;
    return layout;
}

static bool plan(const PoissonMethod *method, PoissonPlan *needs, Error *error) {
    const Layout *layout = &needs->layout;
    (void)method, (void)error;
    const int dim = layout->lattice.dim;
    Layout pencils = *layout;
    needs->bytes = 0;
    for (int axis = 0; axis < dim - 1; axis++) {
        const bool moves = pencils.parts[axis] > 1;
        pencils = pencil_layout(pencils, axis);
        needs->bytes +=
            moves ? 3 * block_largest_bytes(&pencils, 0, sizeof(real)) : 0; // the values and two message buffers
        needs->bytes += (double)layout->lattice.cells[axis] * (3 * SIMD_BYTES + 64);
    }
    const double layers = (double)box_extent(layout_largest_box(&pencils), dim - 1);
    needs->bytes += block_largest_bytes(&pencils, 0, sizeof(real)) * (2 + 16 / layers);
    return true;
}

static int64_t modes_per_layer(const Block *block) {
    return (block->dim == 3 ? block->size[1] - 1 : 0) * block->stride[1] + wide_round_up(block->size[0]);
}

static TrafficPlan traffic(const PoissonMethod *method, const Layout *layout, int rank) {
    (void)method;
    const int slowest = layout->lattice.dim - 1;
    Traffic total = {0};
    Block block = block_create(layout, rank, 1);
    for (int axis = 0; axis < slowest; axis++) {
        if (block.layout.parts[axis] == 1)
            continue;
        const Layout pencils = pencil_layout(block.layout, axis);
        traffic_add(&total, exchange_traffic(&block.layout, &pencils, (Reach){0}, rank, sizeof(real)), 1);
        traffic_add(&total, exchange_traffic(&pencils, &block.layout, (Reach){0}, rank, sizeof(real)), 1);
        block = block_create(&pencils, rank, 0);
    }
    const int64_t parts = block.layout.parts[slowest], layers = layout->lattice.cells[slowest];
    traffic_add(&total, tridiagonal_traffic(modes_per_layer(&block), parts < layers ? parts : layers),
                box_volume(block.box) > 0);
    return (TrafficPlan){total};
}

static Tridiagonal *create_tridiagonal(const Fft *fft, const Laplacian *matrix) {
    const Block *block = &fft->pencils[fft->transformed_axes - 1].block;
    const bool is_empty = box_volume(block->box) == 0;
    TridiagonalProblem problem = {.matrix = matrix, .block = block, .scale = 1};
    MPI_Comm_split(matrix->team->comm, is_empty ? MPI_UNDEFINED : (int)block->box.low[0], matrix->team->rank,
                   &problem.column);
    if (is_empty)
        return NULL;

    problem.modes = modes_per_layer(block);
    double *eigenvalues = ALLOCATE(double, problem.modes);
    for (int64_t mode = 0; mode < problem.modes; mode++) {
        const int64_t index[2] = {mode % block->stride[1], mode / block->stride[1]};
        eigenvalues[mode] = index[0] < block->size[0] ? 0 : INFINITY;
        for (int axis = 0; axis < (block->dim == 3 ? 2 : 1); axis++)
            eigenvalues[mode] +=
                line_transform_eigenvalue(fft->pencils[axis].transform, block->box.low[axis] + index[axis]);
    }
    for (int axis = 0; axis < fft->transformed_axes; axis++)
        problem.scale *= line_transform_gain(fft->pencils[axis].transform);
    problem.eigenvalues = eigenvalues;
    Tridiagonal *tridiagonal = tridiagonal_create(&problem);
    free(eigenvalues);
    return tridiagonal;
}

static void *create(const PoissonMethod *method, const Laplacian *matrix, const PoissonSettings *settings, Text *note,
                    Error *error) {
    (void)method, (void)settings, (void)note, (void)error;
    Fft *fft = ALLOCATE(Fft, 1);
    fft->transformed_axes = matrix->block->dim - 1;
    const Block *previous = matrix->block;
    for (int axis = 0; axis < fft->transformed_axes; axis++) {
        Pencils *pencils = &fft->pencils[axis];
        pencils->transform = line_transform_create(matrix, axis);
        pencils->block = *previous;
        if (previous->layout.parts[axis] > 1) {
            const Layout layout = pencil_layout(previous->layout, axis);
            pencils->block = block_create(&layout, matrix->team->rank, 0);
            pencils->storage = block_allocate(&pencils->block, sizeof(real));
            pencils->approach = exchange_create(matrix->team, previous, &pencils->block, (Reach){0});
        }
        previous = &pencils->block;
    }
    fft->tridiagonal = create_tridiagonal(fft, matrix);
    return fft;
}

static void destroy(void *self) {
    Fft *fft = self;
    tridiagonal_destroy(fft->tridiagonal);
    for (Pencils *pencils = fft->pencils; pencils < fft->pencils + fft->transformed_axes; pencils++) {
        line_transform_destroy(pencils->transform);
        exchange_destroy(pencils->approach);
        block_free(&pencils->block, pencils->storage, sizeof(real));
    }
    free(fft);
}

// Transforms `count` layers from `first` along one axis. A layer is a plane in 3D and a row in 2D.
static void transform(const Fft *fft, int axis, Direction direction, real *values, int64_t first, int64_t count) {
    const Pencils *pencils = &fft->pencils[axis];
    const Block *block = &pencils->block;
    if (block->dim == 2) {
        line_transform_rows(pencils->transform, direction, values + first * block->stride[1], block->stride[1], count);
        return;
    }
    for (real *plane = values + first * block->stride[2]; count > 0; count--, plane += block->stride[2]) {
        if (axis == 0)
            line_transform_rows(pencils->transform, direction, plane, block->stride[1], block->size[1]);
        else
            line_transform_columns(pencils->transform, direction, plane, block->stride[1], block->size[0]);
    }
}

// Solves with the transforms from `first_axis` on, for which the values are in place, a batch of layers at a time.
static void solve_in_place(const Fft *fft, int first_axis, real *values) {
    const Block *block = &fft->pencils[first_axis].block;
    const int64_t layers = block->size[block->dim - 1], batch = block->dim == 3 ? 1 : LANES;
    for (int64_t first = 0; first < layers; first += batch) {
        const int64_t count = layers - first < batch ? layers - first : batch;
        for (int axis = first_axis; axis < fft->transformed_axes; axis++)
            transform(fft, axis, TO_MODES, values, first, count);
        for (int64_t layer = first; layer < first + count; layer++)
            tridiagonal_eliminate(fft->tridiagonal, values, layer);
    }
    tridiagonal_connect(fft->tridiagonal, values);
    for (int64_t end = layers; end > 0; end -= batch) {
        const int64_t first = end > batch ? end - batch : 0;
        for (int64_t layer = end - 1; layer >= first; layer--)
            tridiagonal_substitute(fft->tridiagonal, values, layer);
        for (int axis = fft->transformed_axes - 1; axis >= first_axis; axis--)
            transform(fft, axis, FROM_MODES, values, first, end - first);
    }
}

// Solves for values that are already transformed along the axes before `axis`.
static void solve_from(const Fft *fft, int axis, real *values) {
    const Pencils *pencils = &fft->pencils[axis];
    real *moved = pencils->storage ? pencils->storage : values;
    const Cargo cargo = {1, sizeof(real), {values}, {moved}};
    if (pencils->approach)
        exchange_run(pencils->approach, EXCHANGE_COPY, &cargo);
    if (axis + 1 < fft->transformed_axes && fft->pencils[axis + 1].approach) {
        transform(fft, axis, TO_MODES, moved, 0, pencils->block.size[2]);
        solve_from(fft, axis + 1, moved);
        transform(fft, axis, FROM_MODES, moved, 0, pencils->block.size[2]);
    } else if (fft->tridiagonal) {
        solve_in_place(fft, axis, moved);
    }
    if (pencils->approach)
        exchange_run(pencils->approach, EXCHANGE_COPY_BACK, &cargo);
}

static void solve(void *self, real *values) {
    solve_from(self, 0, values);
}

// Cutting a transformed axis adds transposes of the whole field; cutting the slowest one adds only layers.
static const CutCost CUT_COST = {.per_face = {4, 1, 1.5}, .per_cell = {1, 0.5, 0}};

const PoissonMethod POISSON_FFT = {.name = "fft",
                                   .cut_cost = &CUT_COST,
                                   .plan = plan,
                                   .create = create,
                                   .destroy = destroy,
                                   .solve_exactly = solve,
                                   .traffic = traffic,
                                   .memory_traffic = 8 * sizeof(real)};
