// From contacts to batches and back.
#include "rigid/contacts/batch.h"

// The reals of a Contact, with one in each lane.
typedef struct {
    Wide arms[3][MOST_POINTS], gaps[MOST_POINTS];
    Wide normal[3], friction, apart[3], restitution;
    Wide forces[3][MOST_POINTS];
    Wide count, thickness, wear, is_kept;
} WideContact;

_Static_assert(sizeof(WideContact) == LANES * offsetof(Contact, partner), "the two have the same layout");

// Without a branch: Duff and others (2017).
KERNEL void set_axes(Batch *batch, const Wide n[3], int dim) {
    const Wide one = wide_fill(1), sign = wide_select(n[2] < 0, -one, one);
    const Wide a = -1 / (sign + n[2]), b = n[0] * n[1] * a;
    const Wide in_space[3][3] = {
        {n[0], n[1], n[2]}, {1 + sign * n[0] * n[0] * a, sign * b, -sign * n[0]}, {b, sign + n[1] * n[1] * a, -n[1]}};
    const Wide in_plane[3][3] = {{n[0], n[1]}, {-n[1], n[0]}, {{0}, {0}, one}};
    memcpy(batch->axes, dim == 3 ? in_space : in_plane, sizeof batch->axes);
}

// Adds one body's part of J M^-1 J^T, where the rows of J are the parts of a wrench.
KERNEL void add_response(Batch *batch, int side, int dim) {
    Wide moments[6][3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        wide_cross(batch->arms[side], batch->axes[axis], moments[LINEAR + axis]);
        memcpy(moments[ANGULAR + axis], batch->axes[axis], sizeof batch->axes[axis]);
    }
#pragma GCC unroll 6
    for (int row = 0; row < 6; row++) {
        Wide spin[3];
        batch_spin_from(batch, side, moments[row], spin, dim);
#pragma GCC unroll 6
        for (int column = 0; column <= row; column++) {
            if (!part_exists(row, dim) || !part_exists(column, dim))
                continue;
            Wide *entry = &batch->response[response_entry(row, column)], own = wide_dot(spin, moments[column]);
            if (row == column && row < ANGULAR)
                own += batch->mobilities[side][INVERSE_MASS];
            *entry = side ? *entry + own : own;
        }
    }
}

// The change of the relative twist's half that a unit impulse along an axis makes.
KERNEL Six response_to(const Batch *batch, const BatchPoint *point, int axis, int dim) {
    const Half half = axis == NORMAL ? PRESSING : SLIPPING;
    Six wrench = six_of_zeros(), twist = six_of_zeros();
    point_push(point, &wrench, axis, wide_fill(1), dim);
    batch_respond(batch, &wrench, half, &twist, half, dim);
    return twist;
}

// Friction has one mass for both tangents, that of the more mobile direction. With two, its solution would not oppose
// the slip.
KERNEL void weigh_point(const Batch *batch, BatchPoint *point, int dim) {
    const WideMask exists = point->normal_mass > 0;
    const Six pressed = response_to(batch, point, NORMAL, dim), first = response_to(batch, point, 1, dim);
    Wide sliding = point_slip(point, &first, 1, dim);
    if (dim == 3) {
        const Six second = response_to(batch, point, 2, dim);
        const Wide half = (sliding - point_slip(point, &second, 2, dim)) / 2, mixed = point_slip(point, &first, 2, dim);
        sliding += wide_sqrt(half * half + mixed * mixed) - half;
    }
    point->normal_mass = wide_keep(1 / point_slip(point, &pressed, NORMAL, dim), exists);
    point->sliding_mass = wide_keep(1 / sliding, exists);
}

KERNEL void weigh(Batch *batch, const Oct mobilities[], int dim) {
#pragma GCC unroll 2
    for (int side = 0; side < 2; side++) {
        Wide parts[8];
        gather_octs(mobilities, sizeof(Oct), batch->slots[side], parts);
#pragma GCC unroll 7
        for (int part = 0; part <= INVERSE_MASS; part++)
            batch->mobilities[side][part] = parts[part];
        add_response(batch, side, dim);
    }
    for (int point = 0; point < batch->point_count; point++)
        weigh_point(batch, &batch->points[point], dim);
}

void batch_weigh(Batch *batch, const Oct mobilities[], int dim) {
    dim == 3 ? weigh(batch, mobilities, 3) : weigh(batch, mobilities, 2);
}

KERNEL void load_point(Batch *batch, int point, const WideContact *contact, const Substep *substep, int dim) {
    BatchPoint *own = &batch->points[point];
    Wide offset[3], place[3], impulse[3];
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = contact->arms[axis][point] - batch->arms[0][axis];
        impulse[axis] = (real)substep->dt * contact->forces[axis][point];
    }
    batch_inward(batch, offset, place, dim);
    own->place[0] = place[1], own->place[1] = place[2];
    batch_inward(batch, impulse, own->impulse, dim);
    own->impulse[NORMAL] = wide_max((Wide){0}, own->impulse[NORMAL]);
    batch->awake |= (unsigned)(wide_bits((impulse[0] != 0) | (impulse[1] != 0) | (impulse[2] != 0)) != 0) << point;
    own->first_gap = own->gap = contact->gaps[point];
    own->normal_mass = wide_keep(wide_fill(1), contact->count > (real)point); // until it is weighed
}

KERNEL void start_warm(const Batch *batch, Slots *slots, int dim) {
    Six wrench = {0};
    for (const BatchPoint *own = batch->points; own < batch->points + batch->point_count; own++)
        point_push_all(own, &wrench, own->impulse, dim);
    batch_apply(batch, &wrench, slots->velocity, dim);
}

KERNEL void load(Batch *batch, const Contact contacts[], const int32_t listed[LANES], Slots *slots,
                 const Substep *substep, int dim) {
    WideContact contact;
    for (size_t part = 0; part < sizeof contact / sizeof(Wide); part += 8)
        gather_octs((const real *)contacts + part, sizeof(Contact), listed, (Wide *)&contact + part);
    for (int lane = 0; lane < LANES; lane++)
        for (int side = 0; side < 2; side++)
            batch->slots[side][lane] = contacts[listed[lane]].slots[side];
    batch->point_count = 0;
    batch->awake = 0;
    while (wide_bits(contact.count > (real)batch->point_count))
        batch->point_count++;
    batch->rebounds = wide_bits(contact.restitution > 0);
    batch->friction = contact.friction;
    batch->restitution = contact.restitution;
    batch->thickness = contact.thickness;
    set_axes(batch, contact.normal, dim);
    for (int axis = 0; axis < 3; axis++) {
        batch->arms[0][axis] = contact.arms[axis][0];
        batch->arms[1][axis] = contact.arms[axis][0] - contact.apart[axis];
    }
    for (int point = 0; point < batch->point_count; point++)
        load_point(batch, point, &contact, substep, dim);
    batch_weigh(batch, slots->mobility, dim);
    for (BatchPoint *own = batch->points; own < batch->points + batch->point_count; own++)
        own->slack = (real)substep->forgiveness * wide_max((Wide){0}, -own->gap - point_give(own, substep));
    if (batch->awake)
        start_warm(batch, slots, dim);
}

void batch_load(Batch *batch, const Contact contacts[], const int32_t listed[LANES], Slots *slots,
                const Substep *substep, int dim) {
    dim == 3 ? load(batch, contacts, listed, slots, substep, 3) : load(batch, contacts, listed, slots, substep, 2);
}

int batch_store(const Batch *batch, Contact contacts[], const int32_t listed[LANES], real dt) {
    Wide parts[4][MOST_POINTS] = {0}, load = {0}; // the forces by axis, and the gaps
    for (int point = 0; point < batch->point_count; point++) {
        Wide impulse[3];
        batch_outward(batch, batch->points[point].impulse, impulse, 3);
        for (int axis = 0; axis < 3; axis++)
            parts[axis][point] = impulse[axis] * (1 / dt);
        parts[3][point] = batch->points[point].gap;
        load += batch->points[point].impulse[NORMAL];
    }
    for (int part = 0; part < 4; part++) {
        Quad quads[LANES];
        wide_store_quads(quads, parts[part]);
        for (int lane = 0; lane < LANES; lane++)
            *(part < 3 ? &contacts[listed[lane]].forces[part] : &contacts[listed[lane]].gaps) = quads[lane];
    }
    return __builtin_popcount(wide_bits(load > 0));
}
