// The pressure equation, -laplacian(x) = b on cell centres, and the one interface to every method that solves it.
#pragma once

#include "core/option.h"
#include "core/real.h"
#include "core/team.h"
#include "domain/block.h"

// The condition on a face of the box, if its axis is not periodic. Both are homogeneous.
typedef enum { POISSON_NEUMANN, POISSON_DIRICHLET } PoissonBoundary;

typedef struct {
    const Block *block; // with a halo; it must outlive the solver
    PoissonBoundary boundaries[3][2];
} PoissonProblem;

typedef struct {
    int solver;
    double tolerance;
    int64_t max_iterations; // -1 for the method's own limit
    double omega;           // NaN to have it chosen
    int petsc_argument_count;
    const char *const *petsc_arguments;
} PoissonSettings;

extern const Option POISSON_OPTIONS[];

// What a method needs, known before anything is allocated.
typedef struct {
    const char *method;
    bool iterative;
    Layout layout;
    double bytes; // on the fullest rank
} PoissonPlan;

// Local. Chooses the method, and the layout that suits it.
bool poisson_plan(const PoissonSettings *settings, const Lattice *lattice, int ranks, PoissonPlan *plan, Error *error);

typedef struct Poisson Poisson;

// Collective, as are the others.
Poisson *poisson_create(Team *team, const PoissonProblem *problem, const PoissonSettings *settings, Error *error);
void poisson_destroy(Poisson *poisson);

typedef struct {
    real *values;      // b on entry and x on return; the halo is overwritten, and not valid afterwards
    const real *guess; // or NULL
    double noise;      // the rounding error of a typical entry of b
} PoissonSystem;

typedef struct {
    int64_t iterations; // 1 for the transform method
    double residual;    // |b - A x| / |b|; NaN where the method is exact and it was not worked out
} PoissonResult;

// An iterative method stops once the true residual, recomputed in double, is within the tolerance of |b| or has reached
// round-off. Anything else is a numerical failure that names the worst cell. Where no face is Dirichlet, x is known
// only up to a constant.
bool poisson_solve(Poisson *poisson, PoissonSystem system, PoissonResult *result, Error *error);

// What the user should know about the solver as it was set up; empty if nothing.
const char *poisson_note(const Poisson *poisson);

Text poisson_petsc_version(void);
const char *poisson_fftw_version(void);
