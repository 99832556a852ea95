// A forward step of a scalar in flux form, so that what leaves one cell enters the next. The value on a face is upwind
// biased and third order, and limited as by Koren (1993). The step then makes no new extreme if
//
//     dt (the sum over a cell's faces of |u| / width + kappa / (width gap)) <= 1.
//
// In a cut cell that sum is over its capacity; see capacity.c.
#include "grid/flow.h"

#include <math.h>

typedef struct {
    int dim;
    bool advects, has_extras; // obstacles or an eddy diffusivity
} Form;

typedef struct {
    const Flow *flow;
    const real *values;
    real diffusivity, per_eddy_viscosity;
} Source;

KERNEL Wide limited_slope(Wide upwind, Wide across) {
    const Wide third_order = (upwind + 2 * across) * ((real)1 / 3);
    const Wide rising = wide_min(third_order, 2 * wide_min(upwind, across));
    const Wide falling = wide_max(third_order, 2 * wide_max(upwind, across));
    return wide_max((Wide){0}, rising) + wide_min((Wide){0}, falling);
}

// Through the low (`side` 0) or high faces of the register of cells from `i` on.
KERNEL Wide flux_at(const Source *source, const Row *row, const RowMetrics *along, int64_t i, int axis, int side,
                    Form form) {
    const Flow *flow = source->flow;
    const ptrdiff_t step = axis ? flow->block.stride[axis] : 1, face = row->index + side * step;
    const real *at = source->values + face + i;
    const Wide above = wide_load(at), below = wide_load_unaligned(at - step), across = above - below;
    Wide diffusivity = wide_fill(source->diffusivity);
    if (form.has_extras && form.advects && flow->eddy_viscosity) {
        const real *eddy = flow->eddy_viscosity + face + i;
        diffusivity += source->per_eddy_viscosity * (wide_load(eddy) + wide_load_unaligned(eddy - step));
    }
    if (form.has_extras)
        diffusivity *= wide_load_floats(flow_apertures(flow, axis, face) + i);
    const Wide flux = -diffusivity * wide_metric(along, METRIC_INVERSE_GAP, axis, i, side) * across;
    if (!form.advects)
        return flux;
    const Wide velocity = wide_load(flow->velocity[axis] + face + i);
    const WideMask forward = velocity > 0;
    const Wide upwind =
        wide_select(forward, below - wide_load_unaligned(at - 2 * step), wide_load_unaligned(at + step) - above);
    const Wide half_slope = limited_slope(upwind, across) / 2;
    return flux + velocity * wide_select(forward, below + half_slope, above - half_slope);
}

// Each flux is worked out once: a row's high ones wait in `low_fluxes` for the next row, or the next layer.
KERNEL void step_row(const Source *source, const Row *row, real *const low_fluxes[3], real dt, real kept, real *result,
                     Form form) {
    const RowMetrics along = metrics_along(&source->flow->metrics, row);
    for (int64_t i = 0; i <= row->length; i += LANES)
        wide_store(low_fluxes[0] + i, flux_at(source, row, &along, i, 0, 0, form));
#pragma GCC unroll 2
    for (int axis = 1; axis < form.dim; axis++)
        for (int64_t i = 0; i < row->length && along.place[axis] == 0; i += LANES)
            wide_store(low_fluxes[axis] + i, flux_at(source, row, &along, i, axis, 0, form));
    for (int64_t i = 0; i < row->length; i += LANES) {
        Wide rate = (wide_load(low_fluxes[0] + i) - wide_load_unaligned(low_fluxes[0] + i + 1)) *
                    wide_metric(&along, METRIC_INVERSE_WIDTH, 0, i, 0);
#pragma GCC unroll 2
        for (int axis = 1; axis < form.dim; axis++) {
            const Wide high = flux_at(source, row, &along, i, axis, 1, form);
            rate += (wide_load(low_fluxes[axis] + i) - high) * wide_metric(&along, METRIC_INVERSE_WIDTH, axis, i, 0);
            wide_store(low_fluxes[axis] + i, high);
        }
        wide_store(result + row->index + i, wide_keep(kept * wide_load(source->values + row->index + i) + dt * rate,
                                                      wide_first(row->length - i)));
    }
}

KERNEL void step_cells(const Source *source, real dt, real kept, real *result, Form form) {
    const Block *block = &source->flow->block;
    const int64_t pitch = wide_round_up(block->size[0]);
    real *buffer = source->flow->pending_rates;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        real *const low_fluxes[3] = {buffer, buffer + 2 * pitch,
                                     buffer + (3 + row.cell[1] - block->box.low[1]) * pitch};
        step_row(source, &row, low_fluxes, dt, kept, result, form);
    }
}

KERNEL void step_cells_in(const Source *source, unsigned terms, real dt, real kept, real *result, int dim) {
    const bool has_extras = source->flow->traits.has_obstacles || source->flow->eddy_viscosity;
    if (!(terms & TERM_ADVECTION))
        step_cells(source, dt, kept, result, (Form){dim, false, true});
    else if (has_extras)
        step_cells(source, dt, kept, result, (Form){dim, true, true});
    else
        step_cells(source, dt, kept, result, (Form){dim, true, false});
}

// Inside a solid the velocity need not be free of divergence, and must not pile the scalar up.
static void discount_divergence(const Flow *flow, real dt, const real *values, real *result) {
    const Block *block = &flow->block;
    const FaceField velocity = flow_face_field(flow, flow->velocity);
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        for (int64_t i = 0; i < row.length; i += LANES) {
            const ptrdiff_t at = row.index + i;
            const WideMask is_solid = wide_first(row.length - i) & (wide_load_floats(flow->solids.openness + at) == 0);
            const Wide piled =
                dt * wide_load(values + at) * face_field_divergence(&velocity, &along, row.index, i, block->dim);
            wide_store(result + at, wide_load(result + at) + wide_keep(piled, is_solid));
        }
    }
}

static void spread_over_capacity(const Solids *solids, const real *values, real kept, real *result) {
    for (const CutCell *cell = solids->cells; cell < solids->cells + solids->cell_count; cell++) {
        const real before = kept * values[cell->index];
        result[cell->index] = before + (result[cell->index] - before) / cell->capacity;
    }
}

// A fixed value pulls on its cells at the end of the step, since that can be stiff.
static void add_sources(const Flow *flow, const Scalar *scalar, double dt, const real *values, real kept,
                        real *result) {
    const Solids *solids = &flow->solids;
    for (Row row = row_first(&flow->block, flow->block.box); row.valid && scalar->source.values; row_next(&row)) {
        const real *source = samples_row(&scalar->source, row.cell);
        const float *openness = flow_openness(flow, row.index);
        for (int64_t i = 0; i < row.length; i++)
            result[row.index + i] += (real)dt * (solids->any_moves ? openness[i] : (float)(openness[i] > 0)) *
                                     source[i * scalar->source.stride[0]];
    }
    for (size_t i = 0; i < solids->cell_count; i++) {
        const CutCell *cell = &solids->cells[i];
        const real given = scalar->on_cut_cells[i], wall = given - (1 - kept) * values[cell->index];
        real *value = &result[cell->index];
        if (scalar->conditions[FACE_COUNT + cell->obstacle].value)
            *value =
                wall + (*value - wall) / (1 + (real)(dt * scalar->settings->diffusivity) * cell->sink / cell->capacity);
        else
            *value += (real)dt * given * cell->wall_area / cell->capacity;
    }
}

void scalar_step_forward(const Flow *flow, const Scalar *scalar, unsigned terms, double dt, const real *values,
                         real kept, real *result) {
    const Source source = {flow, values, terms & TERM_DIFFUSION ? (real)scalar->settings->diffusivity : 0,
                           flow->eddy_viscosity ? (real)(0.5 / flow->source.settings->turbulence.prandtl) : 0};
    if (flow->block.dim == 3)
        step_cells_in(&source, terms, (real)dt, kept, result, 3);
    else
        step_cells_in(&source, terms, (real)dt, kept, result, 2);
    if (!flow->solids.any_moves)
        spread_over_capacity(&flow->solids, values, kept, result);
    else if (terms & TERM_ADVECTION)
        discount_divergence(flow, (real)dt, values, result);
    if (terms & TERM_DIFFUSION)
        add_sources(flow, scalar, dt, values, kept, result);
}
