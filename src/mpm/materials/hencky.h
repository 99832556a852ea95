// Hencky's elasticity, which is linear in the logarithmic strain h = ln(b) / 2:
//
//     energy = mu |dev h|^2 + K / 2 (tr h)^2,      stress = 2 mu dev h + K tr h I.
//
// In it, the return to a yield surface is that of small strains, and plastic shear keeps the volume exactly (Simo
// 1992). A plastic law only changes the two invariants below. Private to this folder.
#pragma once

#include "mpm/materials/principal.h"

typedef struct {
    Wide swelling; // tr h. The pressure is -K times this
    Wide shear;    // sqrt(2) |dev h|. The root of the stress's invariant J2 is mu times this
} Invariants;

typedef struct {
    Wide deviator[3];
    Invariants trial, kept;
} Hencky;

static inline real hencky_bulk_modulus(const Response *response) {
    return response->lambda + 2 * response->mu / 3;
}

// Fills in all but what is kept.
void hencky_measure(const Principal principals[], int count, Hencky strains[]);
// Answers with what is kept, and adds the shear that is not to the plastic strain.
void hencky_answer(const Response *response, const Hencky strains[], Matter lanes[], Principal principals[], int count);
