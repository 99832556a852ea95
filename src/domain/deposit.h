// Spreads what points carry over a rank's cells, and reads it back, with weights that are linear between the cells'
// centres. Nothing is lost at a face of the domain: the outermost cells take what lies beyond their centres. Points
// count from the domain's origin. Local unless marked.
#pragma once

#include "core/simd.h"
#include "domain/exchange.h"
#include "domain/metrics.h"

// Its arrays are those of its block. They hold a cell's amounts side by side, so that a point touches few cache lines.
typedef struct {
    Block block;
    Metrics metrics;
    Exchange *halo, *rim; // the latter is one cell deep
    struct {
        real low, high; // the centres that points are kept between, in cells from the lattice's first
        real inverse_spacing;
        real *centres; // of those cells, if the axis is stretched
    } axes[3];
} Deposit;

// Points may lie `reach` cells beyond the rank's own, and any further off count as there. It must not be moved.
void deposit_create(Deposit *deposit, Team *team, const Layout *layout, int reach);
void deposit_destroy(Deposit *deposit);

// Where a register of points lies.
typedef struct {
    ptrdiff_t corner[LANES]; // the first of the cells round each
    Wide later[3];           // the weight of the second cell along each axis
} Footprints;

// The arrays are read in whole registers, from `first` on.
Footprints deposit_locate(const Deposit *deposit, real *const position[3], int64_t first);
// The cell with the greatest weight for each point.
void deposit_nearest(const Deposit *deposit, const Footprints *at, int32_t cells[LANES]);
// Asks memory for the cells that an addition will soon need.
void deposit_prefetch(const Deposit *deposit, const Footprints *at, const Quad *cells);
void deposit_add(const Deposit *deposit, const Footprints *at, Quad *cells, const Wide amounts[4]);
void deposit_read(const Deposit *deposit, const Footprints *at, const Quad *cells, Wide amounts[4]);

// The rest are collective. The first two take any number of reals for each cell, and this one adds the halos to their
// owners' cells.
void deposit_collect(Deposit *deposit, void *cells, size_t cell_size);
// Makes the first layer of the halo valid. Beyond a face of the domain it mirrors the cells inside.
void deposit_share(Deposit *deposit, void *cells, size_t cell_size);
// Spreads each cell's amounts as if points that fill the cell evenly had deposited them.
void deposit_as_points(Deposit *deposit, Quad *cells);
// Passes a quarter of each cell's amounts to either neighbour, so many times along each axis.
void deposit_smooth(Deposit *deposit, const int passes[3], Quad *cells);

// Local. The share of a point's own amount that it reads back after such smoothing, away from faces.
Wide deposit_own_share(const Deposit *deposit, const Footprints *at, const int passes[3]);
