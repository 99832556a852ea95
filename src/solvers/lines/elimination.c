// Each line is a chain of rows   -l[k] x[k-1] + (1 + l[k] + u[k]) x[k] - u[k] x[k+1] = r[k].   Given the values just
// outside a piece of it, Thomas's algorithm solves the piece. It is written so that no pivot comes from a subtraction:
//
//     p[k] = 1 + l[k] e[k-1] + u[k],    y[k] = (r[k] + l[k] y[k-1]) / p[k],
//     e[k] = (1 + l[k] e[k-1]) / p[k],  x[k] = y[k] + u[k] x[k+1] / p[k].
//
// A current that speeds up along the line adds that gain to the 1 in both p and e.
#include "solvers/lines/panel.h"

#include <math.h>

// One over the mobility of a cell whose sink is infinite.
static const real HELD = 1 / (REAL_EPSILON * REAL_EPSILON);

// 1, l and u of one row, over its pivot.
typedef struct {
    Wide inverse, lower, upper;
} Factors;

// A row, multiplied by `inertia`.
typedef struct {
    Wide inertia, lower, upper, gain;
} Equation;

// Takes row k into the elimination, which carries e along.
KERNEL Factors factor(const Solve *solve, int64_t k, Equation row, Wide *e) {
    const Wide kept = row.inertia + row.gain + row.lower * *e;
    const Wide inverse = 1 / (kept + row.upper * (k + 1 < solve->end ? 1 : 1 - solve->mirror[1]));
    *e = kept * inverse;
    return (Factors){row.inertia * inverse, row.lower * inverse, row.upper * inverse};
}

const CommonFactors *panel_factor_open_water(const Solve *solve) {
    const LineSystem *system = solve->system;
    CommonFactors *common = scratch_reserve(&solve->lines->common, solve->end, sizeof(CommonFactors));
    const real weight = (real)system->weight;
    Wide e = wide_fill(1 - solve->mirror[0]);
    for (int64_t k = solve->first; k < solve->end; k++) {
        const Factors row = factor(
            solve, k,
            (Equation){wide_fill(1), wide_fill(weight * system->below[k]), wide_fill(weight * system->above[k])}, &e);
        common[k] = (CommonFactors){row.inverse[0], row.lower[0], row.upper[0]};
    }
    return common;
}

// What the bundles have in common at one place along the lines.
typedef struct {
    int64_t k;
    real below, above, sink_weight;
    CommonFactors common;
    real reach;                    // turns twice a speed into half a Courant number
    real most_behind, least_ahead; // of those
} Place;

KERNEL Place place_at(const Solve *solve, int64_t k, bool varies) {
    if (!varies)
        return (Place){k, .common = solve->common[k]};
    const LineSystem *system = solve->system;
    const real weight = (real)system->weight, sink_weight = (real)system->sink_weight;
    // An infinite sink holds its cell whatever its weight.
    Place place = {k, weight * system->below[k], weight * system->above[k], sink_weight > 0 ? sink_weight : FLT_MIN};
    if (system->current.speeds) {
        place.reach = (real)system->current.time / 4 * system->current.inverse_lengths[k];
        place.most_behind = k == solve->first && solve->mirror[0] > 0 ? 0 : INFINITY;
        place.least_ahead = k + 1 == solve->end && solve->mirror[1] > 0 ? 0 : -INFINITY;
    }
    return place;
}

KERNEL Wide twice_speed(const Panel *panel, ptrdiff_t at) {
    return wide_load(panel->speeds + at) + wide_load_unaligned(panel->speeds + at - panel->back);
}

KERNEL void add_current(const Panel *panel, const Place *place, ptrdiff_t at, Equation *row) {
    const Wide behind = wide_min(place->reach * twice_speed(panel, at), wide_fill(place->most_behind));
    const Wide ahead = wide_max(place->reach * twice_speed(panel, at + panel->stride), wide_fill(place->least_ahead));
    row->lower = wide_max(row->lower, wide_abs(behind)) + behind;
    row->upper = wide_max(row->upper, wide_abs(ahead)) - ahead;
    row->gain = 2 * (ahead - behind);
}

KERNEL Factors factors_at(const Solve *solve, const Panel *panel, const Place *place, ptrdiff_t at, Wide *e,
                          bool varies) {
    if (!varies)
        return (Factors){wide_fill(place->common.inverse), wide_fill(place->common.lower),
                         wide_fill(place->common.upper)};
    Equation row = {wide_fill(1), wide_fill(place->below), wide_fill(place->above)};
    if (panel->apertures) {
        row.lower *= wide_load_floats(panel->apertures + at);
        row.upper *= wide_load_floats(panel->apertures + at + panel->stride);
    }
    if (panel->speeds)
        add_current(panel, place, at, &row);
    if (panel->sinks)
        row.inertia = wide_min(1 + place->sink_weight * wide_load_floats(panel->sinks + at), wide_fill(HELD));
    return factor(solve, place->k, row, e);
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
void panel_work(Solve solve, Panel panel, int64_t number, Task task) {
    if (panel.apertures || panel.sinks || panel.speeds)
        work_on(&solve, &panel, number, task, true);
    else
        work_on(&solve, &panel, number, task, false);
}
