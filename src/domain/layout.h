// Which rank owns which cells: one box per rank. Exchanges find neighbours by intersecting boxes, so they assume
// nothing about how the boxes are arranged.
#pragma once

#include "domain/lattice.h"

// The lattice cut into parts[0] x parts[1] x parts[2] boxes, with ranks running fastest along x. An axis with more
// parts than cells leaves some boxes empty, and so are those of any further ranks.
typedef struct {
    Lattice lattice;
    int64_t parts[3];
    const int64_t *cuts[3]; // where each part starts and the last one ends, owned elsewhere; NULL to cut evenly
    bool float_rows;        // rows are whole registers of floats, not just of reals
    const Box *boxes;       // or NULL. Each rank's, in place of the cuts; they may overlap, and are owned elsewhere
} Layout;

int layout_ranks(const Layout *layout);
// The first cell of a part along an axis; one past the last part gives the end.
int64_t layout_cut(const Layout *layout, int axis, int64_t part);
Box layout_box(const Layout *layout, int rank);
// The rank whose box holds a cell of the lattice.
int layout_owner(const Layout *layout, const int64_t cell[3]);
// For even cuts: a box with the largest extent of any rank's along each axis.
Box layout_largest_box(const Layout *layout);

// The price of cutting an axis, in units of the work on one cell. The last entries are for the slowest axis, which in
// 2D is y.
typedef struct {
    double per_face[3]; // for each cell face on a rank's cut
    double per_cell[3]; // for each of the rank's cells
} CutCost;

// The cheapest layout in which every rank has a cell. Returns false if there is none.
bool layout_choose(const Lattice *lattice, int ranks, const CutCost *cost, Layout *layout);
