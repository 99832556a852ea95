// Fields that are worked out from the velocity when output asks for them.
#include "grid/flow.h"

// Zero mean, force per area, and a valid halo.
static void finish_pressure(Flow *flow) {
    const Block *block = &flow->block;
    real *pressure = flow->pressure;
    double sum = 0;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
#pragma omp simd reduction(+ : sum)
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            sum += pressure[i];
    team_sum(flow->team, &sum, 1);

    const double mean = sum / lattice_cell_count(&block->layout.lattice), density = flow->source.settings->density;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            pressure[i] = (real)(density * (pressure[i] - mean));
    exchange_fill(flow->halo, pressure, sizeof(real));
    walls_extrapolate(&flow->walls, pressure);
}

// A stage's pressure is a mean over part of the step. The one that belongs to the present velocity keeps its rate of
// change free of divergence, and takes a solve of its own.
bool flow_derive_pressure(void *self, Error *error) {
    static const Stage RATE_INTO_SUM = {.update_count = 1, .updates = {{REGISTER_SUM, REGISTER_SUM, 1}}};
    Flow *flow = self;
    if (flow->pressure_is_now)
        return true;
    real *const *rate = flow->registers[REGISTER_SUM];
    for (int axis = 0; axis < flow->block.dim; axis++)
        block_clear(&flow->block, rate[axis], sizeof(real));
    momentum_apply_stage(flow, &RATE_INTO_SUM, 1);

    const Motion *motion = &flow->measures.motion;
    const double rate_scale =
        motion->crossing_rate * (motion->crossing_rate + step_limit_diffusion_rate(&flow->step_limit)) +
        step_limit_per_cell(&flow->block.layout.lattice, motion->force);
    PoissonResult result;
    const bool solved = projection_solve(flow, rate, 1, rate_scale, &result, error);
    finish_pressure(flow);
    flow->pressure_is_now = solved;
    return solved;
}

typedef struct {
    const real *velocity[3];
    ptrdiff_t stride[3];
    real inverse_spacing[3];
} Gradient;

static Gradient gradient_of(const Flow *flow) {
    const Block *block = &flow->block;
    Gradient gradient = {{flow->velocity[0], flow->velocity[1], flow->velocity[2]},
                         {1, block->stride[1], block->stride[2]}};
    for (int axis = 0; axis < block->dim; axis++)
        gradient.inverse_spacing[axis] = (real)(1 / block->layout.lattice.spacing[axis]);
    return gradient;
}

// d velocity[component] / d axis at the centre of a cell.
KERNEL real derivative(const Gradient *gradient, ptrdiff_t cell, int component, int axis) {
    const real *low = gradient->velocity[component] + cell, *high = low + gradient->stride[component];
    const ptrdiff_t step = gradient->stride[axis];
    const real change = component == axis ? *high - *low : (low[step] + high[step] - low[-step] - high[-step]) / 4;
    return change * gradient->inverse_spacing[axis];
}

bool flow_derive_vorticity(void *self, Error *error) {
    (void)error;
    const Flow *flow = self;
    const Block *block = &flow->block;
    const Gradient gradient = gradient_of(flow);
    // In 2D only the z component exists, and it takes the first array.
    for (int component = block->dim == 3 ? 0 : 2; component < 3; component++) {
        const int next = (component + 1) % 3, last = (component + 2) % 3;
        real *vorticity = flow->registers[REGISTER_SUM][block->dim == 3 ? component : 0];
        for (Row row = row_first(block, block->box); row.valid; row_next(&row))
#pragma omp simd
            for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
                vorticity[i] = derivative(&gradient, i, last, next) - derivative(&gradient, i, next, last);
    }
    return true;
}

// Q = (|rotation|^2 - |strain|^2) / 2 = -(du_a/dx_b) (du_b/dx_a) / 2
KERNEL void set_q_criterion(const Flow *flow, int dim) {
    const Gradient gradient = gradient_of(flow);
    real *q = flow->registers[REGISTER_SUM][0];
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row))
#pragma omp simd
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            real sum = 0;
#pragma GCC unroll 9
            for (int pair = 0; pair < dim * dim; pair++)
                sum +=
                    derivative(&gradient, i, pair / dim, pair % dim) * derivative(&gradient, i, pair % dim, pair / dim);
            q[i] = -sum / 2;
        }
}

bool flow_derive_q_criterion(void *self, Error *error) {
    (void)error;
    const Flow *flow = self;
    if (flow->block.dim == 3)
        set_q_criterion(flow, 3);
    else
        set_q_criterion(flow, 2);
    return true;
}
