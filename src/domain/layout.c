#include "domain/layout.h"

#include <math.h>

int layout_ranks(const Layout *layout) {
    return (int)(layout->parts[0] * layout->parts[1] * layout->parts[2]);
}

int64_t layout_cut(const Layout *layout, int axis, int64_t part) {
    return layout->cuts[axis] ? layout->cuts[axis][part] : layout->lattice.cells[axis] * part / layout->parts[axis];
}

Box layout_box(const Layout *layout, int rank) {
    if (layout->boxes)
        return layout->boxes[rank];
    Box box = {0};
    int64_t rest = rank;
    for (int axis = 0; axis < 3 && rank < layout_ranks(layout); axis++) {
        const int64_t parts = layout->parts[axis], part = rest % parts;
        box.low[axis] = layout_cut(layout, axis, part);
        box.high[axis] = layout_cut(layout, axis, part + 1);
        rest /= parts;
    }
    return box;
}

int layout_owner(const Layout *layout, const int64_t cell[3]) {
    int64_t rank = 0;
    for (int axis = 2; axis >= 0; axis--) {
        int64_t part = 0;
        for (int64_t end = layout->parts[axis]; end - part > 1;) {
            const int64_t middle = (part + end) / 2;
            *(layout_cut(layout, axis, middle) <= cell[axis] ? &part : &end) = middle;
        }
        rank = rank * layout->parts[axis] + part;
    }
    return (int)rank;
}

Box layout_largest_box(const Layout *layout) {
    // Cuts are rounded down, so the last part of each axis is rounded up.
    return layout_box(layout, layout_ranks(layout) - 1);
}

// The slowest rank's work.
static double price(const Layout *layout, const CutCost *cost) {
    const Box box = layout_largest_box(layout);
    double per_cell = 1;
    for (int axis = 0; axis < 3; axis++) {
        if (layout->parts[axis] > layout->lattice.cells[axis])
            return INFINITY;
        const int entry = axis == layout->lattice.dim - 1 ? 2 : axis;
        if (layout->parts[axis] > 1)
            per_cell += cost->per_cell[entry] + cost->per_face[entry] / (double)box_extent(box, axis);
    }
    return per_cell * (double)box_volume(box);
}

bool layout_choose(const Lattice *lattice, int ranks, const CutCost *cost, Layout *layout) {
    double cheapest = INFINITY;
    for (int64_t along_x = 1; along_x <= ranks; along_x++) {
        const int64_t rest = ranks % along_x == 0 ? ranks / along_x : 0;
        for (int64_t along_y = 1; along_y <= rest; along_y++) {
            if (rest % along_y != 0)
                continue;
            const Layout candidate = {*lattice, {along_x, along_y, rest / along_y}};
            const double work = price(&candidate, cost);
            if (work < cheapest) {
                cheapest = work;
                *layout = candidate;
            }
        }
    }
    return isfinite(cheapest);
}
