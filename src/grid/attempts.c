// The attempts of the adaptive scheme. Its estimate is not projected, so it counts the error of the pressure's gradient
// too, and errs on the safe side at no further solve.
#include "grid/flow.h"

#include "core/simd.h"

#include <math.h>
#include <string.h>

// The copies take in the halo and the walls' values, so going back needs no exchange.
void attempt_keep(Flow *flow) {
    for (int axis = 0; axis < flow->block.dim; axis++) {
        block_copy(&flow->block, flow->velocity[axis], flow->registers[REGISTER_START][axis], sizeof(real));
        block_clear(&flow->block, flow->registers[REGISTER_ERROR][axis], sizeof(real));
    }
    memcpy(flow->kept_bulk_force, flow->bulk_force, sizeof flow->bulk_force);
}

void attempt_restore(Flow *flow) {
    for (int axis = 0; axis < flow->block.dim; axis++)
        block_copy(&flow->block, flow->registers[REGISTER_START][axis], flow->velocity[axis], sizeof(real));
    memcpy(flow->bulk_force, flow->kept_bulk_force, sizeof flow->bulk_force);
}

// Over the open faces of a component; infinite if any is not finite.
static double largest_on_faces(const Flow *flow, int axis, const real *values) {
    Wide largest = {0}, sum = {0};
    for (Row row = row_first(&flow->block, flow_faces(flow, axis)); row.valid; row_next(&row))
        for (int64_t i = 0; i < row.length; i += LANES) {
            const Wide open = wide_load_floats(flow_apertures(flow, axis, row.index) + i);
            const Wide size =
                wide_keep(open * wide_abs(wide_load_unaligned(values + row.index + i)), wide_first(row.length - i));
            largest = wide_max(largest, size);
            sum += size;
        }
    return isfinite(wide_sum(sum)) ? wide_largest(largest) : INFINITY;
}

// A flow at rest gives no scale of speed. Then that speed stands in which crosses the tolerance's share of a cell.
double attempt_excess(void *self, Step attempt) {
    Flow *flow = self;
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MONITORS);
    const double tolerance = flow->source.settings->tolerance;
    struct {
        double error, speed;
    } most = {0, tolerance / (attempt.dt * step_limit_per_cell(&flow->step_limit, (double[3]){1, 1, 1}))};
    for (int axis = 0; axis < flow->block.dim; axis++) {
        most.error = fmax(most.error, largest_on_faces(flow, axis, flow->registers[REGISTER_ERROR][axis]));
        most.speed = fmax(most.speed, largest_on_faces(flow, axis, flow->velocity[axis]));
    }
    team_max(flow->team, (double *)&most, 2);
    timer_leave(&flow->team->timer, outer);
    return isinf(most.speed) ? NAN : most.error / (tolerance * most.speed);
}
