// Contact and Coulomb friction at each point, as a complementarity problem for the impulse p and the slip u:
//     0 <= p_n,  0 <= u_n + gap / dt,  and one of them is zero;      |p_t| <= friction p_n,  against u_t
// It is solved by projected Gauss-Seidel, with a contact in each lane. Each point of a contact waits for the one
// before, so the batches of a group take turns.
#include "rigid/contacts/batch.h"

// A batch during a sweep.
typedef struct {
    Batch *batch;
    Impact *impact;
    const Batch *later; // in the next group. The processor does not foresee such jumps, so it is fetched meanwhile
    Six twist, wrench;  // the relative velocity, and what the sweep has added to the impulses
} Turn;

typedef struct {
    real inverse_dt;
    Softness softness;
    Wide residual;
} Sweep;

KERNEL Wide *impulse_of(const Turn *turn, int point, SweepKind kind) {
    return kind == SWEEP_IMPACT ? turn->impact->impulses[point] : turn->batch->points[point].impulse;
}

KERNEL void add_wrench(Turn *turn, const Six *wrench, Half half, int dim) {
    Six twist = turn->twist;
    batch_respond(turn->batch, wrench, half, &twist, half, dim);
#pragma GCC unroll 6
    for (int part = 0; part < 6; part++)
        if (part_is_in(part, half, dim)) {
            turn->twist.at[part] = twist.at[part];
            turn->wrench.at[part] += wrench->at[part];
        }
}

// The change of the normal impulse that would meet its row. An open gap may close within the substep, and no more.
KERNEL Wide wanted_impulse(const Sweep *sweep, const Turn *turn, int point, Wide slip, SweepKind kind) {
    const BatchPoint *own = &turn->batch->points[point];
    if (kind == SWEEP_IMPACT)
        return -own->normal_mass * (slip + turn->impact->allowances[point]);
    const WideMask is_open = own->gap > 0;
    const Wide impulse = own->impulse[NORMAL], allowance = wide_keep(own->gap * sweep->inverse_dt, is_open);
    // The rigid sweep leaves it to the next substep to slow down what is coming, as that may rebound.
    if (kind == SWEEP_RIGID)
        return wide_keep(-own->normal_mass * (slip + allowance), ~is_open | (impulse > 0));
    const Wide push = wide_min((Wide){0}, own->gap + own->slack) * sweep->softness.rate;
    const Wide leak = wide_keep(wide_fill(sweep->softness.leak), ~is_open);
    return (leak - 1) * own->normal_mass * (slip + (allowance + push)) - leak * impulse;
}

KERNEL void press(Sweep *sweep, Turn *turn, int point, SweepKind kind, int dim) {
    const BatchPoint *own = &turn->batch->points[point];
    const Wide slip = point_slip(own, &turn->twist, NORMAL, dim),
               wanted = wanted_impulse(sweep, turn, point, slip, kind);
    if (!(turn->batch->awake >> point & 1)) {
        if (!wide_bits(wanted > 0))
            return;
        turn->batch->awake |= 1U << point;
    }
    const Wide least = kind == SWEEP_IMPACT ? turn->impact->least[point] : (Wide){0};
    Six wrench = six_of_zeros();
    point_push(own, &wrench, NORMAL, projected_above(impulse_of(turn, point, kind) + NORMAL, wanted, least), dim);
    add_wrench(turn, &wrench, PRESSING, dim);
    if (kind == SWEEP_RIGID)
        sweep->residual =
            wide_max(sweep->residual,
                     wide_keep(wide_abs(point_slip(own, &turn->twist, NORMAL, dim) - slip), own->normal_mass > 0));
}

KERNEL void rub(Turn *turn, int point, SweepKind kind, int dim) {
    const BatchPoint *own = &turn->batch->points[point];
    Wide change[2], *impulse = impulse_of(turn, point, kind);
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        change[axis - 1] = -own->sliding_mass * point_slip(own, &turn->twist, axis, dim);
    projected_within(impulse + 1, change, dim - 1, turn->batch->friction * impulse[NORMAL]);
    Six wrench = six_of_zeros();
#pragma GCC unroll 2
    for (int axis = 1; axis < dim; axis++)
        point_push(own, &wrench, axis, change[axis - 1], dim);
    add_wrench(turn, &wrench, SLIPPING, dim);
}

// The gaps follow the bodies to first order, which is exact for a ball that rolls. Returns whether any is closed.
KERNEL bool follow(Batch *batch, const Slots *slots, int dim) {
    const Six shift = batch_gather(batch, slots->shift, dim);
    WideMask is_closed = wide_first(0);
    for (BatchPoint *own = batch->points, *end = own + batch->point_count; own < end; own++) {
        own->gap = own->first_gap + point_slip(own, &shift, NORMAL, dim);
        is_closed |= (own->gap <= 0) & (own->normal_mass > 0);
    }
    return wide_bits(is_closed);
}

// Asks for one of MOST_POINTS slices of some memory, which spreads the waiting over the work.
KERNEL void fetch(const void *first, size_t bytes, int slice) {
    const size_t lines = (bytes / MOST_POINTS + CACHE_LINE - 1) / CACHE_LINE;
#pragma GCC unroll 16
    for (size_t line = 0; line < lines; line++)
        __builtin_prefetch((const char *)first + (slice * lines + line) * CACHE_LINE);
}

KERNEL void press_all(Sweep *sweep, Turn *first, Turn *end, SweepKind kind, int dim) {
    for (int point = 0; point < MOST_POINTS; point++)
        for (Turn *turn = first; turn < end; turn++) {
            fetch(turn->later + 1, offsetof(Batch, mobilities), point);
            if (point < turn->later->point_count)
                fetch(turn->later->points, MOST_POINTS * sizeof(BatchPoint), point);
            if (point < turn->batch->point_count)
                press(sweep, turn, point, kind, dim);
        }
}

KERNEL void rub_all(Turn *first, Turn *end, SweepKind kind, int dim) {
    for (int point = 0; point < MOST_POINTS; point++)
        for (Turn *turn = first; turn < end; turn++) {
            if (turn->later->awake)
                fetch(turn->later->mobilities, sizeof(Batch) - offsetof(Batch, mobilities), point);
            if (turn->batch->awake >> point & 1)
                rub(turn, point, kind, dim);
        }
}

KERNEL void take_turns(Sweep *sweep, Turn *first, Turn *end, Slots *slots, SweepKind kind, int dim) {
    press_all(sweep, first, end, kind, dim);
    for (Turn *turn = first; turn < end; turn++)
        if (turn->batch->awake)
            batch_respond(turn->batch, &turn->wrench, PRESSING, &turn->twist, SLIPPING, dim);
    rub_all(first, end, kind, dim);
    for (Turn *turn = first; turn < end; turn++)
        if (turn->batch->awake)
            batch_apply(turn->batch, &turn->wrench, slots->velocity, dim);
}

KERNEL double sweep_as(Batch batches[], Impact impacts[], int64_t count, Slots *slots, const Substep *substep,
                       SweepKind kind, int dim) {
    Sweep sweep = {(real)(1 / substep->dt), substep->softness};
    Turn turns[GROUP_SIZE], *end = turns;
    for (int64_t i = 0; i < count; i++) {
        Batch *batch = &batches[i];
        if (kind != SWEEP_RIGID || follow(batch, slots, dim) || batch->awake) {
            end->batch = batch;
            end->later = i + GROUP_SIZE < count ? batch + GROUP_SIZE : batch;
            end->impact = kind == SWEEP_IMPACT ? &impacts[i] : NULL;
            end->twist = batch_gather(batch, slots->velocity, dim);
            end++->wrench = six_of_zeros();
        }
        if (i + 1 == count || batch[1].starts_group) {
            take_turns(&sweep, turns, end, slots, kind, dim);
            end = turns;
        }
    }
    return wide_largest(sweep.residual);
}

KERNEL double sweep_in(Batch batches[], Impact impacts[], int64_t count, Slots *slots, const Substep *substep,
                       SweepKind kind, int dim) {
    return kind == SWEEP_SOFT    ? sweep_as(batches, impacts, count, slots, substep, SWEEP_SOFT, dim)
           : kind == SWEEP_RIGID ? sweep_as(batches, impacts, count, slots, substep, SWEEP_RIGID, dim)
                                 : sweep_as(batches, impacts, count, slots, substep, SWEEP_IMPACT, dim);
}

double batch_sweep_all(Batch batches[], Impact impacts[], int64_t count, Slots *slots, const Substep *substep,
                       SweepKind kind, int dim) {
    return dim == 3 ? sweep_in(batches, impacts, count, slots, substep, kind, 3)
                    : sweep_in(batches, impacts, count, slots, substep, kind, 2);
}
