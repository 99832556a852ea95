#include "io/archive/region.h"

Region region_whole(const Lattice *lattice) {
    return (Region){*lattice, lattice_box(lattice), {1, 1, 1}};
}

Box region_part(const Region *region, Box cells) {
    Box part = box_intersection(region->box, cells);
    for (int axis = 0; axis < 3; axis++) {
        const int64_t stride = region->stride[axis], shift = stride - 1 - region->box.low[axis];
        part.low[axis] = (part.low[axis] + shift) / stride;
        part.high[axis] = (part.high[axis] + shift) / stride;
    }
    return box_volume(part) ? part : (Box){0};
}

double region_face(const Region *region, int axis, int64_t place) {
    const Lattice *lattice = &region->lattice;
    const int64_t cell = region_cell(region, axis, place);
    if (cell >= region->box.high[axis])
        return lattice_face(lattice, axis, region->box.high[axis]);
    const int64_t gap_start = place ? cell - region->stride[axis] + 1 : cell;
    return (lattice_face(lattice, axis, gap_start) + lattice_face(lattice, axis, cell)) / 2;
}
