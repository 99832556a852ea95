#include "mpm/materials/hencky.h"

static const real THIRD = (real)(1. / 3), ROOT_OF_THIRD = (real)0.57735026918962576;

void hencky_measure(const Principal principals[], int count, Hencky strains[]) {
    for (int i = 0; i < count; i++)
        for (int axis = 0; axis < 3; axis++)
            strains[i].deviator[axis] = wide_log1p(principals[i].strain[axis]) / 2;
    for (Hencky *strain = strains; strain < strains + count; strain++) {
        Wide *h = strain->deviator;
        strain->trial.swelling = h[0] + h[1] + h[2];
#pragma GCC unroll 3
        for (int axis = 0; axis < 3; axis++)
            h[axis] -= THIRD * strain->trial.swelling;
        strain->trial.shear = wide_sqrt(2 * wide_dot(h, h));
    }
}

// Leaves h in the place of the strain. A stress adds at most its pressure and twice sqrt(J2) to a wave's modulus.
KERNEL void load(const Response *response, real bulk, const Hencky *restrict strain, Matter *restrict matter,
                 Principal *restrict principal) {
    const Invariants trial = strain->trial, kept = strain->kept;
    const Wide share = kept.shear / (trial.shear + LAW_TINY);
    const Wide tension = bulk * kept.swelling, shear_stress = response->mu * kept.shear;
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        const Wide deviator = share * strain->deviator[axis];
        principal->stress[axis] = 2 * response->mu * deviator + tension;
        principal->strain[axis] = deviator + THIRD * kept.swelling;
    }
    principal->has_yielded = (kept.shear != trial.shear) | (kept.swelling != trial.swelling);
    matter->plastic_strain += ROOT_OF_THIRD * (trial.shear - kept.shear);
    matter->energy = (shear_stress * kept.shear + tension * kept.swelling) / 2;
    matter->modulus = response->modulus + 2 * shear_stress - law_at_most(tension, 0);
}

void hencky_answer(const Response *response, const Hencky strains[], Matter lanes[], Principal principals[],
                   int count) {
    const real bulk = hencky_bulk_modulus(response);
    for (int i = 0; i < count; i++)
        load(response, bulk, &strains[i], &lanes[i], &principals[i]);
    for (int i = 0; i < count; i++)
        if (wide_bits(principals[i].has_yielded))
            for (int axis = 0; axis < 3; axis++)
                principals[i].strain[axis] = wide_expm1(2 * principals[i].strain[axis]);
}
