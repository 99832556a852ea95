// Conjugate gradients for A x = b, where A is symmetric, positive and known only by its action. Each rank holds any
// number of the unknowns, and that number may change between solves. Collective.
#pragma once

#include "core/team.h"

typedef struct {
    int64_t length; // of this rank's part of each vector
    // Collective. A may be singular, if b is in its range. The vectors are aligned to a register.
    void (*multiply)(void *context, const double x[], double product[]);
    void *context;
    const double *diagonal; // positive: that of A, or one like it
    const double *b;
    double *x; // the answer; the iteration starts from zero
    double tolerance;
    int max_iterations;

    // The rest may be left out. Local, and in place of the diagonal. It holds an unknown at zero by giving zero for it.
    void (*precondition)(void *context, const double residual[], double result[]);
    // So many more entries follow in each vector. They repeat other ranks' unknowns, and count in no sum.
    int64_t copies;
    // If this is given, the error e is judged in place of the residual. After one iteration at least, the solve
    // ends once e.Ae is surely below tolerance^2 x.Ax, or below `negligible`.
    double least_eigenvalue; // of the preconditioned matrix, or less
    double negligible;
} PcgSystem;

typedef enum {
    PCG_CONVERGED,
    PCG_OUT_OF_ITERATIONS, // x is the best so far
    PCG_BROKE_DOWN,        // A is not positive, or something is not finite
} PcgReason;

typedef struct {
    int64_t iterations;
    double residual; // |b - A x| / |b| as the iteration carries it, in the norm of the preconditioner
    PcgReason reason;
    double energy; // x.Ax
} PcgResult;

typedef struct Pcg Pcg;

Pcg *pcg_create(Team *team, Error *error);
// Takes NULL too.
void pcg_destroy(Pcg *pcg);

PcgResult pcg_solve(Pcg *pcg, PcgSystem system);
