// Running means and covariances of a model's fields, over time and over some of the axes.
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

// A result of one or three components. Each is `values` plus the square of `root`, either of which may be NULL.
typedef struct {
    Text name;
    int components;
    const double *values[3], *root[3];
} Statistic;

typedef struct {
    const Model *model;
    unsigned over; // a bit for each axis
    Region region; // has one place along each of those axes
    Box part;      // the places that this rank's cells count towards
    Team sharers;  // the ranks that have the same part
    double *weights[3];
    struct Batch *batches;
    Tally *tallies; // all that there is to save
    Statistic *statistics;
    int batch_count, tally_count, statistic_count;
} Moments;

// Collective. Fails if they would not fit in memory. Call moments_destroy() either way.
bool moments_create(Moments *moments, Team *team, const Model *model, unsigned over, Error *error);
void moments_destroy(Moments *moments);

// Collective. Takes in the model's present state, whose share of all the weight so far is `share`.
bool moments_add(Moments *moments, double share, Error *error);

// Where a place of the part lies in a tally.
static inline ptrdiff_t moments_index(const Moments *moments, int64_t i, int64_t j, int64_t k) {
    const Box part = moments->part;
    return i - part.low[0] + box_extent(part, 0) * (j - part.low[1] + box_extent(part, 1) * (k - part.low[2]));
}

static inline double statistic_value(const Statistic *statistic, int component, ptrdiff_t index) {
    const double *values = statistic->values[component], *root = statistic->root[component];
    return (values ? values[index] : 0) + (root ? root[index] * root[index] : 0);
}
