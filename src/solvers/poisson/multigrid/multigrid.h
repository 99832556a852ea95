// A geometric multigrid V-cycle in single precision: a symmetric, positive approximation to the inverse of a Laplacian.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"

typedef struct Multigrid Multigrid;

// These are collective. The matrix has its coefficients, and outlives the multigrid.
Multigrid *multigrid_create(const Laplacian *matrix);
void multigrid_destroy(Multigrid *multigrid);
// Follows a change of the matrix's coefficients.
void multigrid_renew(Multigrid *multigrid);

// Local. What one rank sends in a cycle.
Traffic multigrid_traffic(const Layout *layout, int rank);

// Arrays of the matrix's block. Outside the box the input must stay zero, and the output's halo is not valid.
float *multigrid_input(const Multigrid *multigrid);
float *multigrid_output(const Multigrid *multigrid);

// Sets output to about (A / unit)^-1 input, with the stencil's unit. Returns this rank's share of input . output.
double multigrid_cycle(Multigrid *multigrid);
