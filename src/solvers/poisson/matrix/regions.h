// The null space of a Poisson problem: one constant for each sealed region, a set of linked cells without an anchor.
#pragma once

#include "domain/exchange.h"
#include "solvers/poisson/matrix/stencil.h"

// Cells in a row that belong to one sealed region.
typedef struct {
    ptrdiff_t index;
    int64_t length, region;
} Run;

typedef struct {
    int64_t count;   // over all ranks, numbered alike on each
    double *cells;   // in each
    ptrdiff_t *seed; // one cell of each, as an index on the one rank that holds it and -1 on the others
    Run *runs;
    size_t run_count, run_capacity;
} Regions;

// These are collective, and replace what `regions` held. It starts zeroed.
// `scratch` is an array of the block, whose values are lost.
void regions_find(Regions *regions, Team *team, const Stencil *stencil, Exchange *halo, double *scratch);
// For a plain box that is sealed.
void regions_set_whole(Regions *regions, Team *team, const Block *block);

void regions_destroy(Regions *regions);

// Collective. Each region's mean of `values`, for the caller to free.
double *regions_means(const Regions *regions, Team *team, const real *values);
