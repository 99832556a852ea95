// Contacts as the solver holds them, with one in each lane, and the mechanics of their points. Everything is in the
// contact's own axes: the normal, and two tangents of which the second is z in 2D. Private to this folder.
#pragma once

#include "core/gather.h"
#include "rigid/slots.h"

enum { NORMAL };

typedef struct {
    Wide arm[3]; // from the first body's centre
    Wide first_gap, gap;
    Wide slack;                     // the overlap that is not pushed out
    Wide normal_mass, sliding_mass; // 0 in lanes that lack the point
} BatchPoint;

typedef struct {
    int32_t slots[2][LANES];
    int point_count;
    // A bit for each point that has had an impulse in some lane during this pass. The others need only be watched.
    unsigned awake;
    bool rebounds; // in some lane
    Wide axes[3][3], apart[3];
    Wide friction, restitution, thickness;
    Wide inverse_mass[2], inverse_inertia[2][6];
    Wide impulses[MOST_POINTS][3]; // on the first body, in a substep
    BatchPoint points[MOST_POINTS];
} Batch;

// Velocities or shifts of the two bodies.
typedef struct {
    Wide of[2][6];
} Twists;

KERNEL bool turns_about(int dim, int axis) {
    return dim == 3 || axis == 2;
}

KERNEL int symmetric_entry(int row, int column) {
    return row + column + (row && column);
}

KERNEL Wide batch_arm(const Batch *batch, int point, int side, int axis) {
    return side ? batch->points[point].arm[axis] - batch->apart[axis] : batch->points[point].arm[axis];
}

// How fast, or how far, the first body moves along an axis at a point, as seen from the second.
KERNEL Wide batch_slip(const Batch *batch, int point, const Twists *twists, int axis, int dim) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    Wide along[2];
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        along[side] = twists->of[side][LINEAR + axis];
        if (turns_about(dim, next))
            along[side] += twists->of[side][ANGULAR + next] * batch_arm(batch, point, side, last);
        if (turns_about(dim, last))
            along[side] -= twists->of[side][ANGULAR + last] * batch_arm(batch, point, side, next);
    }
    return along[0] - along[1];
}

// Gives the first body an impulse along an axis at a point, and the second its opposite.
KERNEL void batch_push(const Batch *batch, int point, Twists *twists, int axis, Wide impulse, int dim) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        const Wide own = side ? -impulse : impulse, *inverse = batch->inverse_inertia[side];
        twists->of[side][LINEAR + axis] += batch->inverse_mass[side] * own;
#pragma GCC unroll 3
        for (int about = dim == 3 ? 0 : 2; about < 3; about++) {
            Wide response = -(Wide){0};
            if (turns_about(dim, next))
                response += inverse[symmetric_entry(about, next)] * batch_arm(batch, point, side, last);
            if (turns_about(dim, last))
                response -= inverse[symmetric_entry(about, last)] * batch_arm(batch, point, side, next);
            twists->of[side][ANGULAR + about] += response * own;
        }
    }
}

// From the axes of the case, and back.
KERNEL void batch_inward(const Batch *batch, const Wide vector[3], Wide own[3], int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        own[axis] = dim == 3   ? wide_dot(batch->axes[axis], vector)
                    : axis < 2 ? batch->axes[axis][0] * vector[0] + batch->axes[axis][1] * vector[1]
                               : vector[2];
}

KERNEL void batch_add_outward(const Batch *batch, const Wide own[3], Wide vector[3], int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
#pragma GCC unroll 3
        for (int c = 0; c < dim; c++)
            vector[c] += own[axis] * batch->axes[axis][c];
    if (dim == 2)
        vector[2] += own[2];
}

// `gathered` keeps the records as they were.
KERNEL Twists batch_gather(const Batch *batch, const Oct records[], Wide gathered[2][8], int dim) {
    Twists twists;
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        gather_octs(records, sizeof(Oct), batch->slots[side], gathered[side]);
        batch_inward(batch, gathered[side] + LINEAR, twists.of[side] + LINEAR, dim);
        batch_inward(batch, gathered[side] + ANGULAR, twists.of[side] + ANGULAR, dim);
    }
    return twists;
}

// Only the change goes through the axes, so that their round-off leaves a body's own motion alone.
KERNEL void batch_scatter(const Batch *batch, Oct records[], Wide gathered[2][8], const Twists *before,
                          const Twists *after, int dim) {
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        Wide change[6];
#pragma GCC unroll 6
        for (int c = 0; c < 6; c++)
            change[c] = after->of[side][c] - before->of[side][c];
        batch_add_outward(batch, change + LINEAR, gathered[side] + LINEAR, dim);
        batch_add_outward(batch, change + ANGULAR, gathered[side] + ANGULAR, dim);
        gathered[side][6] = gathered[side][7] = (Wide){0};
        scatter_octs(records, sizeof(Oct), batch->slots[side], gathered[side]);
    }
}

// The gaps follow the bodies to first order, which is exact for a ball that rolls.
KERNEL void batch_follow(Batch *batch, const Slots *slots, int dim) {
    Wide gathered[2][8];
    const Twists shifts = batch_gather(batch, slots->shift, gathered, dim);
    for (int point = 0; point < batch->point_count; point++)
        batch->points[point].gap = batch->points[point].first_gap + batch_slip(batch, point, &shifts, NORMAL, dim);
}

// The overlap at which a point carries its impulse at rest.
KERNEL Wide batch_give(const Batch *batch, int point, const Substep *substep) {
    return batch->impulses[point][NORMAL] /
           ((real)(substep->frequency * substep->frequency * substep->dt) * batch->points[point].normal_mass);
}

// batch.c. Fills a batch from the listed contacts, and gives the bodies the impulses of a substep at their earlier
// forces.
void batch_load(Batch *batch, const Contact contacts[], const int32_t listed[LANES], Slots *slots,
                const Substep *substep, int dim);
// Gives them their forces and gaps. Returns how many carry a force.
int batch_store(const Batch *batch, Contact contacts[], const int32_t listed[LANES], real dt);
