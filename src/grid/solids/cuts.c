#include "grid/solids/cuts.h"

#include <math.h>

// Of the longest side. A smaller radius changes nothing that matters, and would be divided by.
static const double SMALLEST_RADIUS = 1e-4;

Patch patch_create(const double normal[3], const double widths[3]) {
    const double smallest = SMALLEST_RADIUS * fmax(fmax(widths[0], widths[1]), widths[2]);
    Patch patch = {0};
    for (int axis = 0; axis < 3; axis++)
        if (fabs(normal[axis]) * widths[axis] / 2 > smallest)
            patch.radii[patch.count++] = fabs(normal[axis]) * widths[axis] / 2;
    return patch;
}

// The mean of max(distance, 0)^power / power! over the first `count` sides. Each side is one integration.
static double moment(const Patch *patch, int count, double distance, int power) {
    if (count > 0) {
        const double radius = patch->radii[count - 1];
        return (moment(patch, count - 1, distance + radius, power + 1) -
                moment(patch, count - 1, distance - radius, power + 1)) /
               (2 * radius);
    }
    double value = distance > 0;
    for (int factor = 1; factor <= power; factor++)
        value *= distance / factor;
    return value;
}

static double reach(const Patch *patch) {
    return patch->radii[0] + patch->radii[1] + patch->radii[2];
}

double patch_aperture(const Patch *patch, double distance) {
    return fabs(distance) >= reach(patch) ? distance > 0 : fmin(fmax(moment(patch, patch->count, distance, 0), 0), 1);
}

double patch_depth(const Patch *patch, double distance) {
    return fmax(fabs(distance) >= reach(patch) ? distance : moment(patch, patch->count, distance, 1), 0);
}
