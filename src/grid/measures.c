// One pass over the velocity after each step, for the monitors, the next step's length and the signs of a blow-up.
#include "grid/flow.h"

#include "core/simd.h"

#include <math.h>

// No explicit scheme is stable past about 3. An instability passes this well before it overflows, while it still shows
// where it began.
static const double BLOWN_UP_COURANT_NUMBER = 50;

// A step past the stability limit may do no harm for a while. It has once the flow is this much faster than its causes.
static const double IMPLAUSIBLE_SPEED_RATIO = 3;

enum { DIVERGENCE, CROSSING_RATE, SPEED_SQUARED, WALL_SPEED, FORCE = WALL_SPEED + 3, PEAK_COUNT = FORCE + 3 };

// Returns the sum of the squared face velocities.
KERNEL double scan(const Flow *flow, double peaks[PEAK_COUNT], int dim) {
    const Block *block = &flow->block;
    real inverse_spacing[3] = {0};
    for (int axis = 0; axis < dim; axis++)
        inverse_spacing[axis] = (real)(1 / block->layout.lattice.spacing[axis]);
    Wide max_divergence = {0}, max_rate = {0}, max_square = {0};
    double total = 0;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        Wide row_total = {0};
        for (int64_t i = 0; i < row.length; i += LANES) {
            Wide divergence = {0}, rate = {0}, square = {0};
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++) {
                const real *face = flow->velocity[axis] + row.index + i;
                const Wide low = wide_load(face), high = wide_load_unaligned(face + block->stride[axis]);
                divergence += inverse_spacing[axis] * (high - low);
                rate += inverse_spacing[axis] / 2 * (wide_abs(low) + wide_abs(high));
                square += low * low;
            }
            const WideMask inside = wide_first(row.length - i);
            max_divergence = wide_max(max_divergence, wide_keep(wide_abs(divergence), inside));
            max_rate = wide_max(max_rate, wide_keep(rate, inside));
            max_square = wide_max(max_square, wide_keep(square, inside));
            row_total += wide_keep(square, inside);
        }
        total += wide_sum(row_total);
    }
    peaks[DIVERGENCE] = wide_largest(max_divergence);
    peaks[CROSSING_RATE] = wide_largest(max_rate);
    peaks[SPEED_SQUARED] = wide_largest(max_square);
    return total;
}

void measures_update(Flow *flow) {
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MONITORS);
    double peaks[PEAK_COUNT];
    double squares = flow->block.dim == 3 ? scan(flow, peaks, 3) : scan(flow, peaks, 2);
    walls_peaks(&flow->walls, peaks + WALL_SPEED);
    for (int axis = 0; axis < 3; axis++)
        peaks[FORCE + axis] = flow->force[axis].peak;
    team_sum(flow->team, &squares, 1);
    team_max(flow->team, peaks, PEAK_COUNT);

    Measures *measures = &flow->measures;
    measures->kinetic_energy = squares / 2 / lattice_cell_count(&flow->block.layout.lattice);
    measures->max_divergence = isfinite(squares) ? peaks[DIVERGENCE] : NAN;
    measures->motion = (Motion){peaks[CROSSING_RATE],
                                peaks[SPEED_SQUARED],
                                {peaks[WALL_SPEED], peaks[WALL_SPEED + 1], peaks[WALL_SPEED + 2]},
                                {peaks[FORCE], peaks[FORCE + 1], peaks[FORCE + 2]}};
    timer_leave(&flow->team->timer, outer);
}

static Extreme fastest_face(const Flow *flow) {
    const Block *block = &flow->block;
    Extreme fastest = {.value = -1};
    for (int axis = 0; axis < block->dim; axis++)
        for (Row row = row_first(block, block->box); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i++) {
                const double speed = fabs((double)flow->velocity[axis][row.index + i]);
                if (extreme_exceeds(speed, fastest.value))
                    fastest = (Extreme){speed, {row.cell[0] + i, row.cell[1], row.cell[2]}};
            }
    return team_extreme(flow->team, fastest);
}

static double magnitude(const double vector[3]) {
    return sqrt(vector[0] * vector[0] + vector[1] * vector[1] + vector[2] * vector[2]);
}

bool measures_check(Flow *flow, double dt, Error *error) {
    Measures *measures = &flow->measures;
    const Motion *motion = &measures->motion;
    const double speed = sqrt(motion->speed_squared), supplied = dt > 0 ? measures->plausible_speed : speed;
    measures->plausible_speed = fmax(supplied, magnitude(motion->wall_speed)) + dt * magnitude(motion->force);
    const bool is_running_away = !isnan(flow->source.time->dt) &&
                                 speed > IMPLAUSIBLE_SPEED_RATIO * measures->plausible_speed &&
                                 dt > step_limit(&flow->step_limit, *motion, flow->time);
    if (isfinite(measures->kinetic_energy) && motion->crossing_rate * dt < BLOWN_UP_COURANT_NUMBER && !is_running_away)
        return true;
    const Extreme fastest = fastest_face(flow);
    return error_set(error, STATUS_NUMERICAL, "the flow blew up: fluid.velocity is %s in %s%s",
                     isfinite(fastest.value) ? text_format("%.3g", fastest.value).text : "not finite",
                     lattice_describe_cell(&flow->block.layout.lattice, fastest.cell).text,
                     isnan(flow->source.time->dt) ? "" : ". Shorten time.dt, or leave it out to have it chosen");
}
