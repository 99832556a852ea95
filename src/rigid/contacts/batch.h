// Contacts as the solver holds them, with one in each lane, and the mechanics of their points. Private to this folder.
//
// A contact has axes of its own: the normal, and two tangents of which the second is z in 2D. They start at its first
// point, and the others are moved along the normal into the same plane. Of the six parts of the bodies' relative twist,
// three then tell how all points press, and the other three how they slip.
#pragma once

#include "core/gather.h"
#include "rigid/slots.h"

enum { NORMAL };

typedef struct {
    Wide place[2]; // along the tangents
    Wide first_gap, gap;
    Wide normal_mass, sliding_mass; // 0 in lanes that lack the point
    Wide slack;                     // the overlap that is not pushed out
    Wide impulse[3];                // on the first body, in a substep
} BatchPoint;

typedef struct {
    int32_t slots[2][LANES];
    BatchPoint *points;
    int point_count;
    // A bit for each point that has had an impulse in some lane during this pass. The others need only be watched.
    unsigned awake;
    bool rebounds;     // in some lane
    bool starts_group; // of batches that share no body
    // These three are in the axes of the case, and the arms lead from each body's centre to the first point.
    Wide axes[3][3], arms[2][3], mobilities[2][INVERSE_MASS + 1];
    Wide response[21]; // of the relative twist to a wrench: the lower triangle of that matrix
    Wide friction, restitution, thickness;
} Batch;

// A batch's part in an impact, which has impulses of its own.
typedef struct {
    Wide allowances[MOST_POINTS]; // the speed of approach that may remain
    Wide shares[MOST_POINTS];     // of the impulse that stops a point, that which makes it rebound
    Wide least[MOST_POINTS];      // normal impulses
    Wide impulses[MOST_POINTS][3];
} Impact;

// A twist or a wrench, with its LINEAR and its ANGULAR part.
typedef struct {
    Wide at[6];
} Six;

typedef enum { PRESSING, SLIPPING } Half;

KERNEL bool part_exists(int part, int dim) {
    return dim == 3 || part < 2 || part == ANGULAR + 2;
}

KERNEL bool part_is_in(int part, Half half, int dim) {
    return part_exists(part, dim) && (part == LINEAR + NORMAL || part > ANGULAR + NORMAL) == (half == PRESSING);
}

KERNEL int response_entry(int a, int b) {
    return a < b ? b * (b + 1) / 2 + a : a * (a + 1) / 2 + b;
}

// The compiler drops an addition to a zero only if that is negative.
KERNEL Six six_of_zeros(void) {
    const Wide zero = -(Wide){0};
    return (Six){{zero, zero, zero, zero, zero, zero}};
}

// The velocity along an axis at the end of an arm. One that is `flat` has no part along the normal.
KERNEL Wide twist_at(const Six *twist, const Wide arm[3], bool flat, int axis, int dim) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    Wide along = twist->at[LINEAR + axis];
    if (part_exists(ANGULAR + next, dim) && !(flat && last == NORMAL))
        along += twist->at[ANGULAR + next] * arm[last];
    if (part_exists(ANGULAR + last, dim) && !(flat && next == NORMAL))
        along -= twist->at[ANGULAR + last] * arm[next];
    return along;
}

// Adds the moment of an impulse along an axis there.
KERNEL void wrench_add_moment(Six *wrench, const Wide arm[3], bool flat, int axis, Wide impulse, int dim) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    if (part_exists(ANGULAR + next, dim) && !(flat && last == NORMAL))
        wrench->at[ANGULAR + next] += impulse * arm[last];
    if (part_exists(ANGULAR + last, dim) && !(flat && next == NORMAL))
        wrench->at[ANGULAR + last] -= impulse * arm[next];
}

// How fast, or how far, the first body moves along an axis at a point, as seen from the second.
KERNEL Wide point_slip(const BatchPoint *point, const Six *twist, int axis, int dim) {
    return twist_at(twist, (Wide[3]){{0}, point->place[0], point->place[1]}, true, axis, dim);
}

KERNEL void point_push(const BatchPoint *point, Six *wrench, int axis, Wide impulse, int dim) {
    wrench->at[LINEAR + axis] += impulse;
    wrench_add_moment(wrench, (Wide[3]){{0}, point->place[0], point->place[1]}, true, axis, impulse, dim);
}

KERNEL void point_push_all(const BatchPoint *point, Six *wrench, const Wide impulse[3], int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        point_push(point, wrench, axis, impulse[axis], dim);
}

// The overlap at which a point carries its impulse at rest.
KERNEL Wide point_give(const BatchPoint *point, const Substep *substep) {
    return point->impulse[NORMAL] /
           ((real)(substep->frequency * substep->frequency * substep->dt) * point->normal_mass);
}

// Adds to one half of the relative twist what one half of a wrench does to it.
KERNEL void batch_respond(const Batch *batch, const Six *wrench, Half cause, Six *twist, Half effect, int dim) {
#pragma GCC unroll 6
    for (int row = 0; row < 6; row++)
#pragma GCC unroll 6
        for (int column = 0; column < 6; column++)
            if (part_is_in(row, effect, dim) && part_is_in(column, cause, dim))
                twist->at[row] += batch->response[response_entry(row, column)] * wrench->at[column];
}

// From the axes of the case, and back.
KERNEL void batch_inward(const Batch *batch, const Wide vector[3], Wide own[3], int dim) {
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++)
        own[axis] = dim == 3   ? wide_dot(batch->axes[axis], vector)
                    : axis < 2 ? batch->axes[axis][0] * vector[0] + batch->axes[axis][1] * vector[1]
                               : vector[2];
}

KERNEL void batch_outward(const Batch *batch, const Wide own[3], Wide vector[3], int dim) {
#pragma GCC unroll 3
    for (int c = 0; c < 3; c++) {
        const Wide in_plane = own[0] * batch->axes[0][c] + own[1] * batch->axes[1][c];
        vector[c] = dim == 3 ? in_plane + own[2] * batch->axes[2][c] : c < 2 ? in_plane : own[2];
    }
}

// The relative twist, from the slots' velocities or shifts.
KERNEL Six batch_gather(const Batch *batch, const Oct records[], int dim) {
    Six relative = six_of_zeros(), own;
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        Wide parts[8];
        gather_octs(records, sizeof(Oct), batch->slots[side], parts);
        const Six body = {{parts[0], parts[1], parts[2], parts[3], parts[4], parts[5]}};
#pragma GCC unroll 6
        for (int part = 0; part < 6; part++) {
            const Wide value = part < dim ? twist_at(&body, batch->arms[side], false, part, dim) : body.at[part];
            relative.at[part] = side ? relative.at[part] - value : value;
        }
    }
    batch_inward(batch, relative.at + LINEAR, own.at + LINEAR, dim);
    batch_inward(batch, relative.at + ANGULAR, own.at + ANGULAR, dim);
    return own;
}

// In the axes of the case, and about one body's centre.
KERNEL Six batch_wrench_at_centre(const Batch *batch, const Six *wrench, int side, int dim) {
    Six moved;
    batch_outward(batch, wrench->at + LINEAR, moved.at + LINEAR, dim);
    batch_outward(batch, wrench->at + ANGULAR, moved.at + ANGULAR, dim);
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++)
        wrench_add_moment(&moved, batch->arms[side], false, axis, moved.at[LINEAR + axis], dim);
    return moved;
}

// The change of a body's spin, from an angular impulse. Both are in the axes of the case.
KERNEL void batch_spin_from(const Batch *batch, int side, const Wide impulse[3], Wide spin[3], int dim) {
    const Wide *inverse = batch->mobilities[side];
#pragma GCC unroll 3
    for (int row = 0; row < 3; row++) {
        const Wide about_z = inverse[mobility_entry(row, 2)] * impulse[2];
        spin[row] = dim == 3 ? about_z + inverse[mobility_entry(row, 0)] * impulse[0] +
                                   inverse[mobility_entry(row, 1)] * impulse[1]
                    : row == 2 ? about_z
                               : (Wide){0};
    }
}

// Gives the first body a wrench, and the second its opposite.
KERNEL void batch_apply(const Batch *batch, const Six *wrench, Oct velocities[], int dim) {
    const Six moved[2] = {batch_wrench_at_centre(batch, wrench, 0, dim), batch_wrench_at_centre(batch, wrench, 1, dim)};
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        Wide parts[8] = {0};
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            parts[LINEAR + axis] = batch->mobilities[side][INVERSE_MASS] * moved[side].at[LINEAR + axis];
        batch_spin_from(batch, side, moved[side].at + ANGULAR, parts + ANGULAR, dim);
        add_to_octs(velocities, batch->slots[side], side ? -1 : 1, parts);
    }
}

// batch.c. Fills a batch that has room for its points from the listed contacts, and gives the bodies the impulses of a
// substep at their earlier forces.
void batch_load(Batch *batch, const Contact contacts[], const int32_t listed[LANES], Slots *slots,
                const Substep *substep, int dim);
// Makes it act on other mobilities of the slots.
void batch_weigh(Batch *batch, const Oct mobilities[], int dim);
// Gives the contacts their forces and gaps. Returns how many carry a force.
int batch_store(const Batch *batch, Contact contacts[], const int32_t listed[LANES], real dt);

// sweep.c. The most batches in a group.
enum { GROUP_SIZE = 4 };
// Only SWEEP_IMPACT uses the impacts. SWEEP_RIGID returns the largest change of velocity that it made along a normal.
double batch_sweep_all(Batch batches[], Impact impacts[], int64_t count, Slots *slots, const Substep *substep,
                       SweepKind kind, int dim);
