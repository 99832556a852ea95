// A scalar's half step. The explicit scheme is the second-order one of Spiteri and Ruuth (2002): s forward steps of
// dt / (s - 1), averaged with the start. It keeps whatever bounds a forward step does, and takes as many as that needs.
//
// Where diffusion would need many, it is split off and taken by the trapezoidal rule, in one factor for each axis. That
// rule can overshoot at a sharp front. If it would leave the bounds, the explicit scheme takes its place for once.
#include "grid/flow.h"

#include <math.h>

// What an implicit solve costs, in forward steps.
static const double IMPLICIT_COST = 5;

// One over the longest forward step that keeps the bounds. A fixed value lies only half a cell away.
static double stiffness(const Flow *flow, const Scalar *scalar, unsigned terms) {
    const Lattice *lattice = &flow->block.layout.lattice;
    const Motion *motion = &flow->measures.motion;
    const double stiffening = flow->traits.has_obstacles ? CUT_STIFFENING : 1;
    double rate = 0;
    if (terms & TERM_ADVECTION)
        rate += (flow->traits.is_open ? 3 : 2) * fmax(motion->crossing_rate, flow->measures.cut_crossing_rate) +
                (flow->eddy_viscosity ? stiffening * motion->eddy_rate / flow->source.settings->turbulence.prandtl : 0);
    for (int axis = 0; axis < lattice->dim && terms & TERM_DIFFUSION; axis++) {
        const ScalarCondition *ends = &scalar->conditions[2 * (ptrdiff_t)axis];
        const int fixed_ends = !!ends[0].value + !!ends[1].value;
        const int links = 2 + (lattice->cells[axis] > 1 ? fixed_ends > 0 : fixed_ends);
        rate += stiffening * links * scalar->settings->diffusivity / pow(flow->step_limit.narrowest[axis], 2);
    }
    return rate;
}

// values += weight * (result - kept * values)
static void take_in(Flow *flow, const Scalar *scalar, real weight, const real *result, real kept) {
    real *values = scalar->values;
    for (Row row = row_first(&flow->block, flow->block.box); row.valid; row_next(&row))
#pragma omp simd
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            values[i] += weight * (result[i] - kept * values[i]);
    scalar_fill_halo(flow, scalar, values);
}

static void step_explicitly(Flow *flow, Scalar *scalar, unsigned terms, Step span) {
    const int64_t stages = 1 + (int64_t)fmax(ceil(span.dt * stiffness(flow, scalar, terms)), 1);
    const double dt = span.dt / (double)(stages - 1);
    real *from = scalar->values;
    for (int64_t stage = 0; stage < stages; stage++) {
        real *to = flow->scratch[stage % 2];
        scalar_drive(flow, scalar, span.start + (double)stage * dt, false);
        if (stage > 0)
            scalar_fill_halo(flow, scalar, from);
        scalar_step_forward(flow, scalar, terms, dt, from, 1, to);
        from = to;
    }
    take_in(flow, scalar, 1 - 1 / (real)stages, from, 1);
}

// `spread` is the diffusivity times the step.
static void set_sinks(const Flow *flow, const Scalar *scalar, double spread) {
    const Solids *solids = &flow->solids;
    for (const CutCell *cell = solids->cells; cell < solids->cells + solids->cell_count; cell++)
        flow->sinks[cell->index] =
            cell->capacity - 1 +
            (scalar->conditions[FACE_COUNT + cell->obstacle].value ? (float)spread * cell->sink : 0);
}

static void solve_lines(Flow *flow, const Scalar *scalar, double dt, real *change) {
    const double spread = dt * scalar->settings->diffusivity;
    set_sinks(flow, scalar, spread);
    for (int axis = 0; axis < flow->block.dim; axis++) {
        const ScalarCondition *ends = &scalar->conditions[2 * (ptrdiff_t)axis];
        const LineSystem system = {
            axis,
            lattice_box(&flow->block.layout.lattice),
            flow->metrics.values[axis][METRIC_BELOW],
            flow->metrics.values[axis][METRIC_ABOVE],
            {ends[0].value ? LINE_END_ODD : LINE_END_EVEN, ends[1].value ? LINE_END_ODD : LINE_END_EVEN},
            flow->solids.apertures[axis],
            flow->sinks,
            spread / 2,
            1};
        lines_solve(flow->lines, &system, change);
    }
    for (size_t i = 0; i < flow->solids.cell_count; i++)
        flow->sinks[flow->solids.cells[i].index] = 0;
}

static bool keeps_bounds(Flow *flow, const Scalar *scalar, double dt, const real *change) {
    const Interval before = interval_join(scalar_interval(flow, scalar->values, NULL), scalar->imposed);
    const Interval after = scalar_interval(flow, scalar->values, change);
    double peaks[3][2] = {
        {-before.low, before.high}, {-scalar->supply.low, scalar->supply.high}, {-after.low, after.high}};
    team_max(flow->team, peaks[0], 3 * 2);
    const double slack = 4 * REAL_EPSILON * fmax(peaks[0][0], peaks[0][1]);
    return peaks[2][0] <= peaks[0][0] + dt * peaks[1][0] + slack &&
           peaks[2][1] <= peaks[0][1] + dt * peaks[1][1] + slack;
}

static void diffuse_implicitly(Flow *flow, Scalar *scalar, Step span) {
    const double dt = span.dt;
    real *change = flow->scratch[0];
    scalar_drive(flow, scalar, span.start + dt / 2, false);
    scalar_step_forward(flow, scalar, TERM_DIFFUSION, dt, scalar->values, 0, change);
    solve_lines(flow, scalar, dt, change);
    if (keeps_bounds(flow, scalar, dt, change))
        take_in(flow, scalar, 1, change, 0);
    else
        step_explicitly(flow, scalar, TERM_DIFFUSION, span);
}

void scalar_advance(Flow *flow, Scalar *scalar, Step span, bool is_first) {
    const int choice = flow->source.settings->diffusion;
    const double extra_stages = span.dt * stiffness(flow, scalar, TERM_DIFFUSION);
    if (!is_first && flow->solids.any_sweeps)
        scalar_drive(flow, scalar, span.start, true);
    if (choice == DIFFUSION_EXPLICIT || extra_stages <= (choice == DIFFUSION_AUTO ? IMPLICIT_COST : 0)) {
        step_explicitly(flow, scalar, TERM_ADVECTION | TERM_DIFFUSION, span);
    } else if (is_first) { // the halves mirror each other, which keeps the splitting second order
        step_explicitly(flow, scalar, TERM_ADVECTION, span);
        diffuse_implicitly(flow, scalar, span);
    } else {
        diffuse_implicitly(flow, scalar, span);
        step_explicitly(flow, scalar, TERM_ADVECTION, span);
    }
    if (!is_first)
        scalar_drive(flow, scalar, span.end, flow->solids.any_moves);
}
