#include "particles/pbf/kernel.h"

#include <math.h>

enum { REACH = 2, QUADRATURE_POINTS = 200 };

static double shape_at(const Bell *kernel, double squared) {
    return bell_shape(kernel, wide_sqrt(wide_fill((real)squared)))[0];
}

// The mean over all places in a plane of particles at this distance.
static double plane_density(const Bell *kernel, int dim, double distance) {
    const double step = kernel->reach / QUADRATURE_POINTS;
    double sum = 0;
    for (int i = 0; i < QUADRATURE_POINTS; i++) {
        const double across = (i + 0.5) * step;
        sum += (dim == 3 ? across : 1) * shape_at(kernel, distance * distance + across * across);
    }
    return sum;
}

// `behind` is what a particle in the first layer of the lattice lacks.
static void sample_wall(Bell *kernel, int dim, double behind) {
    kernel->wall_reach = kernel->reach / 2;
    const double scale = behind / plane_density(kernel, dim, kernel->spacing);
    for (int i = 0; i < WALL_SAMPLES; i++)
        kernel->wall[i] = scale * plane_density(kernel, dim, kernel->reach * i / WALL_SAMPLES);
}

Bell bell_create(int dim, double spacing) {
    Bell kernel = {spacing, REACH * spacing, (real)(1 / (REACH * spacing)), .far = (real)(1e9 * spacing)};
    double all = 0, behind = 0, squared_slopes = 0, moment = 0;
    for (int site = 0; site < (dim == 3 ? 27 : 9); site++) {
        const int x = site % 3 - 1, y = site / 3 % 3 - 1, z = dim == 3 ? site / 9 - 1 : 0;
        const double squared = (x * x + y * y + z * z) * spacing * spacing;
        const double steepness = bell_steepness(&kernel, wide_sqrt(wide_fill((real)squared)))[0];
        all += shape_at(&kernel, squared);
        behind += x < 0 ? shape_at(&kernel, squared) : 0;
        squared_slopes += steepness * steepness * squared;
        moment += steepness * squared;
    }
    const double slope_weight = 3 / (all * kernel.reach * kernel.reach);
    kernel.weight = (real)(1 / all);
    kernel.slope_weight = (real)slope_weight;
    kernel.own = (real)(shape_at(&kernel, 0) / all);
    kernel.stiffness = (real)(slope_weight * slope_weight * squared_slopes);
    kernel.laplacian = (real)(2 * dim / moment);
    sample_wall(&kernel, dim, behind / all);
    return kernel;
}
