// Running means and covariances of the fluid's fields, and means of the particles, over time and over some of the axes.
#pragma once

#include "core/model.h"
#include "core/team.h"
#include "domain/block.h"
#include "io/archive/region.h"

// One running value for each place of the rank's part.
typedef struct {
    Text name;
    double *values;
} Tally;

// A result of one or three components. Each is `values` over `divisor`, plus the square of `root`. Any may be NULL, and
// the result is 0 where the divisor is.
typedef struct {
    Text name;
    int components;
    const double *values[3], *root[3], *divisor;
} Statistic;

// Its owner sets the first five members, and zeroes the rest.
typedef struct {
    Team *team;
    const Block *block;
    Models models;
    const Model *fluid; // NULL if there is none
    unsigned over;      // a bit for each axis
    Region region;      // has one place along each of those axes
    Box part;           // the places that this rank's cells count towards
    Team sharers;       // the ranks that have the same part
    double *weights[3];
    struct Batch *batches;
    struct Cloud *clouds;
    Tally *tallies; // all that there is to save
    Statistic *statistics;
    int batch_count, cloud_count, tally_count, statistic_count;
} Moments;

// Collective. Fails if they would not fit in memory. Call moments_destroy() either way.
bool moments_create(Moments *moments, Error *error);
void moments_destroy(Moments *moments);

// Collective. Takes in the models' present state, whose share of all the weight so far is `share`.
bool moments_add(Moments *moments, double share, Error *error);

// For planning. What they return lasts as long as the moments.
double *moments_add_tally(Moments *moments, Text name);
Statistic *moments_add_statistic(Moments *moments, Text name, int components);

static inline bool moments_is_over(const Moments *moments, int axis) {
    return moments->over >> axis & 1;
}

// Where a place of the part lies in a tally.
static inline ptrdiff_t moments_index(const Moments *moments, int64_t i, int64_t j, int64_t k) {
    const Box part = moments->part;
    return i - part.low[0] + box_extent(part, 0) * (j - part.low[1] + box_extent(part, 1) * (k - part.low[2]));
}

static inline double statistic_value(const Statistic *statistic, int component, ptrdiff_t index) {
    const double *values = statistic->values[component], *root = statistic->root[component];
    const double divisor = statistic->divisor ? statistic->divisor[index] : 1;
    return (values && divisor > 0 ? values[index] / divisor : 0) + (root ? root[index] * root[index] : 0);
}
