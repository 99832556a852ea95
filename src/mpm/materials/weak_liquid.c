// A weakly compressible Newtonian liquid, with the bulk modulus K and the rate of strain D. It bears no tension:
//
//     energy = K / 2 min(ln J, 0)^2,      stress = K min(ln J, 0) I + 2 density viscosity dev D.
//
// It has no shape to remember, so each step's strain goes into the memory, ln J, and is cleared. That holds more digits
// than the volume ratio does. Expansion is forgotten: the liquid parts instead. That of the last step stays in the
// memory, for solid/averaging.c to set against the compression beside it.
#include "mpm/materials/laws.h"

KERNEL void track_volume(Matter *matter, int dim) {
    const Wide *e = matter->strain, swelling = tensor_trace(e) + tensor_determinant_tail(e, dim);
    matter->memory = law_at_most(matter->memory, 0) + wide_log1p(swelling) / 2;
    // One that has been turned inside out must stay so, to be reported.
    matter->volume_ratio =
        wide_select(matter->volume_ratio > 0, wide_exp(law_at_most(matter->memory, 0)), matter->volume_ratio);
}

static void respond(const Response *response, Matter lanes[], int count) {
    const real bulk = response->lambda, twice_viscosity = 2 * response->density * response->viscosity;
    for (int i = 0; i < count; i++)
        track_volume(&lanes[i], response->dim);
    for (Matter *matter = lanes; matter < lanes + count; matter++) {
        const Wide squeeze = law_at_most(matter->memory, 0), tension = bulk * squeeze;
#pragma GCC unroll 6
        for (int c = 0; c < TENSOR; c++) {
            matter->strain[c] = (Wide){0};
            matter->stress[c] = tensor_is_diagonal(c) ? tension : (Wide){0};
        }
        matter->energy = tension * squeeze / 2;
        matter->modulus = bulk - tension;
        if (twice_viscosity == 0)
            continue;
        const Wide mean_rate = tensor_trace(matter->rate) * (real)(1. / 3);
#pragma GCC unroll 6
        for (int c = 0; c < TENSOR; c++)
            matter->stress[c] +=
                twice_viscosity * (tensor_is_diagonal(c) ? matter->rate[c] - mean_rate : matter->rate[c]);
    }
}

void weak_liquid_prepare(const Material *material, Response *response) {
    response->respond = respond;
    response->viscosity = (real)material->kinematic_viscosity;
}
