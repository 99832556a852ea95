// Drucker and Prager's soil. Cauchy's stress, with the pressure p, keeps within the cone
//
//     sqrt(J2) <= slope p + strength,
//
// and each unit of plastic shear swells the soil by `dilation`. The three are such that in steady plane flow it is Mohr
// and Coulomb's soil, at any angle of dilatancy.
//
// Soil that is pulled past the cone's tip opens a gap, which is the memory, as a logarithm of volume. The gap must
// close before the soil bears pressure again; were it forgotten, every jolt would add volume (Tampubolon et al. 2017).
#include "mpm/materials/hencky.h"

// In terms of the invariants of strain, the cone is shear <= J STRENGTH - SLOPE swelling, with its tip at J TIP.
enum { SLOPE, STRENGTH, DILATION, TIP };

KERNEL Invariants return_to_cone(const real cone[], Invariants trial, Matter *matter) {
    const Wide strength = cone[STRENGTH] * matter->volume_ratio;
    // The gap gives way to whatever would raise the pressure above zero, be it compression or dilation.
    const Wide free_dilation = cone[DILATION] * law_at_least(trial.shear - strength, 0);
    const Wide closed = wide_min(law_at_least(free_dilation - trial.swelling, 0), matter->memory);
    const Wide swelling = trial.swelling + closed;

    const real coupling = cone[SLOPE] * cone[DILATION];
    const Wide limit = (strength - cone[SLOPE] * swelling + coupling * trial.shear) * (1 / (1 + coupling));
    const Wide shear = wide_min(trial.shear, law_at_least(limit, 0));
    const Wide dilated = swelling - cone[DILATION] * (trial.shear - shear);
    const Wide kept = wide_min(dilated, cone[TIP] * matter->volume_ratio);
    matter->memory = (matter->memory - closed) + (dilated - kept);
    return (Invariants){kept, shear};
}

static void answer(const Response *response, Matter lanes[], Principal principals[], int count) {
    Hencky strains[PRINCIPAL_BATCH];
    hencky_measure(principals, count, strains);
    for (int i = 0; i < count; i++)
        strains[i].kept = return_to_cone(response->constants, strains[i].trial, &lanes[i]);
    hencky_answer(response, strains, lanes, principals, count);
}

// In steady plane flow there is no plastic strain along z, which sets the deviator there to -2/3 dilation sqrt(J2).
// Mohr's circle then has the radius q sqrt(J2), with q^2 = 1 - dilation^2 / 3, and its centre at the pressure
// p - dilation sqrt(J2) / 3. Coulomb asks for radius = centre sin(phi) + c cos(phi), and dilation = q sin(psi).
void drucker_prager_prepare(const Material *material, Response *response) {
    const double phi = material->friction_angle * M_PI / 180, sin_psi = sin(material->dilatancy_angle * M_PI / 180);
    const double q = 1 / sqrt(1 + sin_psi * sin_psi / 3), match = 1 / (q * (1 + sin(phi) * sin_psi / 3));
    const double slope = match * sin(phi) * hencky_bulk_modulus(response) / response->mu;
    const double strength = match * material->cohesion * cos(phi) / response->mu;
    response->respond = principal_respond;
    response->answer = answer;
    response->constants[SLOPE] = (real)slope;
    response->constants[STRENGTH] = (real)strength;
    response->constants[DILATION] = (real)(q * sin_psi);
    response->constants[TIP] = strength == 0 ? 0 : slope == 0 ? INFINITY : (real)(strength / slope);
}
