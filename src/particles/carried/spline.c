// The velocity between the faces of the staggered grid, as a spline: quadratic along each component's own axis, linear
// across it, and linear in time. The derivative of the quadratic is the linear spline through the differences, so the
// divergence is the linear spline through that of the cells, which is zero. The velocity is continuous and keeps
// volumes, and an even cloud stays even.
//
// Along each axis a point lies by a face, at s in [-1, 1] between the centres of the cells on either side. With b the
// later cell's share of their two widths, and r = 1 - |s|, the weights are
//
//     the later cell:   b r + max(s, 0)
//     the face before:  b r^2 / 4 + max(-s, 0) / 2,        the face after:  (1 - b) r^2 / 4 + max(s, 0) / 2.
//
// For b = 1/2 these are the B-splines. On a stretched axis b makes each cell's weight integrate to its width, which
// keeps the divergence zero. Faces that an obstacle cuts hold their mean velocity, solid part included, so they need
// nothing more. The faces of the domain are in rim.c.
#include "particles/carried/carrier_state.h"

#include "core/gather.h"

#include <string.h>

// Points are located so many at a time.
enum { BURST = 128 };
// Particles are sorted into tiles of two to the power of this many cells a side.
enum { TILE_SHIFT = 3 };

// Where some points lie. Finding all of them first lets the processor run far ahead with the loads that follow.
typedef struct {
    _Alignas(CACHE_LINE) real half_s[3][BURST];
    real later_shares[3][BURST];
    int32_t faces[3][BURST];
    ptrdiff_t offsets[BURST]; // of the nearest corner of a cell
} Places;

// Turns places within a stretched span into cells from its start.
static void count_cells(const Span *span, int count, real *restrict places) {
    const real *faces = span->faces, *inverse_widths = span->inverse_widths + span->skipped;
    int32_t bins[BURST];
#pragma omp simd
    for (int i = 0; i < count; i++)
        bins[i] = (int32_t)((places[i] - span->low) * span->inverse_spacing);
    for (int i = 0; i < count; i++) {
        int32_t cell = span->bins[bins[i]];
        while (places[i] > faces[cell + 1])
            cell++;
        places[i] = (real)cell + (places[i] - faces[cell]) * inverse_widths[cell];
    }
}

KERNEL void locate_along(const Span *span, const real *position, int count, int axis, Places *restrict places) {
    const real low = span->low, high = span->high, inverse_spacing = span->inverse_spacing;
    const bool is_stretched = span->faces != NULL;
    real *at = places->half_s[axis];
    for (int i = 0; i < count; i += LANES) { // what is not a number goes to the low end
        const Wide within = wide_min(wide_max(wide_fill(low), wide_load_unaligned(position + i)), wide_fill(high));
        wide_store(at + i, is_stretched ? within : (within - low) * inverse_spacing);
    }
    if (is_stretched)
        count_cells(span, count, at);
#pragma omp simd
    for (int i = 0; i < count; i++) {
        places->faces[axis][i] = (int32_t)(at[i] + 0.5F);
        at[i] -= (real)places->faces[axis][i];
        places->later_shares[axis][i] = 0.5F;
    }
    for (int i = 0; i < count && is_stretched; i++)
        places->later_shares[axis][i] = span->later_shares[places->faces[axis][i]];
}

// Returns how many it has taken, in whole registers.
KERNEL int locate(const Carrier *carrier, real *const position[3], int64_t first, int64_t end, Places *places,
                  int dim) {
    const int count = end - first < BURST ? (int)wide_round_up(end - first) : BURST;
    for (int axis = 0; axis < dim; axis++)
        locate_along(&carrier->spans[axis], position[axis] + first, count, axis, places);
    const int32_t row = (int32_t)carrier->block.stride[1], plane = (int32_t)carrier->block.stride[2];
#pragma omp simd
    for (int i = 0; i < count; i++)
        places->offsets[i] =
            places->faces[0][i] + row * places->faces[1][i] + (dim == 3 ? plane * places->faces[2][i] : 0);
    return count;
}

// Those of the cells on either side of a face, and of it and its neighbours.
typedef struct {
    Wide cells[2], faces[3];
} Weights;

KERNEL Weights weigh(Wide half_s, Wide share) {
    const Wide distance = wide_abs(half_s), past = (distance + half_s) / 2, half_r = 0.5F - distance;
    const Wide later = 2 * (share * half_r + past);
    const Wide before = share * half_r * half_r + (past - half_s), after = (1 - share) * half_r * half_r + past;
    return (Weights){{1 - later, later}, {before, 1 - before - after, after}};
}

KERNEL Wide weight_of(const Weights weights[3], int component, int axis, int index) {
    return axis == component ? weights[axis].faces[index] : weights[axis].cells[index];
}

KERNEL Wide interpolate_row(const real *row, const ptrdiff_t offsets[LANES], const Weights weights[3], int component) {
    const real *starts[LANES];
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = row - 1 + offsets[lane];
    Wide values[4];
    if (component == 0)
        gather_fours(starts, values);
    else
        wide_gather_neighbours(row - 1, offsets, &values[0], &values[1]);
    const Wide sum = weight_of(weights, component, 0, 0) * values[0] + weight_of(weights, component, 0, 1) * values[1];
    return component == 0 ? sum + weights[0].faces[2] * values[2] : sum;
}

KERNEL Wide interpolate(const real *values, const ptrdiff_t stride[3], const ptrdiff_t offsets[LANES],
                        const Weights weights[3], int component, int dim) {
    const int rows = component == 1 ? 3 : 2, planes = dim == 2 ? 1 : component == 2 ? 3 : 2;
    Wide sum = {0};
#pragma GCC unroll 3
    for (int k = 0; k < planes; k++) {
        const real *layer = dim == 2 ? values : values + (k - 1) * stride[2];
        Wide plane = {0};
#pragma GCC unroll 3
        for (int j = 0; j < rows; j++)
            plane += weight_of(weights, component, 1, j) *
                     interpolate_row(layer + (j - 1) * stride[1], offsets, weights, component);
        sum += dim == 2 ? plane : weight_of(weights, component, 2, k) * plane;
    }
    return sum;
}

// The states that make up the velocity at one time.
typedef struct {
    int count;
    real *const *states[2];
    real weights[2];
} Blend;

static Blend blend_at(const Carrier *carrier, double time) {
    if (time >= carrier->step.end || carrier->step.dt == 0)
        return (Blend){1, {carrier->end}, {1}};
    if (time <= carrier->step.start)
        return (Blend){1, {carrier->start}, {1}};
    if (carrier->has_middle && time == carrier->step.start + carrier->step.dt / 2)
        return (Blend){1, {carrier->middle}, {1}};
    const real share = (real)((time - carrier->step.start) / carrier->step.dt);
    return (Blend){2, {carrier->start, carrier->end}, {1 - share, share}};
}

// Points in order meet new values at the far corners of their stencils. Asking for many at once hides the wait.
KERNEL void fetch_ahead(const Carrier *carrier, const Places *places, int count, int dim) {
    const ptrdiff_t *stride = carrier->block.stride;
    const ptrdiff_t far = carrier->corner + PER_LINE + stride[1] + (dim == 3 ? stride[2] : 0);
    for (int axis = 0; axis < dim; axis++) {
        const real *start = carrier->start[axis] + far, *end = carrier->end[axis] + far;
        for (int i = 0; i < count; i++) {
            __builtin_prefetch(start + places->offsets[i], 0, 2);
            __builtin_prefetch(end + places->offsets[i], 0, 2);
            if (carrier->has_middle)
                __builtin_prefetch(carrier->middle[axis] + far + places->offsets[i], 0, 2);
        }
    }
}

KERNEL void sample(const Carrier *carrier, Blend blend, int64_t count, real *const position[3], real *const velocity[3],
                   int dim) {
    Places places;
    for (int64_t first = 0; first < count; first += BURST) {
        const int located = locate(carrier, position, first, count, &places, dim);
        if (blend.count == 1 && blend.states[0] == carrier->start)
            fetch_ahead(carrier, &places, located, dim);
        for (int i = 0; i < located; i += LANES) {
            Weights weights[3];
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                weights[axis] = weigh(wide_load(places.half_s[axis] + i), wide_load(places.later_shares[axis] + i));
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++) {
                Wide sum = {0};
                for (int state = 0; state < blend.count; state++)
                    sum += blend.weights[state] * interpolate(blend.states[state][axis] + carrier->corner,
                                                              carrier->block.stride, places.offsets + i, weights, axis,
                                                              dim);
                wide_store_unaligned(velocity[axis] + first + i, sum);
            }
        }
    }
}

void carrier_velocity(const Carrier *carrier, double time, int64_t count, real *const position[3],
                      real *const velocity[3]) {
    if (carrier->block.dim == 3)
        sample(carrier, blend_at(carrier, time), count, position, velocity, 3);
    else
        sample(carrier, blend_at(carrier, time), count, position, velocity, 2);
}

// A flow tilts a row of particles across many rows of cells, but leaves a tile of them compact for longer.
int64_t carrier_order(const Carrier *carrier, int64_t count, real *const position[3], int32_t keys[]) {
    const int dim = carrier->block.dim == 3 ? 3 : 2;
    int32_t strides[4] = {1};
    for (int axis = 0; axis < dim; axis++)
        strides[axis + 1] = strides[axis] * (int32_t)((carrier->spans[axis].cells >> TILE_SHIFT) + 1);
    Places places = {0};
    for (int64_t first = 0; first < count; first += BURST) {
        const int located = locate(carrier, position, first, count, &places, dim);
        memset(keys + first, 0, (size_t)located * sizeof *keys);
        for (int axis = 0; axis < dim; axis++)
            for (int i = 0; i < located; i++)
                keys[first + i] += (places.faces[axis][i] >> TILE_SHIFT) * strides[axis];
    }
    return strides[dim];
}
