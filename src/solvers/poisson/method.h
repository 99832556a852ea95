// What a Poisson method provides. A new one is a file that defines a PoissonMethod, and a row in poisson.c.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"

// One round of an iterative method: solve A correction = residual approximately, starting from zero. A method that
// works in place has neither array: it finds the residual in its inlet, times `scale`, and improves x itself.
typedef struct {
    const double *residual;
    double norm; // of the residual
    double *correction;
    const double *b;
    double *x;
    double scale;
    double reduction; // by which the residual should fall
    int64_t max_iterations;
    int64_t iterations; // out
    Text failure;       // out: why the method gave up, if it did
    PoissonObserver observer;
    int64_t earlier_iterations;
    double b_norm;
} Round;

// Methods call this whenever they know their residual. If it returns false they must stop.
bool round_report(Round *round, int64_t iterations, double norm);

struct PoissonMethod {
    const char *name;
    const void *variant; // for methods that share their functions
    CutCost (*cut_cost)(const Lattice *lattice);
    int64_t max_iterations;
    bool takes_petsc_options;
    bool float_rows; // see Layout

    // Local. Adds what the method needs to a plan that has its layout; fails if the method cannot take the problem.
    bool (*plan)(const PoissonMethod *method, PoissonPlan *needs, Error *error);
    // Collective, as are the others. On failure it returns NULL on every rank.
    void *(*create)(const PoissonMethod *method, const Laplacian *matrix, const PoissonSettings *settings, Text *note,
                    Error *error);
    void (*destroy)(void *self);
    // A method has one of these two.
    void (*solve_exactly)(void *self, real *values);
    void (*iterate)(void *self, Round *round);
    // Local. The method's own share of poisson_traffic(); NULL if PETSc does the sending.
    TrafficPlan (*traffic)(const PoissonMethod *method, const Layout *layout, int rank);
    double memory_traffic; // bytes per cell and iteration, counting a store as a read and a write; 0 if not known
    // The array of floats that takes the residual, if the method works in place. It may be NULL, or return NULL.
    float *(*inlet)(void *self);
    // Follows a change of the matrix's coefficients; NULL to be created anew instead.
    void (*renew)(void *self);
};

// For methods that only exchange halos.
CutCost stencil_cut_cost(const Lattice *lattice);

// Other libraries' multigrid methods, as far as this PETSc has them; NULL past the end.
const PoissonMethod *poisson_peer(int index);

extern const PoissonMethod POISSON_FFT, POISSON_PCG_MULTIGRID;
extern const PoissonMethod POISSON_SOR, POISSON_GAUSS_SEIDEL, POISSON_JACOBI;
extern const PoissonMethod POISSON_PCG_IC, POISSON_PCG_JACOBI, POISSON_CG, POISSON_CHOLESKY, POISSON_LU, POISSON_PETSC;
