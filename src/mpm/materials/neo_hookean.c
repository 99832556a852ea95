// The compressible neo-Hookean solid, with the elastic volume ratio J = sqrt(det b):
//
//     energy = mu / 2 (tr b - 3) - mu ln J + lambda / 2 (ln J)^2,      stress = mu (b - I) + lambda ln J I.
#include "core/wide_math.h"
#include "mpm/materials/laws.h"

enum { MU, LAMBDA };

static void respond(const Response *response, Matter lanes[], int count) {
    const real mu = response->constants[MU], lambda = response->constants[LAMBDA];
    for (Matter *matter = lanes; matter < lanes + count; matter++) {
        const Wide *e = matter->strain, log_volume = wide_log(matter->volume_ratio);
        for (int c = 0; c < TENSOR; c++)
            matter->stress[c] = is_diagonal(c) ? mu * e[c] + lambda * log_volume : mu * e[c];
        matter->energy = mu * ((e[XX] + e[YY] + e[ZZ]) / 2 - log_volume) + lambda / 2 * log_volume * log_volume;
        matter->modulus = response->modulus + (Wide){0};
    }
}

void neo_hookean_prepare(const Material *material, Response *response) {
    const double mu = law_shear_modulus(material), lambda = law_lambda(material);
    response->respond = respond;
    response->constants[MU] = (real)mu;
    response->constants[LAMBDA] = (real)lambda;
    response->modulus = (real)(lambda + 2 * mu);
}
