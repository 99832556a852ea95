// The classical baselines:  x += factor (b - A x) / diagonal,  on all cells at once (Jacobi) or on the red and then the
// black cells of a chequerboard (Gauss-Seidel, SOR). Colours follow the lattice, so sweeps do not depend on the layout.
#include "solvers/poisson/method.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

// Restarting a stationary method loses nothing, and keeps the goal of each round well above round-off.
static const double DEEPEST_REDUCTION = 1e-6;
// Undamped, Jacobi never shrinks the chequerboard mode of a singular problem.
static const double SINGULAR_JACOBI_DAMPING = 0.95;

typedef struct {
    const Laplacian *matrix;
    bool red_black;
    double factor;
    double *scratch;
    double *row_residual;
    double *alternating; // 1, 0, 1, 0, ...
    double *seam[3][2];  // see add_seams()
} Relaxation;

// Young's optimum 2 / (1 + sqrt(1 - rho^2)), where 1 - rho is the lowest mode's eigenvalue over the mean diagonal.
// Obstacles and fixed cells are left out of account.
static double optimal_factor(const Laplacian *matrix) {
    const Lattice *lattice = &matrix->block->layout.lattice;
    double lowest = matrix->has_dirichlet_face ? 0 : INFINITY, diagonal = 0, seams = 0;
    for (int axis = 0; axis < lattice->dim; axis++) {
        const double cells = (double)lattice->cells[axis], coupling = matrix->coupling[axis];
        const PoissonBoundary *ends = matrix->problem.boundaries[axis];
        const int anchors =
            lattice->periodic[axis] ? 0 : (ends[0] == POISSON_DIRICHLET) + (ends[1] == POISSON_DIRICHLET);
        const double half_waves = matrix->has_dirichlet_face ? anchors / 2.0 : lattice->periodic[axis] ? 2 : 1;
        const double eigenvalue = 2 * coupling * (1 - cos(M_PI * half_waves / cells));
        if (matrix->has_dirichlet_face)
            lowest += eigenvalue;
        else if (cells > 1)
            lowest = fmin(lowest, eigenvalue);
        seams += lattice->periodic[axis] && lattice->cells[axis] % 2 ? 4 * coupling / cells : 0;
        diagonal += coupling * (lattice->periodic[axis] ? 2 : 2 + (2 * anchors - 2) / cells);
    }
    const double rho = fmax(1 - lowest / diagonal, 0);
    // 2 / factor - 1 damps the smooth modes, and the seams below already do some of that.
    const double damping = sqrt(1 - rho * rho);
    return 2 / (1 + fmax(damping - seams / diagonal, damping / 4));
}

// Where an odd periodic axis wraps round, two cells of one colour are neighbours and relax at once. Adding half their
// coupling to the divisor keeps the sweep convergent for every factor below 2.
static void add_seams(Relaxation *relaxation) {
    const Block *block = relaxation->matrix->block;
    const Lattice *lattice = &block->layout.lattice;
    for (int axis = 0; axis < 3; axis++) {
        const bool has_seam = lattice->periodic[axis] && lattice->cells[axis] % 2;
        const double extra =
            has_seam * relaxation->factor * relaxation->matrix->coupling[axis] / relaxation->matrix->stencil.unit / 2;
        for (int side = 0; side < 2; side++)
            relaxation->seam[axis][side] = ALLOCATE(double, block->size[axis]);
        relaxation->seam[axis][0][0] = block->box.low[axis] == 0 ? extra : 0;
        relaxation->seam[axis][1][block->size[axis] - 1] = block->box.high[axis] == lattice->cells[axis] ? extra : 0;
    }
}

static bool plan(const PoissonMethod *method, PoissonPlan *needs, Error *error) {
    const Layout *layout = &needs->layout;
    (void)method, (void)error;
    needs->bytes = block_largest_bytes(layout, POISSON_WIDEST_HALO, sizeof(double));
    return true;
}

static void *create(const PoissonMethod *method, const Laplacian *matrix, const PoissonSettings *settings, Text *note,
                    Error *error) {
    (void)error;
    const Block *block = matrix->block;
    Relaxation *relaxation = ALLOCATE(Relaxation, 1);
    *relaxation =
        (Relaxation){.matrix = matrix,
                     .red_black = method != &POISSON_JACOBI,
                     .factor = method == &POISSON_JACOBI && matrix->sealed.count ? SINGULAR_JACOBI_DAMPING : 1,
                     .scratch = block_allocate(block, sizeof(double)),
                     .row_residual = ALLOCATE(double, block->size[0] + DOUBLE_LANES),
                     .alternating = ALLOCATE(double, block->size[0] + 1)};
    if (method == &POISSON_SOR) {
        relaxation->factor = isnan(settings->omega) ? optimal_factor(matrix) : settings->omega;
        *note = text_format("sor relaxes with omega = %.4f", relaxation->factor);
    }
    for (int64_t i = 0; i <= block->size[0]; i += 2)
        relaxation->alternating[i] = 1;
    add_seams(relaxation);
    return relaxation;
}

static void destroy(void *self) {
    Relaxation *relaxation = self;
    block_free(relaxation->matrix->block, relaxation->scratch, sizeof(double));
    for (int face = 0; face < 6; face++)
        free(relaxation->seam[face / 2][face % 2]);
    free(relaxation->row_residual);
    free(relaxation->alternating);
    free(relaxation);
}

KERNEL Doubles jacobi_step(const RowStencil *row, const double *b, const double *x, int64_t i, int dim) {
    return (doubles_load(b + i) - stencil_apply(row, x, sizeof *x, i, dim)) *
           doubles_load_floats(row->inverse_diagonal + i);
}

KERNEL void jacobi_pass(const Relaxation *relaxation, const double *b, const double *x, double *next, int dim) {
    const Laplacian *matrix = relaxation->matrix;
    const double factor = relaxation->factor / matrix->stencil.unit;
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&matrix->stencil, &row);
        const ptrdiff_t at = row.index;
        for (int64_t i = 0; i < row.length; i += DOUBLE_LANES) {
            const Doubles step = jacobi_step(&stencil, b + at, x + at, i, dim);
            doubles_store_first(next, sizeof *next, at + i, doubles_load(x + at + i) + factor * step, row.length - i);
        }
    }
}

// Works out whole rows and keeps every other value, which is faster in vector registers than a stride of two.
KERNEL void colour_pass(const Relaxation *relaxation, const double *b, double *x, int colour, int dim) {
    const Block *block = relaxation->matrix->block;
    const double factor = relaxation->factor / relaxation->matrix->stencil.unit;
    double *step = relaxation->row_residual;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&relaxation->matrix->stencil, &row);
        const double *chosen = relaxation->alternating + ((row.cell[0] + row.cell[1] + row.cell[2] + colour) & 1);
        const double *seam[3][2];
        for (int face = 0; face < 2 * dim; face++)
            seam[face / 2][face % 2] =
                relaxation->seam[face / 2][face % 2] + row.cell[face / 2] - block->box.low[face / 2];
        const ptrdiff_t at = row.index;
        for (int64_t i = 0; i < row.length; i += DOUBLE_LANES)
            doubles_store_first(step, sizeof *step, i, jacobi_step(&stencil, b + at, x + at, i, dim), DOUBLE_LANES);
#pragma omp simd
        for (int64_t i = 0; i < row.length; i++) {
            double extra = 0;
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                extra += seam[axis][0][axis ? 0 : i] * stencil.low[axis][i] +
                         seam[axis][1][axis ? 0 : i] * stencil.high[axis][i];
            x[at + i] += factor * chosen[i] * step[i] / (1 + stencil.inverse_diagonal[i] * extra);
        }
    }
}

// Sweeps x. Jacobi's result lands in `spare`, so the two then change places.
KERNEL void sweep(const Relaxation *relaxation, const double *b, double **x, double **spare, int dim) {
    for (int colour = 0; colour < 2 && relaxation->red_black; colour++) {
        exchange_fill(relaxation->matrix->halo, *x, sizeof(double));
        colour_pass(relaxation, b, *x, colour, dim);
    }
    if (relaxation->red_black)
        return;
    double *previous = *x;
    exchange_fill(relaxation->matrix->halo, previous, sizeof(double));
    jacobi_pass(relaxation, b, previous, *spare, dim);
    *x = *spare;
    *spare = previous;
}

static void iterate(void *self, Round *round) {
    const Relaxation *relaxation = self;
    const Block *block = relaxation->matrix->block;
    const double goal = round->norm * fmax(round->reduction, DEEPEST_REDUCTION);
    double *x = round->correction, *spare = relaxation->scratch;
    block_clear(block, x, sizeof(double));

    // A residual costs a sweep and a reduction, so they thin out; the count overshoots by 2% at most.
    for (double norm = INFINITY; norm > goal && round->iterations < round->max_iterations;) {
        const int64_t next_check = round->iterations + 1 + round->iterations / 50;
        for (; round->iterations < next_check && round->iterations < round->max_iterations; round->iterations++) {
            if (block->dim == 3)
                sweep(relaxation, round->residual, &x, &spare, 3);
            else
                sweep(relaxation, round->residual, &x, &spare, 2);
        }
        norm = laplacian_residual(relaxation->matrix, round->residual, x, (ResidualStore){spare}).norm;
        if (!round_report(round, round->iterations, norm))
            break;
    }
    if (x != round->correction)
        block_copy(block, x, round->correction, sizeof(double));
}

// Leaves out the checks of the residual, which thin out to one in 50 sweeps.
static TrafficPlan traffic(const PoissonMethod *method, const Layout *layout, int rank) {
    TrafficPlan sweeps = {0};
    traffic_add(&sweeps.per_iteration, laplacian_halo_traffic(layout, rank, sizeof(double)),
                method == &POISSON_JACOBI ? 1 : 2);
    return sweeps;
}

#define RELAXATION(method_name)                                                                                        \
    .name = (method_name), .cut_cost = stencil_cut_cost, .max_iterations = 10000000, .plan = plan, .create = create,   \
    .destroy = destroy, .iterate = iterate, .traffic = traffic

const PoissonMethod POISSON_SOR = {RELAXATION("sor"), .memory_traffic = 48};
const PoissonMethod POISSON_GAUSS_SEIDEL = {RELAXATION("gauss_seidel"), .memory_traffic = 48};
const PoissonMethod POISSON_JACOBI = {RELAXATION("jacobi"), .memory_traffic = 32};
