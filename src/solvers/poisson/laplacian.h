// The matrix A of a Poisson problem: minus the 5- or 7-point Laplacian, symmetric and positive semi-definite.
//
//     (A x)[cell] = sum over axes of  diagonal[axis] x[cell] - coupling[axis] (x[cell - 1] + x[cell + 1])
//
// Boundary conditions sit in the diagonal, so x must be zero in the halo beyond a wall.
#pragma once

#include "domain/exchange.h"
#include "solvers/poisson/poisson.h"

typedef struct {
    Team *team;
    PoissonProblem problem;
    const Block *block;
    bool singular; // constants are its null space
    double coupling[3];
    double *diagonal[3]; // by local index along each axis
    Exchange *halo;
} Laplacian;

Laplacian laplacian_create(Team *team, const PoissonProblem *problem);
void laplacian_destroy(Laplacian *matrix);

// One axis's share of the diagonal, by the lattice's index.
double laplacian_diagonal(const Laplacian *matrix, int axis, int64_t index);
// The diagonal away from the walls.
double laplacian_typical_diagonal(const Laplacian *matrix);

// What is the same all along a row.
typedef struct {
    const double *diagonal_x;
    double diagonal_rest, coupling[3];
    ptrdiff_t stride[3];
} RowStencil;

static inline RowStencil laplacian_row(const Laplacian *matrix, const Row *row) {
    const Block *block = matrix->block;
    return (RowStencil){matrix->diagonal[0],
                        matrix->diagonal[1][row->cell[1] - block->box.low[1]] +
                            matrix->diagonal[2][row->cell[2] - block->box.low[2]],
                        {matrix->coupling[0], matrix->coupling[1], matrix->coupling[2]},
                        {1, block->stride[1], block->stride[2]}};
}

KERNEL double stencil_diagonal(const RowStencil *stencil, int64_t i) {
    return stencil->diagonal_x[i] + stencil->diagonal_rest;
}

// (A x)[i], where x points at the start of the row.
KERNEL double stencil_apply(const RowStencil *stencil, const double *x, int64_t i, int dim) {
    double sum = stencil_diagonal(stencil, i) * x[i] - stencil->coupling[0] * (x[i - 1] + x[i + 1]);
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        sum -= stencil->coupling[axis] * (x[i - stencil->stride[axis]] + x[i + stencil->stride[axis]]);
    return sum;
}

typedef struct {
    double norm;
    double round_off; // the norm below which rounding x hides any further progress
} Residual;

// Collective. Fills the halo of x and sets r = b - A x.
Residual laplacian_residual(const Laplacian *matrix, const double *b, double *x, double *r);
