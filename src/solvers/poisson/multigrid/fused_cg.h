// The vector work of conjugate gradients round the multigrid cycle, as two passes over memory per iteration.
#pragma once

#include "solvers/poisson/multigrid/multigrid.h"

typedef struct {
    const Laplacian *matrix;
    Multigrid *multigrid;
    float *direction;
    double *operand; // for fused_cg_multiply(), which allocates it
    double scale;    // of the multigrid's input, which holds the residual
    double norm;     // of the residual
    double *sums;    // of that input in each sealed region, then of its squares, then the regions' means
    double previous; // r . z of the last iteration; 0 before the first
} FusedCg;

// These are collective.
FusedCg fused_cg_create(const Laplacian *matrix);
void fused_cg_destroy(FusedCg *cg);

// Local.
TrafficPlan fused_cg_traffic(const PoissonMethod *method, const Layout *layout, int rank);

// Local. Starts on a residual that is in the multigrid's input, times `scale`. If it `replaces` the last iteration's
// and hardly differs from that, the search keeps its direction.
void fused_cg_start(FusedCg *cg, double norm, double scale, bool replaces);
// Local. How far to go, of the `wanted` reduction, before the residual must be replaced by a true one.
double fused_cg_reach(double wanted);
// One iteration. Returns the residual's norm, or a negative number if the method has broken down.
double fused_cg_step(FusedCg *cg, double *x);

// The operator and the preconditioner on their own, for other Krylov methods. They write only inside the box.
void fused_cg_multiply(FusedCg *cg, const double *x, double *product);
void fused_cg_precondition(FusedCg *cg, const double *r, double size, double *z);
