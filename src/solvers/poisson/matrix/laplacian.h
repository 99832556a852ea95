// The matrix A of a Poisson problem, and its null space.
#pragma once

#include "solvers/poisson/matrix/regions.h"

typedef struct {
    Team *team;
    PoissonProblem problem;
    const Block *block;
    double coupling[3]; // 1 / spacing^2, or 0 along an axis on which nothing can vary
    bool has_dirichlet_face;
    Exchange *halo;
    Stencil stencil; // see laplacian_set_coefficients()
    Regions sealed;
} Laplacian;

// Collective, as are the others that are not inline. The transform method needs no more than this gives.
Laplacian laplacian_create(Team *team, const PoissonProblem *problem);
void laplacian_destroy(Laplacian *matrix);

// Sets or renews the stencil and the sealed regions. `scratch` is an array of the block, whose values are lost.
void laplacian_set_coefficients(Laplacian *matrix, double *scratch);

static inline bool laplacian_is_plain_box(const Laplacian *matrix) {
    return !matrix->problem.weights[0] && !matrix->problem.fixed;
}

// The diagonal in open water.
static inline double laplacian_typical_diagonal(const Laplacian *matrix) {
    const double sum = 2 * (matrix->coupling[0] + matrix->coupling[1] + matrix->coupling[2]);
    return sum > 0 ? sum : 1;
}

// Local, for a plain box and by the lattice's index along one axis: a cell's width over the mean, the coupling across
// its low face, and the axis's share of its diagonal. The last two are for cells of mean width along the other axes.
double laplacian_width(const Laplacian *matrix, int axis, int64_t index);
double laplacian_link(const Laplacian *matrix, int axis, int64_t index);
double laplacian_diagonal(const Laplacian *matrix, int axis, int64_t index);

static inline Traffic laplacian_halo_traffic(const Layout *layout, int rank, size_t element_size) {
    return exchange_traffic(layout, layout, reach_all_round(layout->lattice.dim, 1, false), rank, element_size);
}

typedef struct {
    double norm;
    double round_off; // the norm below which rounding x hides any further progress
} Residual;

// Where a residual goes: to doubles, which may be those of b, or else to floats, times `scale`.
typedef struct {
    double *doubles;
    float *floats;
    double scale;
} ResidualStore;

// Fills the halo of x and stores b - A x.
Residual laplacian_residual(const Laplacian *matrix, const double *b, double *x, ResidualStore store);
