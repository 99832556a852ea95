// The fixed corotated solid (Stomakhin et al. 2012), with the principal stretches s and their product J:
//
//     energy = mu sum of (s - 1)^2 + lambda / 2 (J - 1)^2,      stress = 2 mu s (s - 1) + lambda J (J - 1).
//
// Private to this folder.
#pragma once

#include "mpm/materials/principal.h"

// Both of Lame's constants are multiplied by `stiffening`.
void corotated_answer(const Response *response, const Wide stiffening[], Matter lanes[], Principal principals[],
                      int count);
