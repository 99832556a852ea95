// The quadratic B-splines that join particles to the window, with a particle in each lane.
#pragma once

#include "core/wide_math.h"
#include "mpm/liquid/liquid.h"

// How the window's arrays lie in the domain.
typedef struct {
    real per_length[3], spacing[3];
    int64_t corner[3]; // the domain's numbers of the first cell
    ptrdiff_t stride[3];
} Frame;

// The three points along one axis that a register of particles reaches.
typedef struct {
    Wide offset; // from the middle one, in cells
    Wide weights[3];
    WideMask first; // the first one's share of an index
} Spline;

// Along each axis, for values at the centres and for those on the faces across it.
typedef struct {
    Spline splines[3][2];
} Kernels;

static inline Frame frame_of(const Basin *basin) {
    const Block *block = &basin->window.block;
    Frame frame;
    for (int axis = 0; axis < 3; axis++) {
        frame.per_length[axis] = (real)(1 / basin->spacing[axis]);
        frame.spacing[axis] = (real)basin->spacing[axis];
        frame.corner[axis] = basin->box.low[axis] + block->box.low[axis];
        frame.stride[axis] = block->stride[axis];
    }
    return frame;
}

KERNEL WideMask integers(int64_t value) {
    return (WideMask)((WideBits){0} + (__typeof__(((WideBits){0})[0]))value);
}

// Of a number to which ROUNDER has been added.
KERNEL WideMask whole_part(Wide rounded) {
    return (WideMask)rounded - (WideMask)wide_fill(ROUNDER);
}

KERNEL Spline spline_at(const Frame *frame, int axis, Wide cells) {
    const Wide rounded = cells + ROUNDER, offset = cells - (rounded - ROUNDER);
    const Wide below = 0.5F - offset, above = 0.5F + offset;
    return (Spline){offset,
                    {0.5F * below * below, 0.75F - offset * offset, 0.5F * above * above},
                    (whole_part(rounded) - integers(frame->corner[axis] + 1)) * integers(frame->stride[axis])};
}

// Lanes past the last row stand in for the first lane, so that they can be read like any other.
KERNEL Wide load_rows(const Column *column, int component, int64_t row, WideMask is_row) {
    const Wide values = *lanes_at(column, component, row);
    return wide_select(is_row, values, wide_fill(values[0]));
}

KERNEL void find_kernels(const Liquid *liquid, const Frame *frame, int64_t row, Kernels *kernels, int dim) {
    const WideMask is_row = wide_first(liquid->continuum.population.store.rows.count - row);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const Wide cells = load_rows(liquid->continuum.position, axis, row, is_row) * frame->per_length[axis];
        kernels->splines[axis][0] = spline_at(frame, axis, cells - 0.5F);
        kernels->splines[axis][1] = spline_at(frame, axis, cells);
    }
}

KERNEL int planes_in(int dim) {
    return dim == 3 ? 3 : 1;
}

KERNEL const Spline *spline_of(const Kernels *kernels, int location, int axis) {
    return &kernels->splines[axis][location == axis];
}

KERNEL WideMask first_index(const Kernels *kernels, int location, int dim) {
    const WideMask in_plane = spline_of(kernels, location, 0)->first + spline_of(kernels, location, 1)->first;
    return dim == 3 ? in_plane + spline_of(kernels, location, 2)->first : in_plane;
}

KERNEL ptrdiff_t first_to_middle(const Frame *frame, int dim) {
    return 1 + frame->stride[1] + (dim == 3 ? frame->stride[2] : 0);
}
