// The free motion of the bodies. One whose moments of inertia differ turns by a splitting of its kinetic energy,
//     L^2 / 2 I2 + L1^2 (1/I1 - 1/I2) / 2 + L3^2 (1/I3 - 1/I2) / 2,
// each part of which is a steady turn. That is symplectic, keeps the angular momentum L to round-off, and is exact for
// a body with an axis of symmetry (McLachlan 1993).
#include "rigid/slots.h"

#include "core/gather.h"

// A body flies freely if constraints change its velocity by less than this share of what gravity does.
static const real FREE_SHARE = 1e-3F;

void slots_destroy(Slots *slots) {
    free(slots->velocity);
}

// The arrays share one block. Each can be read in whole registers past its end.
static void reserve(Slots *slots) {
    const size_t count = (size_t)wide_round_up(slots->count);
    slots->velocity = registers_reserve(slots->velocity, &slots->capacity, count, 5 * sizeof(Oct) + 3 * sizeof(Quad));
    slots->unforced = slots->velocity + count;
    slots->shift = slots->unforced + count;
    slots->mobility = slots->shift + count;
    slots->present_mobility = slots->mobility + count;
    slots->orientation = (Quad *)(slots->present_mobility + count);
    slots->inertia = slots->orientation + count;
    slots->acceleration = slots->inertia + count;
}

KERNEL void find_axis(const Wide turn[4], int axis, Wide direction[3]) {
    const int next = (axis + 1) % 3, last = (axis + 2) % 3;
    const Wide *q = turn + 1;
    direction[axis] = 1 - 2 * (q[next] * q[next] + q[last] * q[last]);
    direction[next] = 2 * (q[axis] * q[next] + turn[0] * q[last]);
    direction[last] = 2 * (q[axis] * q[last] - turn[0] * q[next]);
}

// Multiplies the parts of a vector along the first and the third principal axis.
KERNEL void stretch(const Wide turn[4], Wide first, Wide third, Wide vector[3]) {
#pragma GCC unroll 2
    for (int axis = 0; axis < 3; axis += 2) {
        Wide direction[3];
        find_axis(turn, axis, direction);
        const Wide excess = ((axis ? third : first) - 1) * wide_dot(vector, direction);
        for (int c = 0; c < 3; c++)
            vector[c] += excess * direction[c];
    }
}

KERNEL bool has_equal_moments(const Wide inertia[4]) {
    return wide_all((inertia[FIRST_RATIO] == 1) & (inertia[THIRD_RATIO] == 1));
}

// As the bodies are turned now. Returns whether that matters to any.
static bool find_mobilities(const Slots *slots, Oct mobilities[]) {
    bool are_even = true;
    for (int32_t first = 0; first < slots->count; first += LANES) {
        Wide turn[4], inertia[4], mobility[8] = {0};
        wide_load_quads(slots->orientation + first, turn);
        wide_load_quads(slots->inertia + first, inertia);
        are_even &= has_equal_moments(inertia);
        mobility[INVERSE_MASS] = inertia[PER_MASS];
#pragma GCC unroll 3
        for (int column = 0; column < 3; column++) {
            Wide spin[3] = {0};
            spin[column] = inertia[PER_MOMENT];
            stretch(turn, 1 / inertia[FIRST_RATIO], 1 / inertia[THIRD_RATIO], spin);
            for (int row = 0; row <= column; row++)
                mobility[mobility_entry(row, column)] = spin[row];
        }
        wide_store_records(mobilities + first, 8, mobility);
    }
    return !are_even;
}

static void load_row(Slots *slots, const World *world, int32_t row, int holders) {
    const BodyRow *state = world_row(world, row);
    const RigidBody *body = world_body(world, (int)state->set);
    const double *moments = body->convex.moments.at, inverse_mass = holders / body_mass(body);
    const Quaternion turn = world_turn(world, row);
    const real *v = state->velocity, *w = state->spin;
    slots->velocity[row] = slots->unforced[row] = (Oct){v[0], v[1], v[2], w[0], w[1], w[2]};
    slots->shift[row] = (Oct){0};
    slots->orientation[row] = (Quad){(real)turn.w, (real)turn.axis.at[0], (real)turn.axis.at[1], (real)turn.axis.at[2]};
    slots->inertia[row] = (Quad){(real)(moments[0] / moments[1]), (real)(moments[2] / moments[1]),
                                 (real)(inverse_mass / moments[1]), (real)inverse_mass};
}

void slots_load(Slots *slots, const World *world, const int32_t holders[], int32_t surface_count) {
    const Columns *rows = &world->population.store.rows;
    slots->ground = (int32_t)(rows->count + rows->ghost_count);
    slots->count = slots->ground + 1 + surface_count;
    reserve(slots);
    for (int32_t row = 0; row < slots->ground; row++)
        load_row(slots, world, row, holders[row]);
    for (int32_t slot = slots->ground; slot < wide_round_up(slots->count); slot++) {
        slots->velocity[slot] = slots->unforced[slot] = slots->shift[slot] = (Oct){0};
        slots->orientation[slot] = (Quad){1};
        slots->inertia[slot] = (Quad){1, 1};
        slots->acceleration[slot] = (Quad){0};
    }
    find_mobilities(slots, slots->mobility);
}

void slots_set_impulses_aside(Slots *slots) {
    for (int32_t slot = 0; slot < slots->ground; slot++) {
        const Oct start = slots->unforced[slot];
        slots->unforced[slot] -= slots->velocity[slot] - start;
        slots->velocity[slot] = start;
    }
}

static void find_fall(const Substep *substep, Oct *fall) {
    *fall = (Oct){0};
    for (int axis = 0; axis < 3; axis++)
        (*fall)[LINEAR + axis] = (real)(substep->dt * substep->gravity.at[axis]);
}

KERNEL void add_push(const Slots *slots, int32_t slot, real dt, Oct *fall) {
    if (slots->pushes && slot < slots->ground)
        *fall += dt * (Oct){slots->pushes[slot][0], slots->pushes[slot][1], slots->pushes[slot][2]};
}

// By half a substep, before the drift and after it, so that they move at their mean velocity.
static void speed_up_surfaces(Slots *slots, const Substep *substep) {
    for (int32_t slot = slots->ground + 1; slot < slots->count; slot++)
        for (int axis = 0; axis < 3; axis++)
            slots->velocity[slot][LINEAR + axis] += (real)(substep->dt / 2) * slots->acceleration[slot][axis];
}

void slots_kick(Slots *slots, const Substep *substep) {
    Oct fall, *restrict velocity = slots->velocity, *restrict unforced = slots->unforced;
    find_fall(substep, &fall);
    for (int32_t slot = 0; slot < slots->ground; slot++) {
        const Oct impulse = velocity[slot] - unforced[slot];
        unforced[slot] = velocity[slot] + fall;
        add_push(slots, slot, (real)substep->dt, &unforced[slot]);
        velocity[slot] = unforced[slot] + impulse;
    }
    speed_up_surfaces(slots, substep);
}

// Constraints count on a move by the final velocity. A body in free flight moves by the mean, which is exact.
static void shift(Slots *slots, const Substep *substep) {
    const real dt = (real)substep->dt;
    const Oct *velocity = slots->velocity;
    Oct common;
    find_fall(substep, &common);
    for (int32_t slot = 0; slot < slots->count; slot++) {
        Oct fall = common;
        add_push(slots, slot, dt, &fall);
        const real least = FREE_SHARE * FREE_SHARE * (fall[0] * fall[0] + fall[1] * fall[1] + fall[2] * fall[2]);
        const Oct impulse = velocity[slot] - slots->unforced[slot], squares = impulse * impulse;
        const bool is_free = (squares[0] + squares[1] + squares[2] < least) & (slot < slots->ground);
        slots->shift[slot] += dt * (velocity[slot] - fall * ((real)is_free / 2));
    }
}

// By scale * about, as an axis times an angle. The series is that of the tangent of half the angle.
KERNEL void turn_by(Wide turn[4], const Wide about[3], Wide scale) {
    const Wide squared = wide_dot(about, about) * scale * scale / 4;
    const Wide factor = scale / 2 * (1 + squared * ((real)(1. / 3) + squared * (real)(2. / 15)));
    const Wide by[3] = {factor * about[0], factor * about[1], factor * about[2]};
    Wide across[3];
    wide_cross(by, turn + 1, across);
    const Wide w = turn[0] - wide_dot(by, turn + 1);
    for (int axis = 0; axis < 3; axis++)
        turn[1 + axis] += turn[0] * by[axis] + across[axis];
    const Wide unit = 1 / wide_sqrt(w * w + wide_dot(turn + 1, turn + 1));
    turn[0] = w * unit;
    for (int axis = 0; axis < 3; axis++)
        turn[1 + axis] *= unit;
}

// In between, `spin` holds L / I2.
static void tumble(Wide turn[4], Wide spin[3], const Wide inertia[4], real dt) {
    const Wide first = 1 / inertia[FIRST_RATIO], third = 1 / inertia[THIRD_RATIO];
    stretch(turn, inertia[FIRST_RATIO], inertia[THIRD_RATIO], spin);
#pragma GCC unroll 3
    for (int part = 0; part < 3; part++) {
        Wide direction[3];
        find_axis(turn, part == 1 ? 2 : 0, direction);
        turn_by(turn, direction, (part == 1 ? dt * (third - 1) : dt / 2 * (first - 1)) * wide_dot(spin, direction));
    }
    turn_by(turn, spin, wide_fill(dt));
    stretch(turn, first, third, spin);
}

static void turn_register(Slots *slots, int32_t first, real dt) {
    Wide velocity[8], turn[4], inertia[4];
    wide_load_records(slots->velocity + first, 8, velocity);
    wide_load_quads(slots->orientation + first, turn);
    wide_load_quads(slots->inertia + first, inertia);
    if (has_equal_moments(inertia)) {
        turn_by(turn, velocity + ANGULAR, wide_fill(dt));
    } else {
        Oct after[LANES];
        tumble(turn, velocity + ANGULAR, inertia, dt);
        wide_store_records(after, 8, velocity);
        for (int lane = 0; lane < LANES; lane++) {
            slots->unforced[first + lane] += after[lane] - slots->velocity[first + lane];
            slots->velocity[first + lane] = after[lane];
        }
    }
    wide_store_quads(slots->orientation + first, turn);
}

void slots_drift(Slots *slots, const Substep *substep) {
    shift(slots, substep);
    speed_up_surfaces(slots, substep);
    for (int32_t first = 0; first < slots->ground; first += LANES)
        turn_register(slots, first, (real)substep->dt);
}

bool slots_begin_impact(Slots *slots) {
    for (int32_t slot = 0; slot < slots->ground; slot++)
        slots->unforced[slot] -= slots->velocity[slot];
    return find_mobilities(slots, slots->present_mobility);
}

void slots_end_impact(Slots *slots) {
    for (int32_t slot = 0; slot < slots->ground; slot++)
        slots->unforced[slot] += slots->velocity[slot];
}

void slots_store(const Slots *slots, World *world) {
    for (int64_t row = 0; row < world->population.store.rows.count; row++) {
        BodyRow *state = world_row(world, row);
        const Quaternion turn = quaternion_multiply(quaternion_of_reals((const real *)&slots->orientation[row]),
                                                    quaternion_invert(world_convex(world, row)->principal));
        state->orientation[0] = (real)turn.w;
        for (int axis = 0; axis < 3; axis++) {
            state->orientation[1 + axis] = (real)turn.axis.at[axis];
            state->position[axis] += slots->shift[row][LINEAR + axis];
            state->velocity[axis] = slots->velocity[row][LINEAR + axis];
            state->spin[axis] = slots->velocity[row][ANGULAR + axis];
        }
    }
}
