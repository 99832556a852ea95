#include "solvers/poisson/matrix/laplacian.h"

#include <math.h>

double laplacian_diagonal(const Laplacian *matrix, int axis, int64_t index) {
    const Lattice *lattice = &matrix->block->layout.lattice;
    // The value beyond a wall mirrors the one inside: with the same sign for Neumann, the opposite for Dirichlet.
    double neighbours = 2;
    for (int side = 0; side < 2 && !lattice->periodic[axis]; side++)
        if (index == (side ? lattice->cells[axis] - 1 : 0))
            neighbours += matrix->problem.boundaries[axis][side] == POISSON_DIRICHLET ? 1 : -1;
    return neighbours * matrix->coupling[axis];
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

void laplacian_set_coefficients(Laplacian *matrix, double *scratch) {
    if (!matrix->stencil.rows)
        matrix->stencil = stencil_create(matrix->block, matrix->coupling, laplacian_typical_diagonal(matrix));
    stencil_set_problem(&matrix->stencil, &matrix->problem);
    if (!laplacian_is_plain_box(matrix))
        regions_find(&matrix->sealed, matrix->team, &matrix->stencil, matrix->halo, scratch);
}

KERNEL void residual_rows(const Laplacian *matrix, const double *b, const double *x, double *r, double squares[2],
                          int dim) {
    double r_squared = 0, x_squared = 0;
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = stencil_along(&matrix->stencil, &row);
        const ptrdiff_t at = row.index;
#pragma omp simd reduction(+ : r_squared, x_squared)
        for (int64_t i = 0; i < row.length; i++) {
            const double residual = b[at + i] - stencil_apply(&stencil, x + at, i, dim);
            r[at + i] = residual;
            r_squared += residual * residual;
            const double inverse = stencil.inverse_diagonal[i],
                         scaled = x[at + i] * (inverse > 0) / (inverse + FLT_MIN);
            x_squared += scaled * scaled;
        }
    }
    squares[0] = r_squared;
    squares[1] = x_squared;
}

Residual laplacian_residual(const Laplacian *matrix, const double *b, double *x, double *r) {
    double squares[2];
    exchange_fill(matrix->halo, x, sizeof(double));
    if (matrix->block->dim == 3)
        residual_rows(matrix, b, x, r, squares, 3);
    else
        residual_rows(matrix, b, x, r, squares, 2);
    team_sum(matrix->team, squares, 2);
    return (Residual){sqrt(squares[0]), 2 * DBL_EPSILON * laplacian_typical_diagonal(matrix) * sqrt(squares[1])};
}
