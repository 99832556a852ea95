// The tridiagonal systems that remain along y or z once the other axes are transformed: one for each mode. The axis may
// be stretched, periodic and cut among ranks; nothing is transposed.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"
#include "solvers/rank_line.h"

typedef struct Tridiagonal Tridiagonal;

typedef struct {
    const Laplacian *matrix;
    const Block *block;
    int axis, matrix_axis; // of the block, whose cross-sections are the layers, and the same as the matrix numbers it
    RankLine column;       // the ranks that hold the same modes; the solver takes it over
    const double *eigenvalues; // of each mode: zero for the null space, infinite for padding
    double scale;              // the solution is divided by this
} TridiagonalProblem;

// The modes of a layer, counted row by row with each row padded to whole registers.
int64_t tridiagonal_modes(const Block *block, int axis);

// What each of a column's ranks sends in a solve.
Traffic tridiagonal_traffic(int64_t modes, int64_t ranks);

// Collective over the column.
Tridiagonal *tridiagonal_create(const TridiagonalProblem *problem);
void tridiagonal_destroy(Tridiagonal *tridiagonal);

// A solve, in place: eliminate each layer going up, connect (collective over the column), substitute each going down.
// It comes in steps so that the caller can transform a layer while it is in cache. Once a layer has been substituted
// the solver no longer needs it.
void tridiagonal_eliminate(Tridiagonal *tridiagonal, real *values, int64_t layer);
void tridiagonal_connect(Tridiagonal *tridiagonal, real *values);
void tridiagonal_substitute(Tridiagonal *tridiagonal, real *values, int64_t layer);
