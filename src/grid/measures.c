// One pass over the velocity after each step, for the monitors, the next step's length and the signs of a blow-up.
#include "grid/flow.h"

#include "core/simd.h"

#include <math.h>

// No explicit scheme is stable past about 3. An instability passes this well before it overflows, while it still shows
// where it began.
static const double BLOWN_UP_COURANT_NUMBER = 50;

// A step past the stability limit may do no harm for a while. It has once the flow is this much faster than its causes.
static const double IMPLAUSIBLE_SPEED_RATIO = 3;

// Of the crossing rate over the cells along an axis. Pockets that moving obstacles trap stay far below this.
static const double TOLERATED_MEAN_DIVERGENCE = 0.05;

enum { SQUARES, DIVERGENCE_SUM, SUM_COUNT };
enum {
    DIVERGENCE,
    CROSSING_RATE,
    SPEED_SQUARED,
    EDDY_RATE,
    CUT_CROSSING_RATE,
    WALL_SPEED,
    FORCE = WALL_SPEED + 3,
    PEAK_COUNT = FORCE + 3
};

// The sums are weighted by volume, and leave out the cells that take no part. A plain box needs neither.
KERNEL void scan(const Flow *flow, double sums[SUM_COUNT], double peaks[PEAK_COUNT], int dim, bool is_plain) {
    const Block *block = &flow->block;
    const FaceField velocity = flow_face_field(flow, flow->velocity);
    Wide max_divergence = {0}, max_rate = {0}, max_square = {0};
    for (Row row = row_first(block, block->box); row.valid; row_next(&row)) {
        const RowMetrics along = metrics_along(&flow->metrics, &row);
        Wide squares = {0}, divergences = {0};
        for (int64_t i = 0; i < row.length; i += LANES) {
            Wide rate = {0}, square = {0}, weighted = {0};
#pragma GCC unroll 3
            for (int axis = 0; axis < dim; axis++) {
                const real *face = velocity.components[axis] + row.index + i;
                const Wide low = wide_load(face), high = wide_load_unaligned(face + velocity.stride[axis]);
                const Wide inverse_width = face_field_inverse_width(&velocity, is_plain ? NULL : &along, i, axis);
                rate += inverse_width * (wide_abs(low) + wide_abs(high));
                square += low * low;
                weighted += low * low * inverse_width * wide_metric(&along, METRIC_GAP, axis, i, 0);
            }
            const WideMask inside = wide_first(row.length - i);
            const WideMask counts =
                is_plain ? inside : inside & (wide_load_floats(flow_openness(flow, row.index) + i) > 0);
            const Wide divergence = wide_keep(
                wide_abs(face_field_divergence(&velocity, is_plain ? NULL : &along, row.index, i, dim)), counts);
            const Wide width = wide_metric(&along, METRIC_WIDTH, 0, i, 0);
            max_divergence = wide_max(max_divergence, divergence);
            max_rate = wide_max(max_rate, wide_keep(rate, inside));
            max_square = wide_max(max_square, wide_keep(square, inside));
            squares += wide_keep(is_plain ? square : width * weighted, counts);
            divergences += width * divergence;
        }
        const double section =
            is_plain ? 1
                     : metrics_volume(&flow->metrics, CELL_CENTRE, row.cell) / flow->metrics.values[0][METRIC_WIDTH][0];
        sums[SQUARES] += section * wide_sum(squares);
        sums[DIVERGENCE_SUM] += is_plain ? 0 : section * wide_sum(divergences);
    }
    peaks[DIVERGENCE] = wide_largest(max_divergence);
    peaks[CROSSING_RATE] = wide_largest(max_rate) / 2;
    peaks[SPEED_SQUARED] = wide_largest(max_square);
}

// Returns what the sums are to be divided by.
KERNEL double scan_in(const Flow *flow, double sums[SUM_COUNT], double peaks[PEAK_COUNT], int dim) {
    const Lattice *lattice = &flow->block.layout.lattice;
    if (flow->traits.has_obstacles || flow->traits.is_stretched) {
        scan(flow, sums, peaks, dim, false);
        return lattice->length[0] * lattice->length[1] * (dim == 3 ? lattice->length[2] : 1);
    }
    scan(flow, sums, peaks, dim, true);
    return lattice_cell_count(lattice);
}

void measures_update(Flow *flow) {
    double sums[SUM_COUNT] = {0},
           peaks[PEAK_COUNT] = {[EDDY_RATE] = flow->eddy_viscosity ? turbulence_update(flow) : 0};
    const Phase outer = timer_enter(&flow->team->timer, PHASE_MONITORS);
    const double whole = flow->block.dim == 3 ? scan_in(flow, sums, peaks, 3) : scan_in(flow, sums, peaks, 2);
    peaks[CUT_CROSSING_RATE] = flow_scalar_count(flow) ? scalars_cut_crossing_rate(flow) : 0;
    walls_peaks(&flow->walls, peaks + WALL_SPEED);
    for (int axis = 0; axis < 3; axis++)
        peaks[FORCE + axis] = interval_peak(flow->force[axis].interval) +
                              (flow->pushes && axis < flow->block.dim ? flow_pushes_peak(flow, axis) : 0);
    team_sum(flow->team, sums, SUM_COUNT);
    team_max(flow->team, peaks, PEAK_COUNT);

    Measures *measures = &flow->measures;
    measures->kinetic_energy = sums[SQUARES] / 2 / whole;
    measures->max_divergence = isfinite(sums[SQUARES]) ? peaks[DIVERGENCE] : NAN;
    measures->cut_crossing_rate = peaks[CUT_CROSSING_RATE];
    measures->mean_divergence = sums[DIVERGENCE_SUM] / whole;
    measures->motion = (Motion){peaks[CROSSING_RATE],
                                peaks[SPEED_SQUARED],
                                {peaks[WALL_SPEED], peaks[WALL_SPEED + 1], peaks[WALL_SPEED + 2]},
                                {peaks[FORCE], peaks[FORCE + 1], peaks[FORCE + 2]},
                                .eddy_rate = peaks[EDDY_RATE]};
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

bool measures_are_sane(const Flow *flow) {
    return isfinite(flow->measures.kinetic_energy) &&
           flow->measures.motion.crossing_rate * flow->last_dt < BLOWN_UP_COURANT_NUMBER;
}

static bool check_displacement(const Flow *flow, Error *error) {
    const int64_t *cells = flow->block.layout.lattice.cells;
    const double most_cells = fmax(fmax((double)cells[0], (double)cells[1]), (double)cells[2]);
    const double tolerated = fmax(TOLERATED_MEAN_DIVERGENCE / most_cells, flow->source.pressure->tolerance);
    return !flow->solids.any_moves ||
           flow->measures.mean_divergence <= tolerated * flow->measures.motion.crossing_rate ||
           error_set(error, STATUS_NUMERICAL,
                     "an obstacle displaces fluid that has no way out; give a face `type: outflow`");
}

bool measures_check(Flow *flow, double dt, Error *error) {
    Measures *measures = &flow->measures;
    const Motion *motion = &measures->motion;
    const double speed = sqrt(motion->speed_squared), supplied = dt > 0 ? measures->plausible_speed : speed;
    measures->plausible_speed =
        fmax(supplied, vector_length(vector_from(motion->wall_speed))) + dt * vector_length(vector_from(motion->force));
    // Obstacles and particles can speed a flow up by any factor.
    const bool is_running_away = !isnan(flow->source.time->dt) && !flow->traits.has_obstacles &&
                                 !flow->traits.takes_impulse &&
                                 speed > IMPLAUSIBLE_SPEED_RATIO * measures->plausible_speed &&
                                 flow->last_dt > step_limit(&flow->step_limit, *motion, flow->time);
    if (measures_are_sane(flow) && !is_running_away)
        return check_displacement(flow, error);
    const Extreme fastest = fastest_face(flow);
    return error_set(error, STATUS_NUMERICAL, "the flow blew up: fluid.velocity is %s in %s%s",
                     isfinite(fastest.value) ? text_format("%.3g", fastest.value).text : "not finite",
                     lattice_describe_cell(&flow->block.layout.lattice, fastest.cell).text,
                     isnan(flow->source.time->dt) ? "" : ". Shorten time.dt, or leave it out to have it chosen");
}
