// Fields that are worked out from the velocity when output asks for them.
#include "grid/gradient.h"

// A stage's pressure is a mean over part of the step. The one that belongs to the present velocity keeps its rate of
// change free of divergence, and takes a solve of its own.
bool flow_solve_for_present_pressure(Flow *flow, real *pressure, Error *error) {
    static const Stage RATE_INTO_SUM = {.update_count = 1, .updates = {{REGISTER_SUM, REGISTER_SUM, 1}}};
    for (int axis = 0; axis < flow->block.dim; axis++)
        block_clear(&flow->block, flow->scratch[axis], sizeof(real));
    momentum_apply_stage(flow, &RATE_INTO_SUM, 1);
    solids_constrain_rates(flow, flow->scratch);

    const Motion *motion = &flow->measures.motion;
    const double rate_scale =
        motion->crossing_rate * (motion->crossing_rate + step_limit_diffusion_rate(&flow->step_limit)) +
        step_limit_per_cell(&flow->step_limit, motion->force);
    PoissonResult result;
    return projection_solve(flow, flow->scratch, 0, rate_scale, pressure, &result, error);
}

// An outflow fixes the pressure's level. Without one its mean over the fluid is taken as zero.
static double level_of(Flow *flow, const real *pressure) {
    if (flow->traits.is_open)
        return 0;
    double sums[2] = {0};
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row)) {
        const real *width = flow->metrics.values[0][METRIC_WIDTH], *values = pressure + row.index;
        const float *openness = flow_openness(flow, row.index);
        double integral = 0, volume = 0;
#pragma omp simd reduction(+ : integral, volume)
        for (int64_t i = 0; i < row.length; i++) {
            integral += (double)width[i] * openness[i] * values[i];
            volume += (double)width[i] * openness[i];
        }
        const double section = metrics_volume(&flow->metrics, CELL_CENTRE, row.cell) / width[0];
        sums[0] += section * integral;
        sums[1] += section * volume;
    }
    team_sum(flow->team, sums, LENGTH(sums));
    return sums[1] > 0 ? sums[0] / sums[1] : 0;
}

void flow_show_pressure(Flow *flow, const real *pressure) {
    const real level = (real)level_of(flow, pressure), density = (real)flow->source.settings->density;
    real *shown = flow->scratch[0];
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row)) {
        const float *openness = flow_openness(flow, row.index);
#pragma omp simd
        for (int64_t i = 0; i < row.length; i++)
            shown[row.index + i] = density * (pressure[row.index + i] - (openness[i] > 0 ? level : 0));
    }
    exchange_fill(flow->halo, shown, sizeof(real));
    walls_extrapolate(&flow->walls, shown);
    flow->shows_pressure = false;
}

bool flow_derive_pressure(void *self, Error *error) {
    Flow *flow = self;
    if (flow->shows_pressure)
        return true;
    const bool is_mean = flow_shows_mean_pressure(flow->traits);
    const bool solved = is_mean || flow_solve_for_present_pressure(flow, flow->scratch[0], error);
    flow_show_pressure(flow, is_mean ? flow->pressure : flow->scratch[0]);
    flow->shows_pressure = solved;
    return solved;
}

typedef enum { DERIVE_VORTICITY, DERIVE_Q_CRITERION } Derived;

// In 2D only the z component of vorticity exists, and it takes the first array.
// Q = (|rotation|^2 - |strain|^2) / 2 = -(du_a/dx_b) (du_b/dx_a) / 2
KERNEL void derive(Flow *flow, Derived kind, int dim) {
    flow->shows_pressure = false;
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Gradient g = gradient_at(flow, &row, &along, i, dim);
            const WideMask counts =
                wide_first(row.length - i) & (wide_load_floats(flow_openness(flow, row.index) + i) > 0);
            Wide q = {0};
#pragma GCC unroll 3
            for (int a = 0; a < 3; a++) {
                const int b = (a + 1) % 3, c = (a + 2) % 3;
                q -= g.of[a][a] * g.of[a][a] / 2 + g.of[b][c] * g.of[c][b];
                if (kind == DERIVE_VORTICITY && (dim == 3 || a == 2))
                    wide_store(flow->scratch[dim == 3 ? a : 0] + row.index + i,
                               wide_keep(g.of[c][b] - g.of[b][c], counts));
            }
            if (kind == DERIVE_Q_CRITERION)
                wide_store(flow->scratch[0] + row.index + i, wide_keep(q, counts));
        }
    }
}

KERNEL bool derive_in_any_dimension(Flow *flow, Derived kind) {
    if (flow->block.dim == 3)
        derive(flow, kind, 3);
    else
        derive(flow, kind, 2);
    return true;
}

bool flow_derive_vorticity(void *self, Error *error) {
    (void)error;
    return derive_in_any_dimension(self, DERIVE_VORTICITY);
}

bool flow_derive_q_criterion(void *self, Error *error) {
    (void)error;
    return derive_in_any_dimension(self, DERIVE_Q_CRITERION);
}

bool flow_derive_solid(void *self, Error *error) {
    (void)error;
    const Flow *flow = self;
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            flow->scratch[1][i] = 1 - (real)flow->solids.openness[i];
    return true;
}
