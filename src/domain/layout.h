// Which rank owns which cells: one box per rank. Exchanges find neighbours by intersecting boxes, so they assume
// nothing about how the boxes are arranged.
#pragma once

#include "domain/lattice.h"

// The lattice cut evenly into parts[0] x parts[1] x parts[2] boxes, with ranks running fastest along x.
// An axis with more parts than cells leaves some boxes empty.
typedef struct {
    Lattice lattice;
    int64_t parts[3];
} Layout;

int layout_ranks(const Layout *layout);
Box layout_box(const Layout *layout, int rank);
// A box with the largest extent of any rank's along each axis.
Box layout_largest_box(const Layout *layout);
bool layout_is_same(const Layout *a, const Layout *b);

// The price of cutting an axis, in units of the work on one cell. The last entries are for the slowest axis, which in
// 2D is y.
typedef struct {
    double per_face[3]; // for each cell face on a rank's cut
    double per_cell[3]; // for each of the rank's cells
} CutCost;

// The cheapest layout in which every rank has a cell. Returns false if there is none.
bool layout_choose(const Lattice *lattice, int ranks, const CutCost *cost, Layout *layout);
