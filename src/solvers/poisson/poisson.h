// The pressure equation, -div(weight grad(x)) = b on cell centres, and the one interface to every method that solves
// it.
#pragma once

#include "core/option.h"
#include "core/real.h"
#include "core/team.h"
#include "domain/block.h"

// The condition on a face of the box, if its axis is not periodic. Both are homogeneous.
typedef enum { POISSON_NEUMANN, POISSON_DIRICHLET } PoissonBoundary;

// Plans count memory for a block with this halo.
enum { POISSON_WIDEST_HALO = 2 };

// What it points to must outlive the solver. Without `weights` and `fixed` it is a plain box.
//
// On a stretched lattice each cell's equation, b included, is multiplied by its volume over the mean cell's, which
// keeps the matrix symmetric. A face's weight then has the factor (area / mean area) (mean spacing / distance between
// the centres), where the distance at a wall is the cell's width. Weights that are given must include that factor.
//
// A cell that is fixed, or whose faces are all closed, takes no part: its b is ignored and its x is zero. In each
// region that touches no fixed cell and no Dirichlet face, b must add up to zero and x is known only up to a constant.
typedef struct {
    const Block *block; // with a halo of up to POISSON_WIDEST_HALO
    PoissonBoundary boundaries[3][2];
    // On each cell's low face, and valid on the high faces of the box: a finite factor, not negative, on the coupling 1
    // / spacing^2, such as the open share of a cut face. All or none of the axes have them.
    const float *weights[3];
    const bool *fixed; // cells where x = 0, as above a free surface; with a valid halo
} PoissonProblem;

typedef struct PoissonMethod PoissonMethod;

typedef struct {
    int solver;
    double tolerance;
    int64_t max_iterations; // -1 for the method's own limit
    double omega;           // NaN to have it chosen
    int petsc_argument_count;
    const char *const *petsc_arguments;
    const PoissonMethod *peer; // in place of `solver`: a method that is only there to be compared with
} PoissonSettings;

extern const Option POISSON_OPTIONS[];

// Every method that this build has, the peers last; NULL past the end.
const char *poisson_method_name(int index);
// Makes the settings use one of them.
void poisson_use_method(PoissonSettings *settings, int index);

// What a method needs, known before anything is allocated.
typedef struct {
    const char *method;
    const PoissonMethod *chosen;
    bool iterative;
    Layout layout;
    double bytes;       // on the fullest rank
    double setup_flops; // of a complete factorisation; otherwise 0
} PoissonPlan;

// Local. Chooses the method, and the layout that suits it. A plain box has no obstacles, but may be stretched.
bool poisson_plan(const PoissonSettings *settings, const Lattice *lattice, bool is_plain_box, int ranks,
                  PoissonPlan *plan, Error *error);

// Local. What one rank sends in a solve of a divergence from a guess. Returns false if PETSc does the sending.
bool poisson_traffic(const PoissonPlan *plan, int rank, TrafficPlan *traffic);
// The bytes that solves move to and from memory on all ranks, if no array stays in cache; NaN where that is not known.
double poisson_memory_traffic(const PoissonPlan *plan, double solves, double iterations);

typedef struct Poisson Poisson;

// Collective, as are the others.
Poisson *poisson_create(Team *team, const PoissonProblem *problem, const PoissonSettings *settings, Error *error);
void poisson_destroy(Poisson *poisson);

// Takes in new values of the problem's weights and fixed cells.
bool poisson_renew(Poisson *poisson, Error *error);

// Hears the relative residual, as the method reckons it, while a solve goes on. Returning false stops the solve, and
// must happen on all ranks at once.
typedef struct {
    bool (*observe)(void *context, int64_t iteration, double residual);
    void *context;
} PoissonObserver;

typedef struct {
    real *values;       // b on entry and x on return; the halo is overwritten, and not valid afterwards
    const real *guess;  // or NULL
    double noise;       // the rounding error of a typical entry of b
    bool is_divergence; // of a sealed field that the caller checks, so the transform method need not look at b first
    PoissonObserver observer;
    double forgiven; // a sealed region's mean of b up to this size, which may be infinite, is taken out and not refused
} PoissonSystem;

typedef struct {
    int64_t iterations; // 1 for the transform method
    double residual;    // |b - A x| / |b|; NaN where the method is exact and it was not worked out
    double excess; // if b was refused because no x fits it: its mean in the region that the error names. Otherwise 0
} PoissonResult;

// An iterative method stops once the true residual, recomputed in double, is within the tolerance of |b| or has reached
// round-off. Anything else, and a b that is not finite or that no x fits, is a numerical failure that names a cell.
bool poisson_solve(Poisson *poisson, PoissonSystem system, PoissonResult *result, Error *error);

// |b - A x| / |b| in double, without the part of b that no x can match. For any method.
double poisson_true_residual(Poisson *poisson, const real *b, const real *x);

// What the user should know about the solver as it was set up; empty if nothing.
const char *poisson_note(const Poisson *poisson);

// Collective. Keeps PETSc started from one solver to the next. Releasing NULL does nothing.
typedef struct Session PetscLease;
PetscLease *poisson_keep_petsc(Team *team, const PoissonSettings *settings, Error *error);
void poisson_release_petsc(PetscLease *lease);

Text poisson_petsc_version(void);
const char *poisson_fftw_version(void);
