// The blocks of an implicit step's matrix.
#pragma once

#include "scene/quad.h"

// A symmetric matrix: xx, yy, zz and xy, yz, zx.
typedef struct {
    Quad diagonal, beside;
} Symmetric;

#define QUAD_NEXT(quad) __builtin_shufflevector(quad, quad, 1, 2, 0, 3)
#define QUAD_PREVIOUS(quad) __builtin_shufflevector(quad, quad, 2, 0, 1, 3)

// sum += matrix * vector
KERNEL void symmetric_apply(const Symmetric *matrix, const Quad *vector, Quad *sum) {
    const Quad mirrored = matrix->beside * *vector;
    *sum += matrix->diagonal * *vector + matrix->beside * QUAD_NEXT(*vector) + QUAD_PREVIOUS(mirrored);
}

KERNEL void symmetric_add(Symmetric *matrix, const Symmetric *other) {
    matrix->diagonal += other->diagonal;
    matrix->beside += other->beside;
}

// Adds the symmetric part of factor * a b'.
KERNEL void symmetric_add_outer(Symmetric *matrix, real factor, const Quad *a, const Quad *b) {
    matrix->diagonal += factor * *a * *b;
    matrix->beside += factor / 2 * (*a * QUAD_NEXT(*b) + *b * QUAD_NEXT(*a));
}
