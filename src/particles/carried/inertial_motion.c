// A drop under drag, gravity and buoyancy,
//
//     dx/dt = v,      dv/dt = k (u - v) + g (1 - fluid's density / drop's).
//
// A first pass with the fluid's velocity u held finds where the step ends, and a second with u linear in time from here
// to there takes it. Each is exact for the drag (see drag.h), so the scheme is second order and stable for any response
// time, and becomes Heun's for a tracer as that goes to zero.
//
// Where the loading is too heavy for the fluid to bear a step late, drops make only part of their change of velocity.
// They are then slower to respond, but keep their terminal velocity, and the fluid still gets exactly what they lose.
#include "particles/carried/inertial.h"
#include "particles/pushes.h"

// Drops are taken so many at a time, so that the passes over them stay in cache.
enum { BATCH = 16 * LANES };

// The chosen step lets a heavy loading slow the drops' response by this share of the time in which they cross a cell.
static const double ADDED_RESPONSE = 0.1;

typedef struct {
    _Alignas(SIMD_BYTES) real values[3][BATCH];
} BatchVector;

// The columns from some row on.
typedef struct {
    int64_t count;
    real *position[3], *velocity[3], *rate;
    const real *diameter;
    const int64_t *stuck;
    DragLaw law;
    real mass_factor, rate_factor, inverse_viscosity;
} Rows;

static Rows rows_from(const Drops *drops, int64_t first) {
    const Population *population = &drops->population;
    const FluidOutline *fluid = population->source.fluid;
    const Column *stuck = flight_stuck(drops->flight);
    const double density = population->sets->density;
    Rows rows = {population->store.rows.count - first,
                 .rate = column_reals(drops->rate, 0) + first,
                 .diameter = column_reals(population->diameter, 0) + first,
                 .stuck = stuck ? column_integers(stuck) + first : NULL,
                 .law = (DragLaw)drops->settings->drag,
                 .mass_factor = (real)(density * particle_volume(population->store.dim, 1)),
                 .rate_factor = (real)(18 * fluid->kinematic_viscosity * fluid->density / density),
                 .inverse_viscosity = (real)(1 / fluid->kinematic_viscosity)};
    for (int axis = 0; axis < population->store.dim; axis++) {
        rows.position[axis] = column_reals(population->store.position, axis) + first;
        rows.velocity[axis] = column_reals(population->velocity, axis) + first;
    }
    return rows;
}

KERNEL WideMask free_lanes(const Rows *rows, int64_t i) {
    WideMask is_free = wide_first(rows->count - i);
    for (int lane = 0; rows->stuck && lane < LANES; lane++)
        is_free[lane] = rows->stuck[i + lane] ? 0 : is_free[lane];
    return is_free;
}

KERNEL Wide masses(const Rows *rows, int64_t i, int dim) {
    const Wide diameter = wide_load(rows->diameter + i);
    return rows->mass_factor * diameter * diameter * (dim == 3 ? diameter : wide_fill(1));
}

KERNEL Drag drag_of(const Rows *rows, int64_t i) {
    const Wide diameter = wide_load(rows->diameter + i);
    return (Drag){rows->law, rows->rate_factor / (diameter * diameter), diameter * rows->inverse_viscosity};
}

static void welcome(const Drops *drops, int64_t first, WideMask is_new) {
    const int dim = drops->population.store.dim;
    const Rows rows = rows_from(drops, first);
    Wide flow[3], slip[3] = {0};
    carrier_velocity(drops->carrier, drops->population.time, LANES, rows.position, WIDE_ARRAYS(flow));
    for (int axis = 0; axis < dim; axis++) {
        const Wide given = wide_load(rows.velocity[axis]);
        const Wide velocity = wide_select(wide_abs(given) >= 0, given, flow[axis]); // NaN asks for the latter
        wide_store(rows.velocity[axis], velocity);
        slip[axis] = flow[axis] - velocity;
    }
    const Drag drag = drag_of(&rows, 0);
    wide_store(rows.rate, wide_select(is_new, drag_rate(&drag, slip, 3).rate, wide_load(rows.rate)));
}

KERNEL void survey(Drops *drops, double peaks[4], int dim) {
    const Rows rows = rows_from(drops, 0);
    if (drops->is_two_way)
        loading_begin(&drops->loading, rows.count, rows.position);
    Wide speeds[3] = {0}, least_rate = wide_fill(INFINITY);
    for (int64_t i = 0; i < rows.count; i += LANES) {
        const WideMask is_free = free_lanes(&rows, i);
        const WideMask is_new = wide_first(rows.count - i) & (wide_load(rows.rate + i) == 0);
        if (!wide_all(~is_new))
            welcome(drops, i, is_new);
        const Wide rate = wide_load(rows.rate + i);
        least_rate = wide_select(is_free, wide_min(least_rate, rate), least_rate);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            speeds[axis] = wide_max(speeds[axis], wide_keep(wide_abs(wide_load(rows.velocity[axis] + i)), is_free));
        if (drops->is_two_way)
            loading_add(&drops->loading, i, wide_keep(masses(&rows, i, dim), is_free), rate);
    }
    for (int axis = 0; axis < 3; axis++)
        peaks[axis] = wide_largest(speeds[axis]);
    peaks[3] = wide_largest(1 / least_rate);
}

// The cells that the fastest drops cross in unit time, or would by falling through one.
static double crossing_rate(const DropMotion *motion, const Lattice *lattice) {
    double rate = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        rate = larger(rate, motion->speed[axis] / lattice->spacing[axis] +
                                sqrt(motion->gravity[axis] / lattice->spacing[axis]));
    return rate;
}

void drops_forget_drag(Drops *drops) {
    memset(rows_from(drops, 0).rate, 0, (size_t)drops->population.store.rows.count * sizeof(real));
}

void drops_survey(Drops *drops) {
    Population *population = &drops->population;
    double peaks[4];
    if (population->store.dim == 3)
        survey(drops, peaks, 3);
    else
        survey(drops, peaks, 2);
    team_max(population->team, peaks, LENGTH(peaks));

    DropMotion *motion = &drops->motion;
    const Vector gravity = population_gravity(population, population->time);
    *motion = (DropMotion){{peaks[0], peaks[1], peaks[2]}, peaks[3]};
    for (int axis = 0; axis < 3; axis++)
        motion->gravity[axis] = fabs(drops->unbuoyed * gravity.at[axis]);
    const double crossings = crossing_rate(motion, &population->source.fluid->layout->lattice);
    if (drops->is_two_way)
        motion->loading = loading_finish(&drops->loading, ADDED_RESPONSE / crossings);
}

// A batch within a step.
typedef struct {
    Rows rows;
    int64_t first;
    real dt, whole_dt;
    real fall[3];                            // the velocity that gravity adds
    const Quad *pushes;                      // of all rows; may be NULL
    BatchVector flow, later;                 // the fluid's velocity at the start, and at the end
    _Alignas(SIMD_BYTES) real shares[BATCH]; // of their changes of velocity that the loading allows
    Wide impulses[BATCH / LANES][4];
    Footprints ends[BATCH / LANES];
} Batch;

// The velocity that all but the drag adds.
KERNEL void find_fall(const Batch *batch, int64_t i, Wide fall[4]) {
    if (batch->pushes)
        wide_load_quads(batch->pushes + batch->first + i, fall);
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        fall[axis] = batch->pushes ? batch->fall[axis] + batch->dt * fall[axis] : wide_fill(batch->fall[axis]);
}

KERNEL void predict(Batch *batch, int dim) {
    const Rows *rows = &batch->rows;
    for (int64_t i = 0; i < rows->count; i += LANES) {
        const Decay decay = decay_over(wide_keep(wide_load(rows->rate + i), free_lanes(rows, i)) * batch->dt);
        Wide fall[4];
        find_fall(batch, i, fall);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++) {
            const Wide flow = wide_load(batch->flow.values[axis] + i);
            const Wide slip = decay_mean(&decay, flow - wide_load(rows->velocity[axis] + i), -fall[axis]);
            wide_store(batch->later.values[axis] + i, wide_load(rows->position[axis] + i) + batch->dt * (flow - slip));
        }
    }
}

KERNEL void find_slip(const Batch *batch, int64_t i, const Wide fall[3], Wide slip[3], Wide push[3], int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const Wide flow = wide_load(batch->flow.values[axis] + i);
        slip[axis] = flow - wide_load(batch->rows.velocity[axis] + i);
        push[axis] = wide_load(batch->later.values[axis] + i) - flow - fall[axis];
    }
}

KERNEL void renew_rates(const Batch *batch, int dim) {
    const Rows *rows = &batch->rows;
    for (int64_t i = 0; i < rows->count && rows->law != DRAG_STOKES; i += LANES) {
        const Drag drag = drag_of(rows, i);
        Wide fall[4], slip[3], push[3];
        find_fall(batch, i, fall);
        find_slip(batch, i, fall, slip, push, dim);
        wide_store(rows->rate + i,
                   drag_solve(&drag, slip, push, batch->dt, wide_load(rows->rate + i), free_lanes(rows, i), dim));
    }
}

// The impulse goes where the drop ends up, which is nearest to where it will be when the fluid takes it.
KERNEL void correct(const Drops *drops, Batch *batch, int64_t i, int dim) {
    const Rows *rows = &batch->rows;
    const WideMask is_free = free_lanes(rows, i);
    const Decay decay = decay_over(wide_keep(wide_load(rows->rate + i), is_free) * batch->dt);
    Wide fall[4], slip[3], push[3], *impulse = batch->impulses[i / LANES];
    const Wide share = drops->is_two_way ? wide_load(batch->shares + i) : wide_fill(1);
    find_fall(batch, i, fall);
    find_slip(batch, i, fall, slip, push, dim);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        const Wide start = wide_load(rows->velocity[axis] + i), later = wide_load(batch->later.values[axis] + i);
        const Wide mean =
            (wide_load(batch->flow.values[axis] + i) + later) / 2 - decay_mean(&decay, slip[axis], push[axis]);
        const Wide end = later - decay_end(&decay, slip[axis], push[axis]);
        const Wide velocity = wide_select(is_free, end + (1 - share) * (start - end), start);
        const Wide move = batch->dt * (mean + (1 - share) * (start - mean));
        wide_store(rows->velocity[axis] + i, velocity);
        wide_store(rows->position[axis] + i, wide_load(rows->position[axis] + i) + wide_keep(move, is_free));
        impulse[axis] = wide_keep(masses(rows, i, dim) * (fall[axis] - (velocity - start)), is_free);
    }
    if (drops->is_two_way) {
        batch->ends[i / LANES] = deposit_locate(&drops->deposit, rows->position, i);
        deposit_prefetch(&drops->deposit, &batch->ends[i / LANES], drops->impulse);
    }
}

KERNEL void move_batch(Drops *drops, Batch *batch, Step part, int dim) {
    real *const flow[3] = {batch->flow.values[0], batch->flow.values[1], batch->flow.values[2]};
    real *const later[3] = {batch->later.values[0], batch->later.values[1], batch->later.values[2]};
    carrier_velocity(drops->carrier, part.start, batch->rows.count, batch->rows.position, flow);
    predict(batch, dim);
    carrier_velocity(drops->carrier, part.end, batch->rows.count, later, later);
    renew_rates(batch, dim);
    if (drops->is_two_way)
        loading_allow(&drops->loading, batch->first, batch->rows.count, batch->whole_dt, batch->shares);
    for (int64_t i = 0; i < batch->rows.count; i += LANES)
        correct(drops, batch, i, dim);
    for (int64_t i = 0; i < batch->rows.count && drops->is_two_way; i += LANES)
        deposit_add(&drops->deposit, &batch->ends[i / LANES], drops->impulse, batch->impulses[i / LANES]);
}

void drops_move(Drops *drops, Step part, double whole_dt) {
    Population *population = &drops->population;
    const Vector gravity = population_gravity(population, part.start + part.dt / 2);
    Batch batch = {.dt = (real)part.dt, .whole_dt = (real)whole_dt};
    batch.pushes = population_find_pushes(population, population->velocity, part.start + part.dt / 2, part.dt / 2);
    for (int axis = 0; axis < 3; axis++)
        batch.fall[axis] = (real)(drops->unbuoyed * gravity.at[axis] * part.dt);
    for (; batch.first < population->store.rows.count; batch.first += BATCH) {
        batch.rows = rows_from(drops, batch.first);
        batch.rows.count = batch.rows.count < BATCH ? batch.rows.count : BATCH;
        if (population->store.dim == 3)
            move_batch(drops, &batch, part, 3);
        else
            move_batch(drops, &batch, part, 2);
    }
}
