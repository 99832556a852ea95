// Each line is a chain of rows   -l[k] x[k-1] + (1 + l[k] + u[k]) x[k] - u[k] x[k+1] = r[k].   Given the values just
// outside a piece of it, Thomas's algorithm solves the piece. It is written so that no pivot comes from a subtraction:
//
//     p[k] = 1 + l[k] e[k-1] + u[k],    y[k] = (r[k] + l[k] y[k-1]) / p[k],
//     e[k] = (1 + l[k] e[k-1]) / p[k],  x[k] = y[k] + u[k] x[k+1] / p[k].
//
// Where a line is cut or periodic those outside values are unknown. A first pass, which only reads, then condenses each
// piece into a Segment: its two end values as functions of the two outside. Segments join into longer ones, and the
// whole line's closes on itself. The ranks along a line share out that work, and send eight values a line in all.
//
// A register holds a bundle of lines, and a panel is a few bundles that are swept together while they are in cache.
// Most panels lie in open water, where all lines share one factorisation and nothing is divided.
#include "solvers/lines.h"

#include "core/memory.h"
#include "core/simd.h"
#include "solvers/rank_line.h"

#include <stdlib.h>

// In bundles. Along x a panel is a transposed copy, just wide enough to hide the latency of the recurrence.
enum { WIDEST_PANEL = 16, TRANSPOSED_PANEL = 4, TRANSPOSED_LINES = TRANSPOSED_PANEL * LANES };

// The values just outside a piece. Beyond a wall they are zero, since the end's condition is part of the last row.
typedef struct {
    Wide before, after;
} Outside;

// constant + before * outside.before + after * outside.after
typedef struct {
    Wide constant, before, after;
} Affine;

typedef struct {
    Affine first, last;
} Segment;

// 1, l and u of one row, over its pivot.
typedef struct {
    Wide inverse, lower, upper;
} Factors;

typedef struct {
    real inverse, lower, upper;
} CommonFactors;

typedef struct {
    void *memory;
    size_t bytes;
} Buffer;

struct Lines {
    const Block *block;
    RankLine columns[3]; // for the axes that are cut
    Buffer common, uppers, values, apertures, sinks, segments[2], outsides[2], prefixes;
};

// One solve on this rank.
typedef struct {
    Lines *lines;
    const LineSystem *system;
    real *values;
    Box box;            // the unknowns
    int64_t first, end; // along the lines, within the rank's box
    bool is_ring;
    real mirror[2];              // the LineEnd where this rank has one, and otherwise 0
    const CommonFactors *common; // by row, for open water
    Wide *uppers;                // by row and bundle, for the other panels
    Segment *segments;           // by bundle, as is the next, if the lines are cut
    Outside *outsides;
} Solve;

typedef struct {
    real *values;
    const float *apertures, *sinks; // NULL where they make no difference
    ptrdiff_t stride;               // along the lines
    int64_t width;
    WideMask unknown[WIDEST_PANEL];
} Panel;

typedef enum { CONDENSE, FINISH, SOLVE_WHOLE } Task;

// The contents are lost when it grows.
static void *reserve(Buffer *buffer, int64_t count, size_t size) {
    if (!buffer->memory || buffer->bytes < (size_t)count * size) {
        free(buffer->memory);
        *buffer = (Buffer){memory_allocate((size_t)count, size), (size_t)count * size};
    }
    return buffer->memory;
}

Lines *lines_create(Team *team, const Block *block) {
    Lines *lines = ALLOCATE(Lines, 1);
    lines->block = block;
    const Layout *layout = &block->layout;
    for (int axis = 0, step = 1; axis < 3; step *= (int)layout->parts[axis++]) {
        const int first_rank = team->rank - team->rank / step % (int)layout->parts[axis] * step;
        if (layout->parts[axis] > 1)
            lines->columns[axis] = rank_line_create(team, team->rank < layout_ranks(layout) ? first_rank : -1);
    }
    return lines;
}

void lines_destroy(Lines *lines) {
    if (!lines)
        return;
    for (int axis = 0; axis < 3; axis++)
        rank_line_destroy(&lines->columns[axis]);
    const Buffer buffers[] = {lines->common,      lines->uppers,      lines->values,      lines->apertures,
                              lines->sinks,       lines->segments[0], lines->segments[1], lines->outsides[0],
                              lines->outsides[1], lines->prefixes};
    for (int i = 0; i < LENGTH(buffers); i++)
        free(buffers[i].memory);
    free(lines);
}

// Takes row k into the elimination, which carries e along.
KERNEL Factors factor(const Solve *solve, int64_t k, Wide lower, Wide upper, Wide *e) {
    const Wide kept = 1 + lower * *e;
    const Wide inverse = 1 / (kept + upper * (k + 1 < solve->end ? 1 : 1 - solve->mirror[1]));
    *e = kept * inverse;
    return (Factors){inverse, lower * inverse, upper * inverse};
}

static const CommonFactors *factor_once(const Solve *solve) {
    const LineSystem *system = solve->system;
    CommonFactors *common = reserve(&solve->lines->common, solve->end, sizeof(CommonFactors));
    const real weight = (real)system->weight;
    Wide e = wide_fill(1 - solve->mirror[0]);
    for (int64_t k = solve->first; k < solve->end; k++) {
        const Factors row =
            factor(solve, k, wide_fill(weight * system->below[k]), wide_fill(weight * system->above[k]), &e);
        common[k] = (CommonFactors){row.inverse[0], row.lower[0], row.upper[0]};
    }
    return common;
}

// What the bundles have in common at one place along the lines.
typedef struct {
    int64_t k;
    real below, above, sink_weight;
    CommonFactors common;
} Place;

KERNEL Place place_at(const Solve *solve, int64_t k, bool varies) {
    if (!varies)
        return (Place){k, .common = solve->common[k]};
    const LineSystem *system = solve->system;
    const real weight = (real)system->weight, sink_weight = (real)system->sink_weight;
    // An infinite sink holds its cell whatever its weight.
    return (Place){k, weight * system->below[k], weight * system->above[k], sink_weight > 0 ? sink_weight : FLT_MIN};
}

KERNEL Factors factors_at(const Solve *solve, const Panel *panel, const Place *place, ptrdiff_t at, Wide *e,
                          bool varies) {
    if (!varies)
        return (Factors){wide_fill(place->common.inverse), wide_fill(place->common.lower),
                         wide_fill(place->common.upper)};
    Wide lower = wide_fill(place->below), upper = wide_fill(place->above);
    if (panel->apertures) {
        lower *= wide_load_floats(panel->apertures + at);
        upper *= wide_load_floats(panel->apertures + at + panel->stride);
    }
    if (panel->sinks) {
        const Wide mobility = 1 / (1 + place->sink_weight * wide_load_floats(panel->sinks + at));
        lower *= mobility;
        upper *= mobility;
    }
    return factor(solve, place->k, lower, upper, e);
}

// A piece without cells: what lies outside one end is next to the other.
static Segment empty_segment(void) {
    return (Segment){.first.after = wide_fill(1), .last.before = wide_fill(1)};
}

// One end's hold on the other decays geometrically. It is dropped long after it stops mattering, but before it turns
// subnormal.
KERNEL Wide unless_faint(Wide share) {
    return wide_keep(share, share > REAL_EPSILON * REAL_EPSILON);
}

// If the lines do not vary, only their constants differ, and the rest is worked out for the first bundle alone.
KERNEL void condense(const Solve *solve, const Panel *panel, Segment *restrict segments, bool varies) {
    Wide e[WIDEST_PANEL];
    for (int64_t bundle = 0; bundle < panel->width; bundle++) {
        segments[bundle] = empty_segment();
        e[bundle] = wide_fill(1 - solve->mirror[0]);
    }
    for (int64_t k = solve->first; k < solve->end; k++) {
        const Place place = place_at(solve, k, varies);
        for (int64_t bundle = panel->width - 1; bundle >= 0; bundle--) {
            const ptrdiff_t at = k * panel->stride + bundle * LANES;
            const Factors row = factors_at(solve, panel, &place, at, &e[bundle], varies);
            Affine *first = &segments[bundle].first, *last = &segments[bundle].last;
            const Wide reach = segments[varies ? bundle : 0].first.after;
            last->constant = row.inverse * wide_load(panel->values + at) + row.lower * last->constant;
            first->constant += reach * last->constant;
            if (varies || bundle == 0) {
                last->before = unless_faint(row.lower * last->before);
                last->after = row.upper;
                first->before += reach * last->before;
                first->after = unless_faint(reach * row.upper);
            }
        }
    }
    for (Segment *segment = segments + 1; segment < segments + panel->width && !varies; segment++)
        *segment = (Segment){{segment->first.constant, segments->first.before, segments->first.after},
                             {segment->last.constant, segments->last.before, segments->last.after}};
}

KERNEL void store_unknowns(real *address, Wide value, WideMask unknown) {
    wide_store(address, wide_select(unknown, value, wide_load(address)));
}

KERNEL void finish(const Solve *solve, const Panel *panel, const Outside *outsides, bool varies) {
    const int64_t width = panel->width;
    Wide e[WIDEST_PANEL], carried[WIDEST_PANEL], *restrict uppers = solve->uppers;
    for (int64_t bundle = 0; bundle < width; bundle++) {
        e[bundle] = wide_fill(1 - solve->mirror[0]);
        carried[bundle] = outsides[bundle].before;
    }
    for (int64_t k = solve->first; k < solve->end; k++) {
        const Place place = place_at(solve, k, varies);
        for (int64_t bundle = 0; bundle < width; bundle++) {
            const ptrdiff_t at = k * panel->stride + bundle * LANES;
            const Factors row = factors_at(solve, panel, &place, at, &e[bundle], varies);
            carried[bundle] = row.inverse * wide_load(panel->values + at) + row.lower * carried[bundle];
            store_unknowns(panel->values + at, carried[bundle], panel->unknown[bundle]);
            if (varies)
                uppers[k * width + bundle] = row.upper;
        }
    }
    for (int64_t bundle = 0; bundle < width; bundle++)
        carried[bundle] = outsides[bundle].after;
    for (int64_t k = solve->end - 1; k >= solve->first; k--) {
        const Wide common = wide_fill(varies ? 0 : solve->common[k].upper);
        for (int64_t bundle = 0; bundle < width; bundle++) {
            real *x = panel->values + k * panel->stride + bundle * LANES;
            carried[bundle] = wide_load(x) + (varies ? uppers[k * width + bundle] : common) * carried[bundle];
            store_unknowns(x, carried[bundle], panel->unknown[bundle]);
        }
    }
}

// The values on either side of the joint between two segments, as functions of those outside the pair.
typedef struct {
    Affine low, high;
} Joint;

static Joint joint_between(const Segment *low, const Segment *high) {
    const Affine a = low->last, b = high->first;
    const Wide gain = 1 / (1 - a.after * b.before);
    const Affine below = {gain * (a.constant + a.after * b.constant), gain * a.before, gain * a.after * b.after};
    return (Joint){below,
                   {b.constant + b.before * below.constant, b.before * below.before, b.after + b.before * below.after}};
}

static Segment join(const Segment *low, const Segment *high) {
    const Joint joint = joint_between(low, high);
    const Affine a = low->first, b = high->last;
    return (Segment){{a.constant + a.after * joint.high.constant, a.before + a.after * joint.high.before,
                      unless_faint(a.after * joint.high.after)},
                     {b.constant + b.before * joint.low.constant, unless_faint(b.before * joint.low.before),
                      b.after + b.before * joint.low.after}};
}

static Wide evaluate(Affine value, Outside outside) {
    return value.constant + value.before * outside.before + value.after * outside.after;
}

// Before a ring's first value comes its last, and after its last its first.
static Outside close_ring(const Segment *whole) {
    const Affine first = whole->first, last = whole->last;
    const Wide first_slack = 1 - first.after, last_slack = 1 - last.before;
    const Wide inverse = 1 / (first_slack * last_slack - first.before * last.after);
    return (Outside){inverse * (first_slack * last.constant + last.after * first.constant),
                     inverse * (last_slack * first.constant + first.before * last.constant)};
}

// `number` is that of the panel's first bundle.
KERNEL void work_on(const Solve *solve, const Panel *panel, int64_t number, Task task, bool varies) {
    Segment segments[WIDEST_PANEL];
    Outside outsides[WIDEST_PANEL];
    if (task == CONDENSE || (task == SOLVE_WHOLE && solve->is_ring))
        condense(solve, panel, task == CONDENSE ? solve->segments + number : segments, varies);
    for (int64_t bundle = 0; bundle < panel->width && task == SOLVE_WHOLE; bundle++)
        outsides[bundle] = solve->is_ring ? close_ring(&segments[bundle]) : (Outside){0};
    if (task != CONDENSE)
        finish(solve, panel, task == FINISH ? solve->outsides + number : outsides, varies);
}

// The copies tell the compiler that no store changes them.
static void work(Solve solve, Panel panel, int64_t number, Task task) {
    if (panel.apertures || panel.sinks)
        work_on(&solve, &panel, number, task, true);
    else
        work_on(&solve, &panel, number, task, false);
}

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
            work(*solve, panel, number, task);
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
    for (; count % LANES; count++)
        band.starts[count] = band.starts[count - 1];
    band.width = count / LANES;
    return band;
}

static bool band_is_unusual(const Band *band, const float *array, int64_t first, int64_t end, float usual) {
    for (int64_t line = 0; array && line < band->width * LANES; line++)
        if (any_unusual(array + band->starts[line] + first, end - first, 1, 0, usual))
            return true;
    return false;
}

// Copies the first `length` entries of a band's rows, which are reals or floats, to a panel.
KERNEL void *transpose_in(const Band *band, const void *array, int64_t length, Buffer *buffer, bool floats) {
    void *panel = reserve(buffer, wide_round_up(length) * TRANSPOSED_PANEL, sizeof(Wide));
    for (int64_t bundle = 0; bundle < band->width; bundle++)
        for (int64_t i = 0; i < length; i += LANES) {
            const ptrdiff_t *starts = band->starts + bundle * LANES;
            Wide square[LANES];
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++)
                square[lane] = floats ? wide_load_floats((const float *)array + starts[lane] + i)
                                      : wide_load((const real *)array + starts[lane] + i);
            wide_transpose(square);
#pragma GCC unroll 16
            for (int lane = 0; lane < LANES; lane++) {
                const int64_t slot = (i + lane) * TRANSPOSED_PANEL + bundle;
                if (floats)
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
        Panel panel = {transpose_in(&band, solve->values, solve->end, &lines->values, false),
                       .stride = TRANSPOSED_LINES, .width = band.width};
        if (band_is_unusual(&band, system->apertures, solve->first, solve->end + 1, 1))
            panel.apertures = transpose_in(&band, system->apertures, solve->end + 1, &lines->apertures, true);
        if (band_is_unusual(&band, system->sinks, solve->first, solve->end, 0))
            panel.sinks = transpose_in(&band, system->sinks, solve->end, &lines->sinks, true);
        for (int64_t bundle = 0; bundle < band.width; bundle++)
            panel.unknown[bundle] = wide_first(LANES);
        work(*solve, panel, number, task);
        if (task != CONDENSE)
            transpose_out(&band, panel.values, solve->end, solve->values);
    }
}

static void sweep(const Solve *solve, Task task) {
    if (box_volume(solve->box) > 0)
        (solve->system->axis == 0 ? sweep_transposed : sweep_in_place)(solve, task);
}

// The bundles whose reduced systems each rank of a column solves.
static int64_t share_of(const Layout *layout, Box box, int axis) {
    const int64_t bundles = axis == 0 ? wide_round_up(box_extent(box, 1) * box_extent(box, 2)) / LANES
                                      : wide_round_up(box_extent(box, 0)) / LANES * box_extent(box, 3 - axis);
    return (bundles + layout->parts[axis] - 1) / layout->parts[axis];
}

// For one bundle. Successive ranks' segments, and their outsides, are `share` apart.
static void solve_reduced(const Solve *solve, const Segment *segments, Outside *outsides, int ranks, int64_t share) {
    Segment *prefixes = reserve(&solve->lines->prefixes, ranks, sizeof(Segment));
    prefixes[0] = segments[0];
    for (int rank = 1; rank < ranks; rank++)
        prefixes[rank] = join(&prefixes[rank - 1], &segments[rank * share]);
    Outside outside = solve->is_ring ? close_ring(&prefixes[ranks - 1]) : (Outside){0};
    for (int rank = ranks - 1; rank > 0; rank--) {
        const Joint joint = joint_between(&prefixes[rank - 1], &segments[rank * share]);
        outsides[rank * share] = (Outside){evaluate(joint.low, outside), outside.after};
        outside.after = evaluate(joint.high, outside);
    }
    outsides[0] = outside;
}

static void solve_across_ranks(Solve *solve, const RankLine *column) {
    Lines *lines = solve->lines;
    const int64_t share = share_of(&lines->block->layout, lines->block->box, solve->system->axis);
    const int64_t bundles = share * column->ranks;
    Segment *segments = reserve(&lines->segments[1], bundles, sizeof(Segment));
    Outside *outsides = reserve(&lines->outsides[1], bundles, sizeof(Outside));
    solve->segments = reserve(&lines->segments[0], bundles, sizeof(Segment));
    solve->outsides = reserve(&lines->outsides[0], bundles, sizeof(Outside));
    for (int64_t bundle = 0; bundle < bundles && box_volume(solve->box) == 0; bundle++)
        solve->segments[bundle] = empty_segment();

    sweep(solve, CONDENSE);
    rank_line_swap(column, solve->segments, segments, share * (int64_t)(sizeof(Segment) / sizeof(real)));
    for (int64_t bundle = 0; bundle < share; bundle++)
        solve_reduced(solve, segments + bundle, outsides + bundle, column->ranks, share);
    rank_line_swap(column, outsides, solve->outsides, share * (int64_t)(sizeof(Outside) / sizeof(real)));
    sweep(solve, FINISH);
}

void lines_solve(Lines *lines, const LineSystem *system, real *values) {
    const Block *block = lines->block;
    const Lattice *lattice = &block->layout.lattice;
    const int axis = system->axis;
    const Box box = box_intersection(block->box, system->unknowns);
    Solve solve = {lines,
                   system,
                   values,
                   box,
                   box.low[axis] - block->box.low[axis],
                   block->size[axis],
                   lattice->periodic[axis] && box_extent(system->unknowns, axis) == lattice->cells[axis]};
    solve.mirror[0] = !solve.is_ring && box.low[axis] == system->unknowns.low[axis] ? (real)system->ends[0] : 0;
    solve.mirror[1] = !solve.is_ring && box.high[axis] == system->unknowns.high[axis] ? (real)system->ends[1] : 0;
    if (system->apertures || system->sinks)
        solve.uppers = reserve(&lines->uppers, solve.end * (axis ? WIDEST_PANEL : TRANSPOSED_PANEL), sizeof(Wide));
    solve.common = factor_once(&solve);
    if (lines->columns[axis].ranks)
        solve_across_ranks(&solve, &lines->columns[axis]);
    else
        sweep(&solve, SOLVE_WHOLE);
}

Traffic lines_traffic(const Layout *layout, int rank, int axis) {
    const int64_t share = share_of(layout, layout_box(layout, rank), axis);
    Traffic traffic = rank_line_traffic(layout->parts[axis], share * (int64_t)(sizeof(Segment) / sizeof(real)));
    traffic_add(&traffic, rank_line_traffic(layout->parts[axis], share * (int64_t)(sizeof(Outside) / sizeof(real))), 1);
    return traffic;
}
