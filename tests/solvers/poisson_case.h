// Poisson problems for the tests. Every rank holds the whole of b and x, and judges a solution by a stencil that shares
// no code with the solvers.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"
#include "support/support.h"

// The ends of an axis, low then high. The first three are the same at both.
enum { PERIODIC, NEUMANN, DIRICHLET, NEUMANN_DIRICHLET, DIRICHLET_NEUMANN, KIND_COUNT };
enum { SYMMETRIC_KIND_COUNT = DIRICHLET + 1 };

typedef struct Case Case;

// What sets a problem apart from a plain box. Either function may be NULL. Cells past a periodic end arrive wrapped.
typedef struct {
    const char *name;
    double (*weight)(const Case *c, const int64_t cell[3], int axis); // of the cell's low face
    bool (*is_fixed)(const Case *c, const int64_t cell[3]);
} Shape;

struct Case {
    Layout layout;
    int kinds[3];
    PoissonSettings settings;
    Shape shape;
    int64_t seed; // for the shape
    PoissonObserver observer;
    double forgiven;
    const double *matched; // what should be left of b once its means are forgiven
};

// The solvers add a cell's weights towards fixed values in float. Rounding to a few bits makes those sums exact.
double coarse_weight(double weight);

// Random weights, with a share of the faces closed. ROUGH_POOL has random fixed cells too, and DROPLETS only those.
extern const Shape ROUGH, ROUGH_POOL, DROPLETS;

// The names in a case's pressure.solver; the first is auto.
const char *method_name(int method);
int method_named(const char *name);
// The methods after fft.
int first_iterative(void);

// Extents of 1 and 2, odd and prime ones, one layer per rank, and fewer rows than ranks, which leaves pencils empty.
extern const int64_t SMALL_SIZES[13][3];

Layouts layouts_of(const int64_t cells[3]);
int mix_count(const int64_t cells[3], int kind_count);

// The digits of `mix` in base `kind_count` are the axes' kinds.
Case case_create(int method, Layout layout, int mix, int kind_count);
// On the layout that the method itself asks for, with one kind on every axis.
Case planned_case(int method, const int64_t cells[3], int kind);
Case shaped(Case c, Shape shape, int64_t seed);

// Fine towards the ends or towards a point, which leaves the two ends unlike.
Case stretched(Case c, int axis, double strength, bool towards_ends);

int64_t cell_count(const Case *c);

// Each cell's sealed region, numbered from zero, or one of these. For the caller to free.
enum { TAKES_NO_PART = -2, ANCHORED = -1 };
int64_t *label_regions(const Case *c, int64_t *sealed_count);

// Noise, which excites every mode. It adds up to zero in each sealed region, and is NaN where it should be ignored.
// For the caller to free.
double *right_hand_side(const Case *c, int64_t series);

// This rank's part of a case.
typedef struct {
    Block block;
    PoissonProblem problem;
    float *weights[3];
    bool *fixed;
} Piece;

Piece *piece_create(const Case *c);
// Writes the weights and fixed cells of another case on the same layout over the old ones.
void piece_reshape(Piece *piece, const Case *c);
void piece_destroy(Piece *piece);

// The piece must outlive these.
Poisson *create_solver(const Case *c, const Piece *piece);
Laplacian create_matrix(const Piece *piece);

typedef struct {
    bool solved;
    PoissonResult result;
    Error error;
} Outcome;

// Leaves the whole solution in x, which may also be the guess. If the solver reports success, that is checked.
Outcome solve(const Case *c, Poisson *poisson, const Block *block, const double *b, const double *guess, double *x);
// The same by a new solver.
Outcome solve_afresh(const Case *c, const double *b, const double *guess, double *x);
// One solve from zero by a new solver. Frees b.
Outcome attempt(const Case *c, double *b);
// Returns the number of iterations.
int64_t check_solves(Case c);
