// The vector work of conjugate gradients round the multigrid cycle, as two passes over memory per iteration.
#pragma once

#include "solvers/poisson/multigrid/multigrid.h"

typedef struct {
    const Laplacian *matrix;
    Multigrid *multigrid;
    double *residual, *direction;
    double scale;    // of the multigrid's input against the residual, which keeps it near 1 in any units
    double previous; // r . z of the last iteration; 0 before the first
} FusedCg;

// These are collective.
FusedCg fused_cg_create(const Laplacian *matrix);
void fused_cg_destroy(FusedCg *cg);

// Local.
TrafficPlan fused_cg_traffic(const PoissonMethod *method, const Layout *layout, int rank);

// Takes b, whose norm is about `size`, as the residual of x = 0. Returns its norm.
double fused_cg_start(FusedCg *cg, const double *b, double size);
// One iteration, given the residual's norm. Returns the new one, or a negative number if the method has broken down.
double fused_cg_step(FusedCg *cg, double *x, double norm);

// The operator and the preconditioner on their own, for other Krylov methods. They write only inside the box.
void fused_cg_multiply(FusedCg *cg, const double *x, double *product);
void fused_cg_precondition(FusedCg *cg, const double *r, double size, double *z);
