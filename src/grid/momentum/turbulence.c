// Large-eddy simulation: an eddy viscosity at the cell centres, renewed once a step, and the divergence of its stress,
//
//     du_a/dt += d/dx_b (nu_t (du_a/dx_b + du_b/dx_a)).
#include "grid/gradient.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

static const double USUAL_CONSTANTS[] = {[TURBULENCE_WALE] = 0.325, [TURBULENCE_VREMAN] = 0.07};

// Keeps 0 / 0 away where the gradient vanishes.
static const real TINY = (real)1e-30;

KERNEL Wide squared_norm(const Gradient *g) {
    Wide sum = {0};
#pragma GCC unroll 9
    for (int pair = 0; pair < 9; pair++)
        sum += g->of[pair / 3][pair % 3] * g->of[pair / 3][pair % 3];
    return sum;
}

// Nicoud and Ducros (1999), for a gradient g of unit norm. With S its symmetric part, and D that of g g without the
// trace,
//
//     nu_t / (C width)^2 = (D:D)^(3/2) / ((S:S)^(5/2) + (D:D)^(5/4)).
KERNEL Wide wale(const Gradient *g) {
    Gradient square = {0};
#pragma GCC unroll 27
    for (int term = 0; term < 27; term++)
        square.of[term / 9][term / 3 % 3] += g->of[term / 9][term % 3] * g->of[term % 3][term / 3 % 3];
    const Wide third_of_trace = (square.of[0][0] + square.of[1][1] + square.of[2][2]) * ((real)1 / 3);
    Wide ss = {0}, dd = {0};
#pragma GCC unroll 9
    for (int pair = 0; pair < 9; pair++) {
        const int a = pair / 3, b = pair % 3;
        const Wide s = (g->of[a][b] + g->of[b][a]) / 2;
        const Wide d = (square.of[a][b] + square.of[b][a]) / 2 - (a == b ? third_of_trace : (Wide){0});
        ss += s * s;
        dd += d * d;
    }
    const Wide root = wide_sqrt(dd);
    return dd * root / (ss * ss * wide_sqrt(ss) + dd * wide_sqrt(root) + TINY);
}

// Vreman (2004), for a gradient g of unit norm. With B = (g width) (g width)^T, and widths relative to the filter's,
//
//     nu_t / (C width^2) = sqrt(the sum of B's principal minors).
KERNEL Wide vreman(const Gradient *g, const Wide widths[3]) {
    Gradient b = {0};
#pragma GCC unroll 27
    for (int term = 0; term < 27; term++)
        b.of[term / 9][term / 3 % 3] +=
            widths[term % 3] * widths[term % 3] * g->of[term / 9][term % 3] * g->of[term / 3 % 3][term % 3];
    Wide minors = {0};
#pragma GCC unroll 3
    for (int a = 0; a < 3; a++)
        minors += b.of[a][a] * b.of[(a + 1) % 3][(a + 1) % 3] - b.of[a][(a + 1) % 3] * b.of[a][(a + 1) % 3];
    return wide_sqrt(wide_max((Wide){0}, minors));
}

// `filter` is the cells' mean width: the root of their volume.
KERNEL Wide eddy_viscosity(const Flow *flow, const Row *row, const RowMetrics *along, int64_t i, Wide filter, int dim) {
    const TurbulenceSettings *settings = &flow->source.settings->turbulence;
    const real constant = (real)(isnan(settings->constant) ? USUAL_CONSTANTS[settings->model] : settings->constant);
    Gradient g = gradient_at(flow, row, along, i, dim);
    const Wide norm = wide_sqrt(squared_norm(&g) + TINY), inverse_norm = 1 / norm;
#pragma GCC unroll 9
    for (int pair = 0; pair < dim * dim; pair++)
        g.of[pair / dim][pair % dim] *= inverse_norm;
    if (settings->model == TURBULENCE_WALE)
        return constant * constant * filter * filter * norm * wale(&g);
    const Wide inverse_filter = 1 / filter;
    Wide widths[3] = {0};
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        widths[axis] = wide_metric(along, METRIC_WIDTH, axis, i, 0) * inverse_filter;
    return constant * filter * filter * norm * vreman(&g, widths);
}

KERNEL double renew(const Flow *flow, int dim) {
    const Block *block = &flow->block;
    const real *x_widths = flow->metrics.values[0][METRIC_WIDTH];
    real *x_roots = ALLOCATE(real, wide_round_up(block->size[0]));
    for (int64_t i = 0; i < wide_round_up(block->size[0]); i++)
        x_roots[i] = (real)pow(x_widths[i], 1.0 / dim);

    Wide peak = {0};
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        const real section_root =
            (real)pow(metrics_volume(&flow->metrics, CELL_CENTRE, row.cell) / x_widths[0], 1.0 / dim);
        const float *openness = flow_openness(flow, row.index);
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Wide filter = section_root * wide_load(x_roots + i);
            const Wide value =
                wide_keep(wide_load_floats(openness + i) * eddy_viscosity(flow, &row, &along, i, filter, dim),
                          wide_first(row.length - i));
            wide_store(flow->eddy_viscosity + row.index + i, value);
            Wide stiffness = {0};
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                stiffness +=
                    wide_metric(&along, METRIC_BELOW, axis, i, 0) + wide_metric(&along, METRIC_ABOVE, axis, i, 0);
            peak = wide_max(peak, 2 * stiffness * value);
        }
    }
    free(x_roots);
    return wide_largest(peak);
}

double turbulence_update(Flow *flow) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MOMENTUM);
    const double rate = flow->block.dim == 3 ? renew(flow, 3) : renew(flow, 2);
    exchange_fill(flow->halo, flow->eddy_viscosity, sizeof(real));
    for (int face = 0; face < FACE_COUNT; face++) // it vanishes on the faces of the domain
        if (domain_has_face(&flow->source.scene->domain, face))
            ghosts_set(&flow->block, face, 1, (GhostRule){.weights = {-1}}, flow->eddy_viscosity);
    timer_leave(&flow->team->timer, outer);
    return rate;
}

// The stress on component `axis` across the low (`side` 0) or high side of its volume along `across`.
KERNEL Wide stress(const Flow *flow, const RowMetrics *along, ptrdiff_t index, int64_t i, int axis, int across,
                   int side) {
    const ptrdiff_t step = across ? flow->block.stride[across] : 1, back = axis ? flow->block.stride[axis] : 1;
    const ptrdiff_t at = index + side * step;
    const real *nu = flow->eddy_viscosity + at, *u = flow->velocity[axis] + at, *v = flow->velocity[across] + at;
    const Wide change = wide_load_unaligned(u) - wide_load_unaligned(u - step);
    if (across == axis)
        return 2 * wide_load_unaligned(nu - step) * change *
               wide_metric(along, METRIC_INVERSE_WIDTH, axis, i, side - 1);
    const Wide at_edge = (wide_load_unaligned(nu) + wide_load_unaligned(nu - step) + wide_load_unaligned(nu - back) +
                          wide_load_unaligned(nu - back - step)) /
                         4;
    return at_edge * (change * wide_metric(along, METRIC_INVERSE_GAP, across, i, side) +
                      (wide_load_unaligned(v) - wide_load_unaligned(v - back)) *
                          wide_metric(along, METRIC_INVERSE_GAP, axis, i, 0));
}

KERNEL void add_stress(const Flow *flow, const Row *row, real *restrict rates, int64_t pitch, int dim) {
    const RowMetrics along = metrics_along(&flow->metrics, row);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        for (int64_t i = 0; i < row->length; i += LANES) {
            Wide rate = wide_load(rates + axis * pitch + i);
#pragma GCC unroll 3
            for (int across = 0; across < dim; across++)
                rate += wide_metric(&along, across == axis ? METRIC_INVERSE_GAP : METRIC_INVERSE_WIDTH, across, i, 0) *
                        (stress(flow, &along, row->index + i, i, axis, across, 1) -
                         stress(flow, &along, row->index + i, i, axis, across, 0));
            wide_store(rates + axis * pitch + i, rate);
        }
}

void turbulence_add_to_row(const Flow *flow, const Row *row, real *rates, int64_t pitch) {
    if (flow->block.dim == 3)
        add_stress(flow, row, rates, pitch, 3);
    else
        add_stress(flow, row, rates, pitch, 2);
}
