// The coefficients of a 5- or 7-point operator on one rank's box,
//
//     (A x)[cell] = sum over axes of  coupling (anchor x[cell] + sum over its two faces of  link (x[cell] -
//     x[beyond])).
//
// A link joins two cells that both take part, so it is zero on a wall, and an anchor ties a cell to a value of zero.
// The operator is symmetric and positive semi-definite by construction.
//
// Coefficients are stored by rows, and a row that equals a neighbour's is stored once. Open water then costs neither
// memory nor bandwidth, and one kernel serves plain boxes and obstacles alike.
#pragma once

#include "core/doubles.h"
#include "core/floats.h"
#include "domain/block.h"
#include "solvers/poisson/poisson.h"

// LINK and ANCHOR are followed by the other two axes. Links belong to low faces.
typedef enum { LINK = 0, ANCHOR = 3, INVERSE_DIAGONAL = 6, COEFFICIENT_COUNT } Coefficient;

typedef struct {
    const float *of[COEFFICIENT_COUNT];
} StencilRow;

typedef struct {
    const Block *block;
    double coupling[3];
    // The inverse diagonal is that of A / unit, which keeps it within a float's range in any units. It is zero in a
    // cell that takes no part.
    double unit;
    int64_t pitch;      // floats in a row, which end in zeros
    StencilRow *rows;   // one more along y and z than the box has, for the high faces
    const float *zeros; // the one row of that kind, so comparing pointers tests a whole row
    float *pool, *draft;
} Stencil;

Stencil stencil_create(const Block *block, const double coupling[3], double unit);
void stencil_destroy(Stencil *stencil);
// For a box whose rows all differ.
double stencil_bytes(const Layout *layout, bool is_plain_box);

// By index within the box.
static inline StencilRow *stencil_row(const Stencil *stencil, int64_t j, int64_t k) {
    return stencil->rows + j + k * (stencil->block->size[1] + 1);
}

// Setting the coefficients: restart, then for each row in storage order write the links or anchors to `draft`, zeros
// included, and keep it. Once all are kept, derive the diagonal.
void stencil_restart(Stencil *stencil);
void stencil_keep(Stencil *stencil, Coefficient coefficient, int64_t j, int64_t k);
void stencil_derive_diagonal(Stencil *stencil);

// Whether a row holds this coefficient: the rows past the box have only the links of its high faces.
static inline bool stencil_has(const Stencil *stencil, Coefficient coefficient, int64_t j, int64_t k) {
    const Block *block = stencil->block;
    return (int)coefficient % 3 < block->dim && j < block->size[1] + (coefficient == LINK + 1) &&
           k < block->size[2] + (coefficient == LINK + 2);
}

// Whether two rows of a plane have all their coefficients in common, their high faces' too.
bool stencil_rows_alike(const Stencil *stencil, int64_t j, int64_t other_j, int64_t k);

// Does all that for a problem.
void stencil_set_problem(Stencil *stencil, const PoissonProblem *problem);

// All that the cells of one row need.
typedef struct {
    const float *low[3], *high[3], *anchor[3], *inverse_diagonal;
    double coupling[3];
    ptrdiff_t stride[3];
} RowStencil;

KERNEL RowStencil stencil_at(const Stencil *stencil, int64_t j, int64_t k) {
    const Block *block = stencil->block;
    const float *const *of = stencil_row(stencil, j, k)->of;
    return (RowStencil){
        {of[LINK], of[LINK + 1], of[LINK + 2]},
        {of[LINK] + 1, stencil_row(stencil, j + 1, k)->of[LINK + 1], stencil_row(stencil, j, k + 1)->of[LINK + 2]},
        {of[ANCHOR], of[ANCHOR + 1], of[ANCHOR + 2]},
        of[INVERSE_DIAGONAL],
        {stencil->coupling[0], stencil->coupling[1], stencil->coupling[2]},
        {1, block->stride[1], block->stride[2]}};
}

KERNEL RowStencil stencil_along(const Stencil *stencil, const Row *row) {
    return stencil_at(stencil, row->cell[1] - stencil->block->box.low[1], row->cell[2] - stencil->block->box.low[2]);
}

// A register of A x from cell i on, where x points at the start of a row of floats or of doubles.
KERNEL Doubles stencil_apply(const RowStencil *row, const void *x, size_t element_size, int64_t i, int dim) {
    const Doubles here = doubles_load_either(x, element_size, i);
    Doubles sum = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const ptrdiff_t step = axis ? row->stride[axis] : 1;
        sum += row->coupling[axis] *
               (doubles_load_floats(row->anchor[axis] + i) * here +
                doubles_load_floats(row->low[axis] + i) * (here - doubles_load_either(x, element_size, i - step)) +
                doubles_load_floats(row->high[axis] + i) * (here - doubles_load_either(x, element_size, i + step)));
    }
    return sum;
}

// The shares in x . A x / unit of the cells from i on, which need only their low neighbours. No term is negative, so
// floats are enough.
KERNEL Floats stencil_energy(const RowStencil *row, const float coupling[3], const float *x, int64_t i, int dim) {
    const Floats here = floats_load(x + i);
    Floats sum = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const Floats jump = here - floats_load(x + i - (axis ? row->stride[axis] : 1));
        sum += coupling[axis] *
               (floats_load(row->anchor[axis] + i) * here * here + floats_load(row->low[axis] + i) * jump * jump);
    }
    return sum;
}
