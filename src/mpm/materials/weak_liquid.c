// A weakly compressible Newtonian liquid, with the bulk modulus K and the rate of strain D. It bears no tension:
//
//     energy = K / 2 min(ln J, 0)^2,      stress = K min(ln J, 0) I + 2 density viscosity dev D.
//
// It has no shape to remember, so each step's strain goes into the memory, ln J, and is cleared. That holds more digits
// than the volume ratio does. Expansion is forgotten: the liquid parts instead.
//
// The velocity's gradient misses what happens within a cell, so stirred particles crowd together unseen. Where the grid
// finds them denser than they know, J moves towards it, at a rate that follows the shear and so leaves rest alone.
#include "mpm/materials/laws.h"

static const real RELAXATION = (real)0.1; // the share of the difference that goes, per unit of shear

KERNEL void track_volume(Matter *matter, int dim) {
    const Wide *e = matter->strain, trace = tensor_trace(e);
    const Wide carried = law_at_most(matter->memory + wide_log1p(trace + tensor_determinant_tail(e, dim)) / 2, 0);
    const Wide shear = wide_sqrt(law_at_least(tensor_half_square(e) - trace * trace / 6, 0));
    const Wide unseen = wide_keep(law_at_least(carried + wide_log(matter->crowding), 0), matter->crowding > 0);
    matter->memory = carried - RELAXATION * shear * unseen;
    // One that has been turned inside out must stay so, to be reported.
    matter->volume_ratio = wide_select(matter->volume_ratio > 0, wide_exp(matter->memory), matter->volume_ratio);
}

static void respond(const Response *response, Matter lanes[], int count) {
    const real bulk = response->lambda, twice_viscosity = 2 * response->density * response->viscosity;
    for (int i = 0; i < count; i++)
        track_volume(&lanes[i], response->dim);
    for (Matter *matter = lanes; matter < lanes + count; matter++) {
        const Wide squeeze = matter->memory, tension = bulk * squeeze;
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
