// The contact law of law.h, with one contact in each lane.
#include "particles/grains/law.h"

static const real TINY = REAL_BYTES == 4 ? (real)FLT_MIN : (real)DBL_MIN;

// A spring and a dashpot in parallel, behind a slider.
typedef struct {
    Wide stiffness, damping, limit;
} Slider;

// Stretches the spring over a step, and gives the force. Where that would pass the limit, the spring gives way too.
KERNEL void slider_pull(Slider slider, const Wide velocity[3], real dt, Wide stretch[3], Wide force[3]) {
    for (int axis = 0; axis < 3; axis++) {
        stretch[axis] += dt * velocity[axis];
        force[axis] = -slider.stiffness * stretch[axis] - slider.damping * velocity[axis];
    }
    const Wide size = wide_sqrt(wide_dot(force, force) + TINY), share = wide_min(size, slider.limit) / size;
    for (int axis = 0; axis < 3; axis++) {
        stretch[axis] *= share;
        force[axis] *= share;
    }
}

KERNEL void load_stretch(const Quad quads[LANES], WideMask is_remembered, Wide stretch[4]) {
    wide_load_quads(quads, stretch);
    for (int axis = 0; axis < 3; axis++)
        stretch[axis] = wide_keep(stretch[axis], is_remembered);
}

// What the normal spring and dashpot come to.
typedef struct {
    Wide stiffness, damping, force, pace;
    WideMask touches;
} Pressing;

// Two corrections keep the restitution right with few steps. The dashpot acts only on the part of a step's approach
// that is made in contact. And since the velocity lags the position by half a step, which acts as a loss of mass, it is
// weakened to match.
KERNEL Pressing press(const Contacts *contacts, int at, Wide overlap, Wide speed, Wide radius, Wide inverse_mass,
                      bool is_linear) {
    const real dt = contacts->dt, inverse_dt = dt > 0 ? 1 / dt : 0;
    const Wide zero = {0}, approach = wide_max(zero, speed * dt);
    const Wide pressed = wide_min(wide_max(zero, overlap + approach / 2), approach);
    const Wide depth = wide_max(overlap, pressed / 2), damping = wide_load(contacts->laws.damping + at);
    Wide stiffness = wide_load(contacts->laws.stiffness + at);
    if (!is_linear)
        stiffness *= wide_sqrt(radius * depth);
    const WideMask touches = depth > 0;
    const Wide frequency = wide_keep(wide_sqrt(stiffness * inverse_mass), touches), decay = damping * frequency;
    const Wide dashpot = decay * (1 - dt / 4 * decay) / inverse_mass;
    const Wide spring = (is_linear ? 1 : (real)(2. / 3)) * stiffness * wide_max(zero, overlap);
    return (Pressing){stiffness, dashpot,
                      wide_max(zero, spring + dashpot * (pressed * inverse_dt + wide_min(zero, speed))),
                      frequency + decay / 2, touches};
}

// The rolling spring resists any difference in spin, so it also stops a grain that spins on the spot.
KERNEL void roll(Contacts *contacts, int at, Slider sliding, Wide pressure, Wide radius, WideMask is_remembered) {
    Wide velocity[4], stretch[4], couple[4] = {0};
    wide_load_quads(contacts->turning + at, velocity);
    load_stretch(contacts->rolling + at, is_remembered, stretch);
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] *= radius;
    const Wide limit = wide_load(contacts->laws.rolling_friction + at) * pressure;
    slider_pull((Slider){sliding.stiffness / 2, sliding.damping / 2, limit}, velocity, contacts->dt, stretch, couple);
    for (int axis = 0; axis < 3; axis++)
        couple[axis] *= radius;
    wide_store_quads(contacts->rolling + at, stretch);
    wide_store_quads(contacts->couple + at, couple);
}

// The point of contact parts the line of centres as the diameters do. Both torques are about it, so angular momentum
// is kept.
KERNEL void resolve(Contacts *contacts, int at, bool is_linear, bool rolls) {
    Wide apart[4], closing[4], spinning[4], stretch[4], normal[3], slip[3];
    wide_load_quads(contacts->apart + at, apart);
    wide_load_quads(contacts->closing + at, closing);
    wide_load_quads(contacts->spinning + at, spinning);
    wide_load_quads(contacts->sliding + at, stretch);
    const Wide distance = wide_sqrt(wide_dot(apart, apart)), inverse_distance = 1 / distance;
    const Wide inverse_diameters = 1 / apart[3], radius = spinning[3] * inverse_diameters / 2;
    for (int axis = 0; axis < 3; axis++)
        normal[axis] = apart[axis] * inverse_distance;
    const Wide speed = -wide_dot(closing, normal);
    const Pressing pressing = press(contacts, at, apart[3] / 2 - distance, speed, radius, closing[3], is_linear);

    const WideMask is_remembered = stretch[3] == contacts->stamp;
    const Wide tilt = wide_dot(stretch, normal);
    wide_cross(apart, spinning, slip);
    for (int axis = 0; axis < 3; axis++) {
        slip[axis] = closing[axis] + speed * normal[axis] + inverse_diameters * slip[axis];
        stretch[axis] = wide_keep(stretch[axis] - tilt * normal[axis], is_remembered);
    }
    const Slider slider = {pressing.stiffness * wide_load(contacts->laws.shear + at),
                           pressing.damping * wide_load(contacts->laws.root_shear + at),
                           pressing.force * wide_load(contacts->laws.friction + at)};
    Wide force[4] = {0}, torque[4] = {0};
    slider_pull(slider, slip, contacts->dt, stretch, force);
    wide_cross(force, apart, torque);
    for (int axis = 0; axis < 3; axis++) {
        force[axis] += pressing.force * normal[axis];
        torque[axis] *= inverse_diameters;
    }
    stretch[3] = wide_keep((Wide){0} + (contacts->stamp + 1), pressing.touches);
    wide_store_quads(contacts->sliding + at, stretch);
    wide_store_quads(contacts->force + at, force);
    wide_store_quads(contacts->torque + at, torque);
    contacts->pace = wide_max(contacts->pace, wide_keep(pressing.pace, wide_first(contacts->count - at)));
    if (rolls)
        roll(contacts, at, slider, pressing.force, radius, is_remembered);
}

KERNEL void resolve_all(Contacts *contacts, bool is_linear, bool rolls) {
    for (int at = 0; at < contacts->count; at += LANES)
        resolve(contacts, at, is_linear, rolls);
}

void contacts_resolve(Contacts *contacts) {
    if (contacts->rolls)
        resolve_all(contacts, contacts->is_linear, true);
    else if (contacts->is_linear)
        resolve_all(contacts, true, false);
    else
        resolve_all(contacts, false, false);
}
