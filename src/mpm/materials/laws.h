// What the constitutive laws share. Private to this folder.
#pragma once

#include "mpm/materials/response.h"

// Fills in a response's kernel, constants and modulus. It already has its dimension and density.
typedef void Prepare(const Material *material, Response *response);

Prepare neo_hookean_prepare;

// Lame's constants.
static inline double law_shear_modulus(const Material *material) {
    return material->youngs_modulus / (2 * (1 + material->poisson_ratio));
}

static inline double law_lambda(const Material *material) {
    return 2 * law_shear_modulus(material) * material->poisson_ratio / (1 - 2 * material->poisson_ratio);
}

KERNEL bool is_diagonal(int component) {
    return component == XX || component == YY || component == ZZ;
}
