// The transform that diagonalises the second difference along one axis, for any pair of boundary conditions.
#pragma once

#include "solvers/poisson/matrix/laplacian.h"

typedef struct LineTransform LineTransform;

typedef enum { TO_MODES, FROM_MODES } Direction;

LineTransform *line_transform_create(const Laplacian *matrix, int axis);
void line_transform_destroy(LineTransform *transform);

// The eigenvalue of the axis's share of the matrix for the mode that is stored at `index`.
double line_transform_eigenvalue(const LineTransform *transform, int64_t index);
// The factor by which there and back again multiplies.
double line_transform_gain(const LineTransform *transform);

// Both work in place on rows that are `stride` apart and laid out as in a Block, and may overwrite the rest of each
// row's last register. The first transforms each of `count` rows, the second each of `count` columns.
void line_transform_rows(const LineTransform *transform, Direction direction, real *values, ptrdiff_t stride,
                         int64_t count);
void line_transform_columns(const LineTransform *transform, Direction direction, real *values, ptrdiff_t stride,
                            int64_t count);
