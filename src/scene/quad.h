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

// The fourth entry becomes zero. A quad may be wider than any register, so it is not returned.
static inline void quad_set(Quad *quad, Vector a) {
    *quad = (Quad){(real)a.at[0], (real)a.at[1], (real)a.at[2]};
}
