// From a problem's weights, fixed cells and boundaries to links and anchors. A face between two free cells is a link.
// One from a free cell to a fixed cell is an anchor, and so is one to a Dirichlet wall, twice over because the wall is
// only half a cell away.
#include "solvers/poisson/matrix/stencil.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    const PoissonProblem *problem;
    float *ones;
    bool *none_fixed;
} Source;

// One row of faces, and the cells on either side.
typedef struct {
    const float *weight;
    const unsigned char *fixed_below, *fixed_above;
} Faces;

static Faces faces_at(const Source *source, int axis, ptrdiff_t index) {
    const PoissonProblem *problem = source->problem;
    const bool *above = problem->fixed ? problem->fixed + index : source->none_fixed;
    const bool *below = problem->fixed ? above - problem->block->stride[axis] : above;
    return (Faces){problem->weights[axis] ? problem->weights[axis] + index : source->ones, (const void *)below,
                   (const void *)above};
}

// The side of the lattice that a face lies on, or -1 for a face between cells. A lone periodic cell meets only itself,
// which is no more than meeting a Neumann wall.
static int wall_side(const Lattice *lattice, int axis, int64_t face) {
    if (lattice->periodic[axis] && lattice->cells[axis] > 1)
        return -1;
    return face == 0 ? 0 : face == lattice->cells[axis] ? 1 : -1;
}

// The faces across x of a row that are not walls.
static void inner_stretch(const Block *block, int64_t *first, int64_t *end) {
    *first = wall_side(&block->layout.lattice, 0, block->box.low[0]) >= 0;
    *end = block->size[0] + (wall_side(&block->layout.lattice, 0, block->box.high[0]) < 0);
}

static void set_links(const Source *source, int axis, const int64_t cell[3], float *restrict links) {
    const Block *block = source->problem->block;
    const Faces faces = faces_at(source, axis, block_index(block, cell));
    int64_t first = 0, end = wall_side(&block->layout.lattice, axis, cell[axis]) < 0 ? block->size[0] : 0;
    if (axis == 0)
        inner_stretch(block, &first, &end);
    links[0] = 0;
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        const float weight = faces.weight[i];
        links[i] = ((weight > 0) & !(faces.fixed_below[i] | faces.fixed_above[i])) ? weight : 0;
    }
    for (int64_t i = end; i <= block->size[0]; i++)
        links[i] = 0;
}

// Adds the anchors of the faces on one side of cells [first, end) of a row. `wall` is as from wall_side().
static void add_anchors(const Source *source, int axis, int side, int wall, ptrdiff_t index, int64_t first, int64_t end,
                        float *restrict anchors) {
    const PoissonProblem *problem = source->problem;
    const bool is_dirichlet = wall >= 0 && !problem->block->layout.lattice.periodic[axis] &&
                              problem->boundaries[axis][wall] == POISSON_DIRICHLET;
    if (wall >= 0 ? !is_dirichlet : !problem->fixed)
        return;
    const Faces faces = faces_at(source, axis, index + side * problem->block->stride[axis]);
    const unsigned char *here = side ? faces.fixed_below : faces.fixed_above;
    const unsigned char *beyond = side ? faces.fixed_above : faces.fixed_below;
    const float factor = is_dirichlet ? 2 : 1;
#pragma omp simd
    for (int64_t i = first; i < end; i++) {
        const float anchor = factor * faces.weight[i];
        anchors[i] += (anchor > 0) & !here[i] & (is_dirichlet | beyond[i]) ? anchor : 0;
    }
}

static void set_anchors(const Source *source, int axis, const int64_t cell[3], float *anchors) {
    const Block *block = source->problem->block;
    const Lattice *lattice = &block->layout.lattice;
    const ptrdiff_t index = block_index(block, cell);
    const int64_t length = block->size[0];
    for (int64_t i = 0; i < length; i++)
        anchors[i] = 0;
    for (int side = 0; side < 2 && axis > 0; side++)
        add_anchors(source, axis, side, wall_side(lattice, axis, cell[axis] + side), index, 0, length, anchors);
    if (axis > 0)
        return;
    int64_t first, end;
    inner_stretch(block, &first, &end);
    add_anchors(source, 0, 0, 0, index, 0, first, anchors);
    add_anchors(source, 0, 0, -1, index, first, length, anchors);
    add_anchors(source, 0, 1, -1, index, 0, end - 1, anchors);
    add_anchors(source, 0, 1, 1, index, end - 1, length, anchors);
}

// Whether the problem is the same along a row, its ends included, as along the row before.
static bool repeats(const PoissonProblem *problem, int64_t j, int64_t k) {
    const Block *block = problem->block;
    const ptrdiff_t index = j * block->stride[1] + k * block->stride[2], before = index - block->stride[1];
    const size_t length = (size_t)block->size[0];
    for (int axis = 0; axis < block->dim && problem->weights[axis]; axis++)
        if (memcmp(problem->weights[axis] + index, problem->weights[axis] + before,
                   (length + (axis == 0)) * sizeof(float)) != 0)
            return false;
    return !problem->fixed || memcmp(problem->fixed + index - 1, problem->fixed + before - 1, length + 2) == 0;
}

static void set_row(Stencil *stencil, const Source *source, int64_t j, int64_t k) {
    const Box box = stencil->block->box;
    const int64_t cell[3] = {box.low[0], box.low[1] + j, box.low[2] + k};
    for (int axis = 0; axis < 3; axis++) {
        if (stencil_has(stencil, LINK + axis, j, k)) {
            set_links(source, axis, cell, stencil->draft);
            stencil_keep(stencil, LINK + axis, j, k);
        }
        if (stencil_has(stencil, ANCHOR + axis, j, k)) {
            set_anchors(source, axis, cell, stencil->draft);
            stencil_keep(stencil, ANCHOR + axis, j, k);
        }
    }
}

// Most rows lie in open water or in the air. Where the problem repeats all round a row, so do the coefficients.
void stencil_set_problem(Stencil *stencil, const PoissonProblem *problem) {
    const Block *block = stencil->block;
    const int64_t rows = block->size[1], planes = block->size[2], beyond = block->dim == 3;
    const Source source = {problem, ALLOCATE(float, stencil->pitch), ALLOCATE(bool, stencil->pitch)};
    for (int64_t i = 0; i < stencil->pitch; i++)
        source.ones[i] = 1;
    bool *marks = ALLOCATE(bool, rows *(planes + 2)); // by row, with a plane beyond each end

    stencil_restart(stencil);
    for (int64_t k = -beyond - 1; k <= planes; k++) {
        for (int64_t j = 1; j < rows && k + 1 < planes + beyond; j++)
            marks[j + (k + 2) * rows] = repeats(problem, j, k + 1);
        for (int64_t j = 0; j <= rows && k >= 0; j++) {
            const bool *same = marks + j + (k + 1) * rows;
            if (k < planes && j > 0 && j + 1 < rows && same[-1] && same[0] && same[1] &&
                (!beyond || (same[-rows] && same[rows])))
                *stencil_row(stencil, j, k) = *stencil_row(stencil, j - 1, k);
            else
                set_row(stencil, &source, j, k);
        }
    }
    stencil_derive_diagonal(stencil);
    free(marks);
    free(source.ones);
    free(source.none_fixed);
}
