#include "solvers/poisson/matrix/laplacian.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

double laplacian_width(const Laplacian *matrix, int axis, int64_t index) {
    const Lattice *lattice = &matrix->block->layout.lattice;
    return lattice_is_stretched(lattice, axis) ? lattice_width(lattice, axis, index) / lattice->spacing[axis] : 1;
}

// The mean spacing over the distance between the centres on either side of a face.
static double closeness(const Laplacian *matrix, int axis, int64_t face) {
    return 2 / (laplacian_width(matrix, axis, face - 1) + laplacian_width(matrix, axis, face));
}

double laplacian_link(const Laplacian *matrix, int axis, int64_t index) {
    const bool at_wall = index == 0 && !matrix->block->layout.lattice.periodic[axis];
    return at_wall ? 0 : closeness(matrix, axis, index) * matrix->coupling[axis];
}

double laplacian_diagonal(const Laplacian *matrix, int axis, int64_t index) {
    const Lattice *lattice = &matrix->block->layout.lattice;
    double sum = 0;
    for (int side = 0; side < 2; side++) {
        // The value beyond a wall mirrors the one inside: with the same sign for Neumann, the opposite for Dirichlet.
        const bool at_wall = !lattice->periodic[axis] && index == (side ? lattice->cells[axis] - 1 : 0);
        const int times = !at_wall ? 1 : matrix->problem.boundaries[axis][side] == POISSON_DIRICHLET ? 2 : 0;
        sum += times * closeness(matrix, axis, index + side);
    }
    return sum * matrix->coupling[axis];
}

Laplacian laplacian_create(Team *team, const PoissonProblem *problem) {
    const Block *block = problem->block;
    const Lattice *lattice = &block->layout.lattice;
    Laplacian matrix = {.team = team, .problem = *problem, .block = block};
    for (int axis = 0; axis < block->dim; axis++) {
        const bool anchored = !lattice->periodic[axis] && (problem->boundaries[axis][0] == POISSON_DIRICHLET ||
                                                           problem->boundaries[axis][1] == POISSON_DIRICHLET);
        matrix.has_dirichlet_face |= anchored;
        // A lone cell's neighbours are its own images, and cancel.
        if (anchored || lattice->cells[axis] > 1)
            matrix.coupling[axis] = 1 / (lattice->spacing[axis] * lattice->spacing[axis]);
    }
    matrix.halo = exchange_create(team, block, block, reach_all_round(block->dim, 1, false));
    if (laplacian_is_plain_box(&matrix) && !matrix.has_dirichlet_face)
        regions_set_whole(&matrix.sealed, team, block);
    return matrix;
}

void laplacian_destroy(Laplacian *matrix) {
    exchange_destroy(matrix->halo);
    stencil_destroy(&matrix->stencil);
    regions_destroy(&matrix->sealed);
}

// The weights that the stretching alone gives to the faces across one axis, as an array of the block.
static float *stretching_weights(const Laplacian *matrix, int axis) {
    const Block *block = matrix->block;
    Box faces = block->box;
    faces.high[axis]++;
    double *factors[3];
    for (int a = 0; a < 3; a++) {
        factors[a] = ALLOCATE(double, box_extent(faces, a));
        for (int64_t i = faces.low[a]; i < faces.high[a]; i++)
            factors[a][i - faces.low[a]] = (a == axis ? closeness : laplacian_width)(matrix, a, i);
    }
    float *weights = block_allocate(block, sizeof(float));
    for (Row row = row_first(block, faces); row.valid; row_next(&row)) {
        const double across = factors[1][row.cell[1] - faces.low[1]] * factors[2][row.cell[2] - faces.low[2]];
        for (int64_t i = 0; i < row.length; i++)
            weights[row.index + i] = (float)(factors[0][i] * across);
    }
    for (int a = 0; a < 3; a++)
        free(factors[a]);
    return weights;
}

static void set_stencil(Laplacian *matrix) {
    PoissonProblem problem = matrix->problem;
    const bool lacks_weights = !problem.weights[0] && lattice_stretched_count(&matrix->block->layout.lattice);
    float *weights[3] = {0};
    for (int axis = 0; axis < matrix->block->dim && lacks_weights; axis++)
        problem.weights[axis] = weights[axis] = stretching_weights(matrix, axis);
    stencil_set_problem(&matrix->stencil, &problem);
    for (int axis = 0; axis < 3; axis++)
        block_free(matrix->block, weights[axis], sizeof(float));
}

void laplacian_set_coefficients(Laplacian *matrix, double *scratch) {
    if (!matrix->stencil.rows)
        matrix->stencil = stencil_create(matrix->block, matrix->coupling, laplacian_typical_diagonal(matrix));
    set_stencil(matrix);
    if (!laplacian_is_plain_box(matrix))
        regions_find(&matrix->sealed, matrix->team, &matrix->stencil, matrix->halo, scratch);
}

KERNEL void residual_rows(const Laplacian *matrix, const double *b, const double *x, ResidualStore store,
                          double squares[2], bool to_floats, int dim) {
    Doubles r_squared = {0}, x_squared = {0};
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&matrix->stencil, &row);
        const ptrdiff_t at = row.index;
        for (int64_t i = 0, left = row.length; left > 0; i += DOUBLE_LANES, left -= DOUBLE_LANES) {
            const Doubles residual =
                doubles_keep_first(doubles_load(b + at + i) - stencil_apply(&stencil, x + at, sizeof *x, i, dim), left);
            if (to_floats)
                doubles_store_first(store.floats, sizeof(float), at + i, store.scale * residual, left);
            else
                doubles_store_first(store.doubles, sizeof(double), at + i, residual, left);
            r_squared += residual * residual;
            const HalfFloats inverse = *(const HalfFloats *)(stencil.inverse_diagonal + i),
                             diagonal = 1 / (inverse + FLT_MIN);
            const Doubles scaled = (Doubles)((DoublesMask)(doubles_load(x + at + i) * doubles_widen(diagonal)) &
                                             (doubles_widen(inverse) > 0));
            x_squared += scaled * scaled;
        }
    }
    squares[0] = doubles_sum(r_squared);
    squares[1] = doubles_sum(x_squared);
}

Residual laplacian_residual(const Laplacian *matrix, const double *b, double *x, ResidualStore store) {
    double squares[2];
    exchange_fill(matrix->halo, x, sizeof(double));
    const bool is_3d = matrix->block->dim == 3;
    if (store.floats && is_3d)
        residual_rows(matrix, b, x, store, squares, true, 3);
    else if (store.floats)
        residual_rows(matrix, b, x, store, squares, true, 2);
    else if (is_3d)
        residual_rows(matrix, b, x, store, squares, false, 3);
    else
        residual_rows(matrix, b, x, store, squares, false, 2);
    team_sum(matrix->team, squares, 2);
    return (Residual){sqrt(squares[0]), 2 * DBL_EPSILON * laplacian_typical_diagonal(matrix) * sqrt(squares[1])};
}
