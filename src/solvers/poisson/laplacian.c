#include "solvers/poisson/laplacian.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

double laplacian_diagonal(const Laplacian *matrix, int axis, int64_t index) {
    const Lattice *lattice = &matrix->block->layout.lattice;
    // The value beyond a wall mirrors the one inside: with the same sign for Neumann, the opposite for Dirichlet.
    double neighbours = 2;
    for (int side = 0; side < 2 && !lattice->periodic[axis]; side++)
        if (index == (side ? lattice->cells[axis] - 1 : 0))
            neighbours += matrix->problem.boundaries[axis][side] == POISSON_DIRICHLET ? 1 : -1;
    return neighbours * matrix->coupling[axis];
}

double laplacian_typical_diagonal(const Laplacian *matrix) {
    return 2 * (matrix->coupling[0] + matrix->coupling[1] + matrix->coupling[2]);
}

Laplacian laplacian_create(Team *team, const PoissonProblem *problem) {
    const Block *block = problem->block;
    const Lattice *lattice = &block->layout.lattice;
    Laplacian matrix = {.team = team, .problem = *problem, .block = block, .singular = true};
    for (int axis = 0; axis < block->dim; axis++) {
        const bool anchored = !lattice->periodic[axis] && (problem->boundaries[axis][0] == POISSON_DIRICHLET ||
                                                           problem->boundaries[axis][1] == POISSON_DIRICHLET);
        matrix.singular &= !anchored;
        // A lone cell's neighbours are its own images, and cancel.
        if (anchored || lattice->cells[axis] > 1)
            matrix.coupling[axis] = 1 / (lattice->spacing[axis] * lattice->spacing[axis]);
    }
    for (int axis = 0; axis < 3; axis++) {
        matrix.diagonal[axis] = ALLOCATE(double, block->size[axis]);
        for (int64_t i = 0; i < block->size[axis]; i++)
            matrix.diagonal[axis][i] = laplacian_diagonal(&matrix, axis, block->box.low[axis] + i);
    }
    matrix.halo = exchange_create(team, block, block, reach_all_round(block->dim, 1, false));
    return matrix;
}

void laplacian_destroy(Laplacian *matrix) {
    for (int axis = 0; axis < 3; axis++)
        free(matrix->diagonal[axis]);
    exchange_destroy(matrix->halo);
}

KERNEL void residual_rows(const Laplacian *matrix, const double *b, const double *x, double *r, double squares[2],
                          int dim) {
    double r_squared = 0, x_squared = 0;
    for (Row row = row_first(matrix->block, matrix->block->box); row.valid; row_next(&row)) {
        const RowStencil stencil = laplacian_row(matrix, &row);
        const ptrdiff_t at = row.index;
#pragma omp simd reduction(+ : r_squared, x_squared)
        for (int64_t i = 0; i < row.length; i++) {
            const double residual = b[at + i] - stencil_apply(&stencil, x + at, i, dim);
            r[at + i] = residual;
            r_squared += residual * residual;
            x_squared += x[at + i] * x[at + i];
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
