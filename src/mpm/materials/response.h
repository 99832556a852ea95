// How a material answers a deformation, with one particle in each lane. All are isotropic, so the elastic left
// Cauchy-Green tensor b = F F^T is all that they need of the past. In 2D the strain is plane: XZ and YZ stay zero.
// A strain that is not finite gives a stress and a modulus that are not finite either.
#pragma once

#include "core/simd.h"
#include "mpm/mpm.h"

typedef struct {
    // In, as if the step had been elastic, and out. All are zero at rest.
    Wide strain[TENSOR]; // b - I
    Wide plastic_strain; // the equivalent one, so far
    Wide memory;         // the material's own

    Wide volume_ratio; // in: the whole J, plastic part included. A liquid also corrects it
    Wide rate[TENSOR]; // in, for a material with viscosity: the symmetric part of the velocity's gradient

    Wide stress[TENSOR]; // out: Kirchhoff's, which is J times Cauchy's
    Wide modulus;        // out: the first density times the square of the fastest wave's speed
    Wide energy;         // out: the elastic energy per first volume
} Matter;

struct Principal;

// A material, made ready for its kernel.
typedef struct Response {
    void (*respond)(const struct Response *response, Matter lanes[], int count);
    // Where `respond` works along the principal axes, what it does there.
    void (*answer)(const struct Response *response, Matter lanes[], struct Principal *principals, int count);
    int dim;
    real density, viscosity; // the latter is kinematic, and 0 for a solid
    real modulus;            // as in Matter, at rest
    real mu, lambda;         // Lame's constants
    real constants[4];       // the material's own
} Response;

// Local. For a material that has passed its checks, and is not an incompressible liquid.
Response response_create(const Material *material, int dim);
