// Keeps the fluid's velocity at both ends of its last step, round the rank's cells as far as particles may stray.
#include "particles/carried/carrier_state.h"

#include "particles/carried/rim.h"

#include <stdlib.h>
#include <string.h>

// In cells. No explicit step of the fluid carries anything further than the first.
enum { REACH = 3, HALO = REACH + 2 };
enum { BINS_PER_CELL = 32 };
// So many cells can be blended in time for the price of a second interpolation at one point.
enum { CELLS_BLENDED_PER_POINT = 3 };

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
