// Values beyond the faces of the domain, as weighted sums of those inside. Local.
#pragma once

#include "domain/samples.h"

// ghost = given_weight * given + weights[0] * (the next value inwards) + weights[1] * (the one after that) + ...
typedef struct {
    const Samples *given;
    real given_weight, weights[3];
} GhostRule;

// The part that a rank stores of one layer along a face, out to the edges and corners of its halo. Depth 0 is the
// outermost value of the domain itself, and 1 the first ghost.
static inline Box ghost_layer(const Block *block, int face, int location, int depth) {
    const int axis = face / 2;
    const int64_t last = block->layout.lattice.cells[axis] - (location != axis);
    const Box stored = box_grown(block->box, block->dim, block->halo);
    return box_intersection(stored, box_layer(stored, axis, face % 2 ? last + depth : -depth));
}

// Of the cells along a face, and so of their ghosts.
static inline double lattice_end_width(const Lattice *lattice, int face) {
    return lattice_width(lattice, face / 2, face % 2 ? lattice->cells[face / 2] - 1 : 0);
}

static inline ptrdiff_t ghost_step_inwards(const Block *block, int face) {
    return face % 2 ? -block->stride[face / 2] : block->stride[face / 2];
}

KERNEL void ghosts_set_rows(const Block *block, Box layer, ptrdiff_t inwards, GhostRule rule, real *values,
                            int64_t length) {
    for (Row row = row_first(block, layer); row.valid; row_next(&row)) {
        const real *given = rule.given ? samples_row(rule.given, row.cell) : NULL;
        real *ghost = values + row.index;
#pragma omp simd
        for (int64_t i = 0; i < length; i++)
            ghost[i] = (rule.given ? rule.given_weight * given[i * rule.given->stride[0]] : 0) +
                       (rule.weights[0] != 0 ? rule.weights[0] * ghost[i + inwards] : 0) +
                       (rule.weights[1] != 0 ? rule.weights[1] * ghost[i + 2 * inwards] : 0) +
                       (rule.weights[2] != 0 ? rule.weights[2] * ghost[i + 3 * inwards] : 0);
    }
}

KERNEL void ghosts_set_layer(const Block *block, int face, Box layer, GhostRule rule, real *values) {
    if (face / 2 == 0)
        ghosts_set_rows(block, layer, ghost_step_inwards(block, face), rule, values, 1);
    else
        ghosts_set_rows(block, layer, ghost_step_inwards(block, face), rule, values, box_extent(layer, 0));
}

// For values at cell centres along the face's axis.
KERNEL void ghosts_set(const Block *block, int face, int depth, GhostRule rule, real *values) {
    ghosts_set_layer(block, face, ghost_layer(block, face, CELL_CENTRE, depth), rule, values);
}

// The part of a layer that is a rank's own: along its cells, if it touches the face.
static inline Box ghost_own_layer(const Block *block, int face, int location, int depth) {
    const int axis = face / 2;
    const bool touches =
        face % 2 ? block->box.high[axis] == block->layout.lattice.cells[axis] : block->box.low[axis] == 0;
    return touches ? box_layer(block->box, axis, ghost_layer(block, face, location, depth).low[axis]) : (Box){0};
}
