// What a carrier holds of the fluid, for carrier.c to renew and spline.c to read. Private to those.
#pragma once

#include "core/memory.h"
#include "domain/exchange.h"
#include "particles/carried/carrier.h"

enum { PER_LINE = CACHE_LINE / sizeof(real) };

// One axis of the region that a rank knows. Cells and faces count from its start.
typedef struct {
    int64_t first, cells;
    real low, high, inverse_spacing;
    double reach;
    real *inverse_widths; // from the start of the halo
    int64_t skipped;      // cells from there to the first
    // These are NULL unless the axis is stretched.
    real *faces, *later_shares;
    int32_t *bins; // the cell in which each of some even intervals starts
} Span;

struct Carrier {
    Team *team;
    const Domain *domain;
    Medium medium;
    Block block;
    // The same storage, on a lattice that counts the values beyond the domain's faces as cells, so that they travel.
    Block padded;
    int64_t *padded_cuts[3];
    Exchange *halo;
    Span spans[3];
    ptrdiff_t corner; // the index of the region's first cell
    Step step;
    real *storage, *start[3], *middle[3], *end[3];
    bool has_middle;
};
