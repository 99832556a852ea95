// The transform that diagonalises the second difference along one axis, for any pair of boundary conditions.
#pragma once

#include "core/simd.h"
#include "solvers/poisson/matrix/laplacian.h"

typedef struct LineTransform LineTransform;

typedef enum { TO_MODES, FROM_MODES } Direction;

LineTransform *line_transform_create(const Laplacian *matrix, int axis);
void line_transform_destroy(LineTransform *transform);

// The eigenvalue of the axis's share of the matrix for the mode that is stored at `index`.
double line_transform_eigenvalue(const LineTransform *transform, int64_t index);
// The factor by which there and back again multiplies.
double line_transform_gain(const LineTransform *transform);

// Loads a register from each of `count` rows, or of the first LANES, and transposes them. Missing rows are zero.
KERNEL void wide_load_transposed(Wide square[LANES], const real *rows, ptrdiff_t stride, int64_t count) {
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        square[lane] = lane < count ? wide_load(rows + lane * stride) : (Wide){0};
    wide_transpose(square);
}

// Both work in place on rows that are `stride` apart and laid out as in a Block, and may overwrite the rest of each
// row's last register. The first transforms each of `count` rows, the second each of `count` columns.
void line_transform_rows(const LineTransform *transform, Direction direction, real *values, ptrdiff_t stride,
                         int64_t count);
void line_transform_columns(const LineTransform *transform, Direction direction, real *values, ptrdiff_t stride,
                            int64_t count);
