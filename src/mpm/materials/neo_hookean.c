// The compressible neo-Hookean solid, with J = sqrt(det b):
//
//     energy = mu / 2 (tr b - 3) - mu ln J + lambda / 2 (ln J)^2,      stress = mu (b - I) + lambda ln J I.
//
// J comes from the strain, which holds more digits of a small change than the volume ratio does.
#include "mpm/materials/laws.h"

// x - log(1 + x). Below the fourth root of the precision, the series is better than the difference.
KERNEL Wide shortfall(Wide x, Wide logarithm) {
    const real small = REAL_BYTES == 4 ? (real)2e-2 : (real)1e-4;
    return wide_select(wide_abs(x) < small, x * x * ((real)0.5 - x * ((real)(1. / 3) - x / 4)), x - logarithm);
}

// Gershgorin's bound on the largest principal value.
KERNEL Wide largest_strain(const Wide e[TENSOR], int dim) {
    const Wide xy = wide_abs(e[XY]);
    if (dim == 2)
        return wide_max(e[XX], e[YY]) + xy;
    const Wide xz = wide_abs(e[XZ]), yz = wide_abs(e[YZ]);
    return wide_max(wide_max(e[XX] + xz, e[YY] + yz) + xy, e[ZZ] + xz + yz);
}

// Along a unit vector n, the acoustic tensor is mu (n . b n) I + (lambda + mu - lambda ln J) n n.
KERNEL void respond_in(int dim, const Response *response, Matter lanes[], int count) {
    const real mu = response->mu, lambda = response->lambda, at_rest = response->modulus;
    for (Matter *matter = lanes; matter < lanes + count; matter++) {
        const Wide *e = matter->strain, tail = tensor_determinant_tail(e, dim), swelling = tensor_trace(e) + tail;
        const Wide logarithm = wide_log1p(swelling), tension = lambda / 2 * logarithm;
#pragma GCC unroll 6
        for (int c = 0; c < TENSOR; c++)
            matter->stress[c] = tensor_is_diagonal(c) ? mu * e[c] + tension : mu * e[c];
        matter->energy = mu / 2 * (shortfall(swelling, logarithm) - tail) + tension * logarithm / 4;
        const Wide across = mu + mu * largest_strain(e, dim);
        matter->modulus = law_at_least(across + law_at_least(lambda + mu - tension, 0), at_rest);
    }
}

static void respond(const Response *response, Matter lanes[], int count) {
    if (response->dim == 2)
        respond_in(2, response, lanes, count);
    else
        respond_in(3, response, lanes, count);
}

void neo_hookean_prepare(const Material *material, Response *response) {
    (void)material;
    response->respond = respond;
}
