// Projected Gauss-Seidel with a constraint in each lane. A sweep moves each multiplier by what would satisfy its row
// alone, and projects it back into its bounds. The same update serves impulses and positions:
//     change = -scale * error / (J M^-1 J^T) - leak * multiplier
// A leak makes the row a spring (Catto 2011; Macklin, Mueller and Chentanez 2016).
#pragma once

#include "core/simd.h"

#include <math.h>

// Moves a multiplier no lower than `low`, and returns how far.
KERNEL Wide projected_above(Wide *multiplier, Wide change, Wide low) {
    const Wide before = *multiplier;
    *multiplier = wide_max(low, before + change);
    return *multiplier - before;
}

// The same for `count` multipliers whose length is at most `radius`, as in Coulomb's law. `change` becomes the move.
KERNEL void projected_within(Wide multipliers[], Wide change[], int count, Wide radius) {
    Wide squared = {0};
    for (int i = 0; i < count; i++) {
        change[i] += multipliers[i];
        squared += change[i] * change[i];
    }
    const Wide share = wide_select(squared > radius * radius, radius / wide_sqrt(squared), wide_fill(1));
    for (int i = 0; i < count; i++) {
        const Wide after = share * change[i];
        change[i] = after - multipliers[i];
        multipliers[i] = after;
    }
}

// A row of velocities that gives as a spring would, with error = velocity + rate * gap and scale = 1 - leak.
typedef struct {
    real rate, leak;
} Softness;

// At rest the row carries gap * frequency^2 / (J M^-1 J^T). A smaller leak damps it more.
static inline Softness softness_create(double frequency, double leak, double dt) {
    return (Softness){(real)(frequency * frequency * dt * leak / (1 - leak)), (real)leak};
}

// What a fixed number of sweeps leaves unsolved goes as the square of the substep. Given that over its tolerance, this
// is how many times finer the substeps should be. They coarsen slowly, and only where there is room, so that a body at
// rest is left in peace.
static inline double projected_refinement(double excess) {
    const double easy = 0.5, aimed = 0.75;
    return excess > 1      ? sqrt(excess / aimed)
           : excess < easy ? fmax(sqrt(excess / easy), excess < easy / 5 ? 0.9 : 0.98)
                           : 1;
}

// Whether to solve again with the refinement that has been granted.
static inline bool projected_is_worth_repeating(double excess, double refinement) {
    return excess > 2 && refinement > 1.5;
}
