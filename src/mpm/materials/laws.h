// What the constitutive laws share. Private to this folder.
#pragma once

#include "core/wide_math.h"
#include "mpm/materials/response.h"

// Fills in a response's kernel and its own constants. It already has its dimension, density and elasticity.
typedef void Prepare(const Material *material, Response *response);

Prepare neo_hookean_prepare, corotated_prepare, von_mises_prepare, drucker_prager_prepare, snow_prepare,
    weak_liquid_prepare;

// Keeps a quotient of two zeros at zero.
static const real LAW_TINY = REAL_BYTES == 4 ? (real)FLT_MIN : (real)DBL_MIN;

KERNEL bool tensor_is_diagonal(int component) {
    return component == XX || component == YY || component == ZZ;
}

KERNEL Wide tensor_trace(const Wide t[TENSOR]) {
    return t[XX] + t[YY] + t[ZZ];
}

KERNEL Wide tensor_half_square(const Wide t[TENSOR]) {
    return (t[XX] * t[XX] + t[YY] * t[YY] + t[ZZ] * t[ZZ]) / 2 + (t[XY] * t[XY] + t[XZ] * t[XZ] + t[YZ] * t[YZ]);
}

// det(I + e) - 1 - tr e, which is of second order in e.
KERNEL Wide tensor_determinant_tail(const Wide e[TENSOR], int dim) {
    const Wide minor = e[XX] * e[YY] - e[XY] * e[XY];
    const Wide plane = minor + e[ZZ] * (e[XX] + e[YY] + minor);
    if (dim == 2)
        return plane;
    return plane + e[XZ] * (2 * e[XY] * e[YZ] - e[XZ] * (1 + e[YY])) - e[YZ] * e[YZ] * (1 + e[XX]);
}

// These two keep a NaN.
KERNEL Wide law_at_least(Wide value, real least) {
    return wide_max(value, wide_fill(least));
}

KERNEL Wide law_at_most(Wide value, real most) {
    return wide_min(value, wide_fill(most));
}
