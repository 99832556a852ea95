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
#include "particles/carried/carrier.h"

#include "core/gather.h"
#include "domain/exchange.h"
#include "particles/carried/rim.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

// In cells. No explicit step of the fluid carries anything further than the first.
enum { REACH = 3, HALO = REACH + 2 };
enum { BINS_PER_CELL = 32, BURST = 128, PER_LINE = CACHE_LINE / sizeof(real) };
// So many cells can be blended in time for the price of a second interpolation at one point.
enum { CELLS_BLENDED_PER_POINT = 3 };
// Particles are sorted into tiles of two to the power of this many cells a side.
enum { TILE_SHIFT = 3 };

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

// From the domain's origin, and through periodic ends too.
static double face_place(const Lattice *lattice, int axis, int64_t index) {
    Lattice from_zero = *lattice;
    from_zero.origin[axis] = 0;
    const int64_t cells = lattice->cells[axis], within = (index % cells + cells) % cells;
    const int64_t periods = (index - within) / cells;
    return lattice_face(&from_zero, axis, within) + (double)periods * lattice->length[axis];
}

static void tabulate_stretching(Span *span, const Lattice *lattice, int axis) {
    const int64_t bins = BINS_PER_CELL * span->cells;
    span->faces = ALLOCATE(real, span->cells + 1);
    span->later_shares = ALLOCATE(real, span->cells + 1);
    span->bins = ALLOCATE(int32_t, bins + 1);
    span->inverse_spacing = (real)bins / (span->high - span->low);
    for (int64_t i = 0; i <= span->cells; i++) {
        const double width = lattice_width(lattice, axis, span->first + i);
        span->faces[i] = (real)face_place(lattice, axis, span->first + i);
        span->later_shares[i] = (real)(width / (width + lattice_width(lattice, axis, span->first + i - 1)));
    }
    int32_t cell = 0;
    for (int64_t bin = 0; bin <= bins; bin++) {
        while (cell + 1 < span->cells && (span->faces[cell + 1] - span->low) * span->inverse_spacing < (real)bin)
            cell++;
        span->bins[bin] = cell;
    }
}

static Span span_create(const Block *block, Box own, int axis) {
    const Lattice *lattice = &block->layout.lattice;
    const int64_t own_low = own.low[axis], own_high = own.high[axis];
    const bool stops_low = !lattice->periodic[axis] && own_low <= REACH;
    const bool stops_high = !lattice->periodic[axis] && own_high + REACH >= lattice->cells[axis];
    const int64_t first = stops_low ? 0 : own_low - REACH, last = stops_high ? lattice->cells[axis] : own_high + REACH;
    const double low = face_place(lattice, axis, first), high = face_place(lattice, axis, last);
    Span span = {first, last - first, (real)low, (real)high, (real)(1 / lattice->spacing[axis])};
    span.reach = REACH * lattice_narrowest(lattice, axis);
    span.skipped = HALO + first - block->box.low[axis];
    span.inverse_widths = ALLOCATE(real, block->size[axis] + 2 * (int64_t)HALO);
    for (int64_t i = -HALO; i < block->size[axis] + HALO; i++)
        span.inverse_widths[i + HALO] = (real)(1 / lattice_width(lattice, axis, block->box.low[axis] + i));
    if (lattice_is_stretched(lattice, axis))
        tabulate_stretching(&span, lattice, axis);
    return span;
}

// A ghost cell at each end, and one more at the far end for the ghost of the last face.
static Layout pad(const Layout *layout, int64_t *cuts[3]) {
    Layout padded = *layout;
    for (int axis = 0; axis < layout->lattice.dim; axis++) {
        if (layout->lattice.periodic[axis])
            continue;
        padded.cuts[axis] = cuts[axis] = ALLOCATE(int64_t, layout->parts[axis] + 1);
        for (int64_t part = 1; part < layout->parts[axis]; part++)
            cuts[axis][part] = layout_cut(layout, axis, part) + 1;
        cuts[axis][layout->parts[axis]] = padded.lattice.cells[axis] += 3;
    }
    return padded;
}

// Both blocks index the same arrays, with the padded one's strides.
static void lay_out(Carrier *carrier) {
    const Block *fluid = carrier->medium.block;
    const Layout padded = pad(&fluid->layout, carrier->padded_cuts);
    carrier->block = carrier->padded = block_create(&padded, carrier->team->rank, HALO);
    carrier->block.layout = fluid->layout;
    for (int axis = 0; axis < fluid->dim; axis++)
        carrier->block.box = box_shifted(carrier->block.box, axis, carrier->padded_cuts[axis] ? -1 : 0);
    (void)team_count(carrier->block.length); // offsets are 32-bit
}

// The arrays are read at the same index, and would crowd into the same cache sets if they were whole pages apart.
static void allocate_states(Carrier *carrier) {
    const Block *block = &carrier->block;
    const ptrdiff_t page = 4096 / sizeof(real), skew = (ptrdiff_t)11 * PER_LINE;
    const ptrdiff_t apart = (block->length + page - 1) / page * page + skew;
    carrier->storage = memory_set_aside((size_t)(apart * 3 * block->dim), sizeof(real));
    memset(carrier->storage, 0, (size_t)(apart * 2 * block->dim) * sizeof(real));
    for (int axis = 0; axis < block->dim; axis++) {
        carrier->start[axis] = carrier->storage + apart * 2 * axis + block->lead;
        carrier->end[axis] = carrier->start[axis] + apart;
        carrier->middle[axis] = carrier->storage + apart * (2 * block->dim + axis) + block->lead;
    }
}

Carrier *carrier_create(Team *team, const Scene *scene, Medium medium) {
    Carrier *carrier = ALLOCATE(Carrier, 1);
    *carrier = (Carrier){team, &scene->domain, medium};
    lay_out(carrier);
    const Block *block = &carrier->block;
    int64_t corner[3] = {0};
    for (int axis = 0; axis < block->dim; axis++) {
        carrier->spans[axis] = span_create(block, medium.block->box, axis);
        corner[axis] = carrier->spans[axis].first;
    }
    allocate_states(carrier);
    carrier->corner = block_index(block, corner);
    carrier->halo = exchange_create(team, &carrier->padded, &carrier->padded, reach_all_round(block->dim, HALO, true));
    return carrier;
}

void carrier_destroy(Carrier *carrier) {
    if (!carrier)
        return;
    exchange_destroy(carrier->halo);
    for (int axis = 0; axis < 3; axis++) {
        free(carrier->padded_cuts[axis]);
        free(carrier->spans[axis].inverse_widths);
        free(carrier->spans[axis].faces);
        free(carrier->spans[axis].later_shares);
        free(carrier->spans[axis].bins);
    }
    free(carrier->storage);
    free(carrier);
}

double carrier_bytes(const Layout *layout) {
    return 3 * layout->lattice.dim * block_largest_bytes(layout, HALO + 1, sizeof(real));
}

void carrier_follow(Carrier *carrier, Step step) {
    const Block *block = &carrier->block, *fluid = carrier->medium.block;
    const Box own = box_intersection(block->box, box_grown(fluid->box, fluid->dim, 1));
    Cargo cargo = {block->dim, sizeof(real)};
    const real *inverse_widths[3] = {0};
    for (int axis = 0; axis < block->dim; axis++) {
        real *values = carrier->start[axis];
        carrier->start[axis] = carrier->end[axis];
        cargo.from[axis] = cargo.to[axis] = carrier->end[axis] = values;
        for (Row row = row_first(block, own); row.valid; row_next(&row))
            memcpy(values + row.index, carrier->medium.velocity[axis] + block_index(fluid, row.cell),
                   (size_t)row.length * sizeof(real));
        inverse_widths[axis] = carrier->spans[axis].inverse_widths + HALO;
    }
    exchange_run(carrier->halo, EXCHANGE_COPY, &cargo);
    rim_fit(block, carrier->domain, inverse_widths, carrier->end);
    carrier->step = step;
    carrier->has_middle = false;
}

void carrier_expect_middle(Carrier *carrier, int64_t count) {
    const Block *block = &carrier->block;
    if (carrier->has_middle || count * CELLS_BLENDED_PER_POINT < block->length)
        return;
    for (int axis = 0; axis < block->dim; axis++) {
        const real *start = carrier->start[axis], *end = carrier->end[axis];
        real *middle = carrier->middle[axis];
#pragma omp simd
        for (ptrdiff_t i = -block->lead; i < block->length - block->lead; i++)
            middle[i] = (start[i] + end[i]) / 2;
    }
    carrier->has_middle = true;
}

const Medium *carrier_medium(const Carrier *carrier) {
    return &carrier->medium;
}

double carrier_reach(const Carrier *carrier, int axis) {
    return carrier->spans[axis].reach;
}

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
