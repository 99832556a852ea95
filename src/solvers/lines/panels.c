// Cuts a rank's lines into panels: in place along y and z, and as transposed copies along x.
#include "solvers/lines/panel.h"

// Whether any of `count` rows, `stride` apart, holds another value than the usual one.
static bool any_unusual(const float *rows, int64_t length, int64_t count, ptrdiff_t stride, float usual) {
    int found = 0;
    for (; count > 0 && !found; count--, rows += stride)
#pragma omp simd reduction(| : found)
        for (int64_t i = 0; i < length; i++)
            found |= rows[i] != usual;
    return found;
}

// Of the lines that start at `row` plus [from, to), where `from` is at or just after the start of a register.
static Panel panel_in_place(const Solve *solve, ptrdiff_t row, int64_t from, int64_t to) {
    const LineSystem *system = solve->system;
    const int64_t start = from / LANES * LANES, count = solve->end - solve->first;
    Panel panel = {solve->values + row + start, .stride = solve->lines->block->stride[system->axis],
                   .width = wide_round_up(to - start) / LANES};
    for (int64_t bundle = 0, i = start; bundle < panel.width; bundle++, i += LANES)
        panel.unknown[bundle] = wide_first(to - i) & ~wide_first(from - i);
    const ptrdiff_t corner = row + from + solve->first * panel.stride;
    if (system->apertures && any_unusual(system->apertures + corner, to - from, count + 1, panel.stride, 1))
        panel.apertures = system->apertures + row + start;
    if (system->sinks && any_unusual(system->sinks + corner, to - from, count, panel.stride, 0))
        panel.sinks = system->sinks + row + start;
    if (system->current.speeds) {
        panel.speeds = system->current.speeds + row + start;
        panel.back = system->current.back;
    }
    return panel;
}

// Along y and z, neighbouring lines already lie side by side.
static void sweep_in_place(const Solve *solve, Task task) {
    const Block *block = solve->lines->block;
    const LineSystem *system = solve->system;
    const int64_t skipped = solve->box.low[0] - block->box.low[0], bundles = wide_round_up(block->size[0]) / LANES;
    const int64_t panels = (bundles + WIDEST_PANEL - 1) / WIDEST_PANEL;
    int64_t number = 0;
    const Box starts = box_layer(solve->box, system->axis, block->box.low[system->axis]);
    for (Row row = row_first(block, starts); row.valid; row_next(&row))
        for (int64_t part = 0; part < panels; part++) {
            const int64_t from = part ? bundles * part / panels * LANES : skipped;
            const int64_t to = part + 1 < panels ? bundles * (part + 1) / panels * LANES : block->size[0];
            const Panel panel = panel_in_place(solve, row.index - skipped, from, to);
            panel_work(*solve, panel, number, task);
            number += panel.width;
        }
}

// Where the rows that make up a transposed panel start. The last is repeated to fill its bundle.
typedef struct {
    int64_t width;
    ptrdiff_t starts[TRANSPOSED_LINES];
} Band;

static Band next_band(Row *row) {
    Band band = {0};
    const ptrdiff_t skipped = row->box.low[0] - row->block->box.low[0];
    int64_t count = 0;
    for (; row->valid && count < TRANSPOSED_LINES; row_next(row))
        band.starts[count++] = row->index - skipped;
    // Not from each entry to the next, a loop which Clang 23 vectorises wrongly.
    for (const ptrdiff_t last = band.starts[count - 1]; count % LANES; count++)
        band.starts[count] = last;
    band.width = count / LANES;
    return band;
}

static bool band_is_unusual(const Band *band, const float *array, int64_t first, int64_t end, float usual) {
    for (int64_t line = 0; array && line < band->width * LANES; line++)
        if (any_unusual(array + band->starts[line] + first, end - first, 1, 0, usual))
            return true;
    return false;
}

typedef enum { REALS, FLOATS, SPEEDS } Entries;

// Those of speeds are means, so a panel of them has no `back`.
KERNEL Wide load_entries(const void *array, Entries entries, ptrdiff_t at) {
    const LineCurrent *current = array;
    return entries == FLOATS ? wide_load_floats((const float *)array + at)
           : entries == REALS
               ? wide_load((const real *)array + at)
               : (wide_load(current->speeds + at) + wide_load_unaligned(current->speeds + at - current->back)) / 2;
}

// Copies the first `length` entries of a band's rows to a panel. For SPEEDS the array is a LineCurrent.
KERNEL void *transpose_in(const Band *band, const void *array, int64_t length, Scratch *buffer, Entries entries) {
    void *panel = scratch_reserve(buffer, wide_round_up(length) * TRANSPOSED_PANEL, sizeof(Wide));
    for (int64_t bundle = 0; bundle < band->width; bundle++)
        for (int64_t i = 0; i < length; i += LANES) {
            const ptrdiff_t *starts = band->starts + bundle * LANES;
            Wide square[LANES];
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                square[lane] = load_entries(array, entries, starts[lane] + i);
            wide_transpose(square);
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++) {
                const int64_t slot = (i + lane) * TRANSPOSED_PANEL + bundle;
                if (entries == FLOATS)
                    wide_store_floats((float *)panel + slot * LANES, square[lane]);
                else
                    ((Wide *)panel)[slot] = square[lane];
            }
        }
    return panel;
}

static void transpose_out(const Band *band, const real *panel, int64_t length, real *array) {
    for (int64_t bundle = 0; bundle < band->width; bundle++)
        for (int64_t i = 0; i < length; i += LANES) {
            Wide square[LANES];
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                square[lane] = wide_load(panel + (i + lane) * TRANSPOSED_LINES + bundle * LANES);
            wide_transpose(square);
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                wide_store(array + band->starts[bundle * LANES + lane] + i, square[lane]);
        }
}

static void sweep_transposed(const Solve *solve, Task task) {
    Lines *lines = solve->lines;
    const LineSystem *system = solve->system;
    int64_t number = 0;
    for (Row row = row_first(lines->block, solve->box); row.valid; number += TRANSPOSED_PANEL) {
        const Band band = next_band(&row);
        Panel panel = {transpose_in(&band, solve->values, solve->end, &lines->values, REALS),
                       .stride = TRANSPOSED_LINES, .width = band.width};
        if (band_is_unusual(&band, system->apertures, solve->first, solve->end + 1, 1))
            panel.apertures = transpose_in(&band, system->apertures, solve->end + 1, &lines->apertures, FLOATS);
        if (band_is_unusual(&band, system->sinks, solve->first, solve->end, 0))
            panel.sinks = transpose_in(&band, system->sinks, solve->end, &lines->sinks, FLOATS);
        if (system->current.speeds)
            panel.speeds = transpose_in(&band, &system->current, solve->end + 1, &lines->speeds, SPEEDS);
        for (int64_t bundle = 0; bundle < band.width; bundle++)
            panel.unknown[bundle] = wide_first(LANES);
        panel_work(*solve, panel, number, task);
        if (task != CONDENSE)
            transpose_out(&band, panel.values, solve->end, solve->values);
    }
}

void panels_sweep(const Solve *solve, Task task) {
    if (box_volume(solve->box) > 0)
        (solve->system->axis == 0 ? sweep_transposed : sweep_in_place)(solve, task);
}
