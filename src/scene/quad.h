// Between the reals that kernels work in and the Vectors of the scene. A quad's fourth entry is not part of its vector.
#pragma once

#include "core/simd.h"
#include "scene/vector.h"

static inline Vector vector_from_reals(const real at[3]) {
    return (Vector){{at[0], at[1], at[2]}};
}

static inline Vector vector_from_quad(const Quad *quad) {
    return (Vector){{(*quad)[0], (*quad)[1], (*quad)[2]}};
}

// The fourth entry is zero. A quad may be wider than any register, so no function returns one.
#define QUAD_FROM(vector) ((Quad){(real)(vector).at[0], (real)(vector).at[1], (real)(vector).at[2]})
#define QUAD_DOT(a, b) ((a)[0] * (b)[0] + (a)[1] * (b)[1] + (a)[2] * (b)[2])

static inline void quad_set(Quad *quad, Vector a) {
    *quad = QUAD_FROM(a);
}

static inline real quad_square(const Quad *quad) {
    const Quad squares = *quad * *quad;
    return squares[0] + squares[1] + squares[2];
}
