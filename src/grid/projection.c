// Chorin's projection:  laplacian(p) = div(u) / dt,  then  u -= dt grad(p).  On the staggered grid the divergence of
// the gradient is exactly the Laplacian, so what divergence remains is the solver's residual.
#include "grid/flow.h"

KERNEL void set_right_hand_side(const Flow *flow, real *const field[3], double dt, int dim) {
    const Block *block = &flow->block;
    real weight[3] = {0};
    for (int axis = 0; axis < dim; axis++)
        weight[axis] = (real)(1 / (dt * block->layout.lattice.spacing[axis]));
    const ptrdiff_t stride[3] = {1, block->stride[1], block->stride[2]};
    const real *const components[3] = {field[0], field[1], field[2]};
    real *inflow = flow->pressure;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
#pragma omp simd
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            real sum = 0;
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                sum += weight[axis] * (components[axis][i] - components[axis][i + stride[axis]]);
            inflow[i] = sum;
        }
}

bool projection_solve(Flow *flow, real *const field[3], double dt, double rate_scale, PoissonResult *result,
                      Error *error) {
    Timer *timer = &flow->team->timer;
    const Phase outer = timer_enter(timer, PHASE_BOUNDARIES);
    walls_seal(&flow->walls, field);
    timer_enter(timer, PHASE_PROJECTION);
    for (int axis = 0; axis < flow->block.dim; axis++)
        exchange_fill(flow->high_faces[axis], field[axis], sizeof(real));
    if (flow->block.dim == 3)
        set_right_hand_side(flow, field, dt, 3);
    else
        set_right_hand_side(flow, field, dt, 2);
    timer_leave(timer, outer);

    // A typical rounding error is about a tenth of the largest.
    const PoissonSystem system = {flow->pressure, flow->guess.values, .noise = 0.1 * REAL_EPSILON * rate_scale / dt,
                                  .is_divergence = true};
    flow->pressure_is_now = false;
    return poisson_solve(flow->poisson, system, result, error);
}

// The faces on the low walls get a meaningless value, which the walls then replace.
KERNEL void subtract_gradient(const Flow *flow, double dt, int dim) {
    const Block *block = &flow->block;
    real weight[3] = {0};
    for (int axis = 0; axis < dim; axis++)
        weight[axis] = (real)(dt / block->layout.lattice.spacing[axis]);
    const ptrdiff_t stride[3] = {1, block->stride[1], block->stride[2]};
    real *const velocity[3] = {flow->velocity[0], flow->velocity[1], flow->velocity[2]};
    const real *pressure = flow->pressure;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
#pragma omp simd
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++)
                velocity[axis][i] -= weight[axis] * (pressure[i] - pressure[i - stride[axis]]);
        }
}

void projection_correct(Flow *flow, double dt) {
    Timer *timer = &flow->team->timer;
    const int dim = flow->block.dim;
    const Phase outer = timer_enter(timer, PHASE_PROJECTION);
    exchange_fill(flow->low_neighbours, flow->pressure, sizeof(real));
    if (dim == 3)
        subtract_gradient(flow, dt, 3);
    else
        subtract_gradient(flow, dt, 2);
    projection_fill_halo(flow);
    timer_leave(timer, outer);
}

void projection_fill_halo(Flow *flow) {
    Timer *timer = &flow->team->timer;
    const int dim = flow->block.dim;
    real *const *velocity = flow->velocity;
    exchange_run(
        flow->halo, EXCHANGE_COPY,
        &(Cargo){dim, sizeof(real), {velocity[0], velocity[1], velocity[2]}, {velocity[0], velocity[1], velocity[2]}});
    const Phase outer = timer_enter(timer, PHASE_BOUNDARIES);
    walls_apply(&flow->walls, velocity);
    timer_leave(timer, outer);
}
