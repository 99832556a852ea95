// Von Mises's metal, with linear isotropic hardening, by radial return. Cauchy's stress keeps to
//
//     sqrt(3 J2) <= yield_stress + hardening * plastic_strain.
#include "mpm/materials/hencky.h"

enum { STRENGTH, HARDENING }; // the shear at first yield, and its rise per plastic strain

// Each unit of shear that flows adds 1 / sqrt(3) to the plastic strain.
static void answer(const Response *response, Matter lanes[], Principal principals[], int count) {
    const real strength = response->constants[STRENGTH], hardening = response->constants[HARDENING];
    Hencky strains[PRINCIPAL_BATCH];
    hencky_measure(principals, count, strains);
    for (int i = 0; i < count; i++) {
        const Invariants trial = strains[i].trial;
        const Wide limit = lanes[i].volume_ratio * (strength + hardening * lanes[i].plastic_strain);
        const Wide rise = lanes[i].volume_ratio * (hardening / (real)sqrt(3));
        strains[i].kept =
            (Invariants){trial.swelling, wide_min(trial.shear, (limit + rise * trial.shear) / (1 + rise))};
    }
    hencky_answer(response, strains, lanes, principals, count);
}

void von_mises_prepare(const Material *material, Response *response) {
    response->respond = principal_respond;
    response->answer = answer;
    response->constants[STRENGTH] = (real)(material->yield_stress / (sqrt(3) * response->mu));
    response->constants[HARDENING] = (real)(material->hardening / (sqrt(3) * response->mu));
}
