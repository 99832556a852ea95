// The cubic spline that smooths the particles into a density. It reaches two spacings, and is scaled so that a lattice
// at that spacing has a density of exactly 1. Local.
#pragma once

#include "core/simd.h"

enum { WALL_SAMPLES = 96 };

typedef struct {
    double spacing, reach;
    real inverse_reach, weight, slope_weight;
    real own;       // what a particle adds to its own density
    real far;       // a distance at which nothing acts
    real stiffness; // the sum of the squared slopes on the lattice
    real laplacian; // makes the sum of steepness * (a neighbour's value - the own) the Laplacian there
    // The density that a layer of particles gets from its mirror image in a plane, by the distance to that plane.
    double wall_reach, wall[WALL_SAMPLES + 2];
} Bell;

Bell bell_create(int dim, double spacing);

// Both come without their weights, and are 0 out of reach.
KERNEL Wide bell_shape(const Bell *kernel, Wide distance) {
    const Wide q = distance * kernel->inverse_reach;
    const Wide outer = wide_max((Wide){0}, 1 - q), inner = wide_max((Wide){0}, (real)0.5 - q);
    return outer * outer * outer - 4 * inner * inner * inner;
}

// The fall of the kernel with distance, over the distance.
KERNEL Wide bell_steepness(const Bell *kernel, Wide distance) {
    const Wide q = distance * kernel->inverse_reach, outer = wide_max((Wide){0}, 1 - q);
    return wide_select(q < (real)0.5, 2 - 3 * q, outer * outer / q);
}

// Gives its fall with distance too.
static inline double bell_wall(const Bell *kernel, double distance, double *slope) {
    const double per_length = WALL_SAMPLES / kernel->wall_reach;
    const double place = distance < 0 ? 0 : distance < kernel->wall_reach ? distance * per_length : WALL_SAMPLES;
    const int sample = (int)place;
    const double fall = kernel->wall[sample] - kernel->wall[sample + 1];
    *slope = fall * per_length;
    return kernel->wall[sample] - (place - sample) * fall;
}
