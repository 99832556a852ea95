// The particles near given points, weighted by the quadratic B-spline of the cells. Local.
#pragma once

#include "particles/population.h"

static const double VICINITY_REACH = 1.5; // in cells

// Of an offset in cells along one axis. Its integral is 1, and so is its sum over any lattice of whole cells.
static inline double vicinity_weight(double offset) {
    const double distance = fabs(offset), margin = larger(VICINITY_REACH - distance, 0);
    return distance < 0.5 ? 0.75 - distance * distance : margin * margin / 2;
}

// `offset` runs from the point to the particle, in cells.
typedef void Sighted(void *context, int64_t point, int64_t row, Vector offset, double weight);

typedef struct {
    const Vector *points; // in the case's coordinates
    int64_t count;
    // For columns, the axis along which they run: it adds no factor to the weight, and what would lie beyond a face is
    // folded back into the domain. -1 for plain points.
    int column_axis;
} Vicinity;

// Visits each of this rank's particles for each point that it is near, also through periodic faces.
void vicinity_visit(const Population *population, Vicinity vicinity, Sighted *visit, void *context);
