// The tridiagonal systems that remain along the slowest axis once the others are transformed: one for each mode, with
// the modes side by side in memory. The axis may be periodic and cut among ranks; nothing is transposed.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"

typedef struct Tridiagonal Tridiagonal;

typedef struct {
    const Laplacian *matrix;
    const Block *block;        // its layers are the cross-sections at each index of the slowest axis
    MPI_Comm column;           // the ranks that hold the same modes, in order along the axis; the solver takes it over
    int64_t modes;             // stored in a layer, padding included
    const double *eigenvalues; // of each: zero for the null space, infinite for padding
    double scale;              // the solution is divided by this
} TridiagonalProblem;

// What each of a column's ranks sends in a solve.
Traffic tridiagonal_traffic(int64_t modes, int64_t ranks);

// Collective over the column.
Tridiagonal *tridiagonal_create(const TridiagonalProblem *problem);
void tridiagonal_destroy(Tridiagonal *tridiagonal);

// A solve, in place: eliminate each layer going up, connect (collective over the column), substitute each going down.
// It comes in steps so that the caller can transform a layer while it is in cache. Once a layer has been substituted
// the solver no longer needs it.
void tridiagonal_eliminate(Tridiagonal *tridiagonal, real *values, int64_t layer);
void tridiagonal_connect(Tridiagonal *tridiagonal, const real *values);
void tridiagonal_substitute(Tridiagonal *tridiagonal, real *values, int64_t layer);
