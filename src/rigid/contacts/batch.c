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

KERNEL void load_mobility(Batch *batch, int side, const Slots *slots, int dim) {
    Wide mobility[8], halfway[3][3];
    gather_octs(slots->mobility, sizeof(Oct), batch->slots[side], mobility);
    batch->inverse_mass[side] = mobility[INVERSE_MASS];
    for (int row = 0; row < 3; row++)
        batch_inward(batch,
                     (Wide[]){mobility[symmetric_entry(row, 0)], mobility[symmetric_entry(row, 1)],
                              mobility[symmetric_entry(row, 2)]},
                     halfway[row], dim);
    for (int column = 0; column < 3; column++) {
        Wide own[3];
        batch_inward(batch, (Wide[]){halfway[0][column], halfway[1][column], halfway[2][column]}, own, dim);
        for (int row = 0; row <= column; row++)
            batch->inverse_inertia[side][symmetric_entry(row, column)] = own[row];
    }
}

// Friction has one mass for both tangents, that of the more mobile direction. With two, its solution would not oppose
// the slip.
KERNEL void weigh_point(Batch *batch, int point, WideMask exists, int dim) {
    Wide response[3][3];
#pragma GCC unroll 3
    for (int axis = 0; axis < dim; axis++) {
        Twists twists = {0};
        batch_push(batch, point, &twists, axis, wide_fill(1), dim);
        response[axis][axis] = batch_slip(batch, point, &twists, axis, dim);
        if (axis == 2)
            response[2][1] = batch_slip(batch, point, &twists, 1, dim);
    }
    Wide sliding = response[1][1];
    if (dim == 3) {
        const Wide half = (response[1][1] - response[2][2]) / 2;
        sliding += wide_sqrt(half * half + response[2][1] * response[2][1]) - half;
    }
    batch->points[point].normal_mass = wide_keep(1 / response[NORMAL][NORMAL], exists);
    batch->points[point].sliding_mass = wide_keep(1 / sliding, exists);
}

KERNEL void load_point(Batch *batch, int point, const WideContact *contact, const Substep *substep, int dim) {
    BatchPoint *own = &batch->points[point];
    Wide arm[3], impulse[3];
    for (int axis = 0; axis < 3; axis++) {
        arm[axis] = contact->arms[axis][point];
        impulse[axis] = (real)substep->dt * contact->forces[axis][point];
    }
    batch_inward(batch, arm, own->arm, dim);
    batch_inward(batch, impulse, batch->impulses[point], dim);
    batch->impulses[point][NORMAL] = wide_max((Wide){0}, batch->impulses[point][NORMAL]);
    batch->awake |= (unsigned)(wide_bits((impulse[0] != 0) | (impulse[1] != 0) | (impulse[2] != 0)) != 0) << point;
    own->first_gap = own->gap = contact->gaps[point];
    weigh_point(batch, point, contact->count > (real)point, dim);
    own->slack = (real)substep->forgiveness * wide_max((Wide){0}, -own->gap - batch_give(batch, point, substep));
}

KERNEL void start_warm(const Batch *batch, Slots *slots, int dim) {
    Wide gathered[2][8];
    Twists change = {0};
    for (unsigned points = batch->awake; points; points &= points - 1) {
        const int point = __builtin_ctz(points);
#pragma GCC unroll 3
        for (int axis = 0; axis < dim; axis++)
            batch_push(batch, point, &change, axis, batch->impulses[point][axis], dim);
    }
    batch_gather(batch, slots->velocity, gathered, dim);
    batch_scatter(batch, slots->velocity, gathered, &(Twists){0}, &change, dim);
}

KERNEL void load(Batch *batch, const Contact contacts[], const int32_t listed[LANES], Slots *slots,
                 const Substep *substep, int dim) {
    WideContact contact;
    for (size_t part = 0; part < sizeof contact / sizeof(Wide); part += 8)
        gather_octs((const real *)contacts + part, sizeof(Contact), listed, (Wide *)&contact + part);
    for (int lane = 0; lane < LANES; lane++)
        for (int side = 0; side < 2; side++)
            batch->slots[side][lane] = contacts[listed[lane]].slots[side];
    batch->point_count = batch->awake = 0;
    while (wide_bits(contact.count > (real)batch->point_count))
        batch->point_count++;
    batch->rebounds = wide_bits(contact.restitution > 0);
    batch->friction = contact.friction;
    batch->restitution = contact.restitution;
    batch->thickness = contact.thickness;
    set_axes(batch, contact.normal, dim);
    batch_inward(batch, contact.apart, batch->apart, dim);
    for (int side = 0; side < 2; side++)
        load_mobility(batch, side, slots, dim);
    for (int point = 0; point < batch->point_count; point++)
        load_point(batch, point, &contact, substep, dim);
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
        Wide impulse[3] = {0};
        batch_add_outward(batch, batch->impulses[point], impulse, 3);
        for (int axis = 0; axis < 3; axis++)
            parts[axis][point] = impulse[axis] * (1 / dt);
        parts[3][point] = batch->points[point].gap;
        load += batch->impulses[point][NORMAL];
    }
    for (int part = 0; part < 4; part++) {
        Quad quads[LANES];
        wide_store_quads(quads, parts[part]);
        for (int lane = 0; lane < LANES; lane++)
            *(part < 3 ? &contacts[listed[lane]].forces[part] : &contacts[listed[lane]].gaps) = quads[lane];
    }
    return __builtin_popcount(wide_bits(load > 0));
}
