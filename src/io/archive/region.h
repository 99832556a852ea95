// The cells of a lattice that a file holds: every so many along each axis of a box, from its low corner on.
#pragma once

#include "domain/lattice.h"

typedef struct {
    Lattice lattice;
    Box box;
    int64_t stride[3];
} Region;

Region region_whole(const Lattice *lattice);

// The places in the file's arrays of those kept cells that lie in `cells`; all zero if there are none.
Box region_part(const Region *region, Box cells);

static inline Box region_shape(const Region *region) {
    return region_part(region, region->box);
}

// The lattice's cell at a place in the arrays.
static inline int64_t region_cell(const Region *region, int axis, int64_t place) {
    return region->box.low[axis] + place * region->stride[axis];
}

// The kept cells are drawn so that they fill the box, and meet halfway across any gap.
double region_face(const Region *region, int axis, int64_t place);
