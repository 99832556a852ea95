// The contact law of law.h, with one contact in each lane. Roots and quotients take long to arrive, so each stage ends
// with its own, and runs over the whole batch before the next one needs them.
#include "particles/grains/law.h"

static const real TINY = REAL_BYTES == 4 ? (real)FLT_MIN : (real)DBL_MIN;

// Over a first stretch of contact, Hertz's dashpot is on average as strong as at this share of the depth.
static const real MEAN_DEPTH = (real)0.41;

// A spring and a dashpot in parallel, behind a slider.
typedef struct {
    Wide stretch[3], force[3]; // if the slider held
    Wide share;                // of both that it does hold
} Slider;

// A register of contacts between the stages.
typedef struct {
    Wide apart[3], closing[3], rolled[3], diameters, inverse_mass;
    Wide distance, inverse_distance, inverse_diameters, mass;
    Wide law[LAW_TERMS];
    Wide overlap, speed, radius, damped_speed, stiffness, frequency;
    Wide stretch[4];
    Wide pressure;
    Slider sliding, rolling;
} Lanes;

// Neighbours in a batch mostly have the same law.
KERNEL void look_up_laws(const Law *laws, Wide index, int term_count, Wide terms[LAW_TERMS]) {
    if (wide_all(index == index[0])) {
        for (int term = 0; term < term_count; term++)
            terms[term] = wide_fill(laws[(int)index[0]].terms[term]);
        return;
    }
    Law each[LANES];
    for (int lane = 0; lane < LANES; lane++)
        each[lane] = laws[(int)index[lane]];
    wide_load_records(each, LAW_TERMS, terms);
}

KERNEL void locate(const Contacts *contacts, int at, Lanes *restrict lanes, bool rolls) {
    Wide apart[4], closing[8];
    wide_load_quads(contacts->apart + at, apart);
    wide_load_records(contacts->closing + at, 8, closing);
    for (int axis = 0; axis < 3; axis++) {
        lanes->apart[axis] = apart[axis] += contacts->lead * closing[axis];
        lanes->closing[axis] = closing[axis];
    }
    wide_cross(apart, closing + 4, lanes->rolled);
    look_up_laws(contacts->laws, closing[7], LAW_ROLLING_FRICTION + rolls, lanes->law);
    lanes->diameters = apart[3];
    lanes->inverse_mass = closing[3];
    lanes->distance = wide_sqrt(wide_dot(apart, apart));
    lanes->inverse_diameters = 1 / apart[3];
}

KERNEL void invert(Lanes *lanes) {
    const Wide inverse_both = 1 / (lanes->distance * lanes->inverse_mass);
    lanes->inverse_distance = inverse_both * lanes->inverse_mass;
    lanes->mass = inverse_both * lanes->distance;
}

// The dashpot acts from the moment of first touch to half a step ahead, so that the restitution does not depend on when
// in a step the grains meet.
KERNEL void stiffen(const Contacts *contacts, int at, real inverse_dt, Lanes *restrict lanes, bool is_linear,
                    bool rolls) {
    const Wide zero = {0}, overlap = wide_max(zero, lanes->diameters / 2 - lanes->distance);
    const Wide speed = -wide_dot(lanes->closing, lanes->apart) * lanes->inverse_distance;
    wide_load_quads(contacts->sliding + at, lanes->stretch);
    const WideMask is_meeting = (lanes->stretch[3] != contacts->stamp) & (speed > 0);
    const Wide damped_speed = wide_select(is_meeting, wide_min(overlap * inverse_dt, speed) + speed / 2, speed);
    if (!is_linear || rolls)
        lanes->radius = wide_load(contacts->product + at) * lanes->inverse_diameters / 2;
    lanes->overlap = overlap;
    lanes->speed = speed;
    lanes->damped_speed = wide_keep(damped_speed, overlap > 0);
    lanes->stiffness = lanes->law[LAW_STIFFNESS];
    Wide damped_stiffness = lanes->stiffness;
    if (!is_linear) {
        const Wide depth = wide_select(is_meeting & (overlap < contacts->dt * damped_speed),
                                       MEAN_DEPTH * contacts->dt * damped_speed, overlap);
        lanes->stiffness *= wide_sqrt(lanes->radius * overlap);
        damped_stiffness *= wide_sqrt(lanes->radius * depth);
    }
    lanes->frequency = wide_sqrt(damped_stiffness * lanes->inverse_mass);
}

// The coefficients of a slider.
typedef struct {
    Wide stiffness, damping, limit;
} Grip;

KERNEL void pull(Slider *slider, Grip grip, const Wide stretch[3], WideMask is_remembered, const Wide velocity[3],
                 real dt) {
    Wide force[3];
    for (int axis = 0; axis < 3; axis++) {
        const Wide stretched = slider->stretch[axis] = wide_keep(stretch[axis], is_remembered) + dt * velocity[axis];
        slider->force[axis] = force[axis] = -grip.stiffness * stretched - grip.damping * velocity[axis];
    }
    const Wide size = wide_sqrt(wide_dot(force, force) + TINY);
    slider->share = wide_min(size, grip.limit) / size;
}

// The rolling spring resists any difference in spin, so it also stops a grain that spins on the spot.
KERNEL void roll(const Contacts *contacts, int at, Lanes *lanes, Grip sliding, WideMask is_remembered) {
    Wide velocity[4], stretch[4];
    wide_load_quads(contacts->turning + at, velocity);
    wide_load_quads(contacts->rolling + at, stretch);
    for (int axis = 0; axis < 3; axis++)
        velocity[axis] *= lanes->radius;
    const Grip grip = {sliding.stiffness / 2, sliding.damping / 2, lanes->law[LAW_ROLLING_FRICTION] * lanes->pressure};
    pull(&lanes->rolling, grip, stretch, is_remembered, velocity, contacts->dt);
}

// The velocity lags the position by half a step, which acts as a loss of mass, so the dashpot is weakened to match.
// Returns the pace.
KERNEL Wide press(const Contacts *contacts, int at, Lanes *restrict lanes, bool is_linear, bool rolls) {
    const Wide zero = {0}, decay = lanes->law[LAW_DAMPING] * lanes->frequency;
    const Wide damping = lanes->mass * decay * (1 - contacts->dt / 4 * decay);
    const Wide spring = (is_linear ? 1 : (real)(2. / 3)) * lanes->stiffness * lanes->overlap;
    lanes->pressure = wide_max(zero, spring + damping * lanes->damped_speed);

    Wide stretch[3], slip[3];
    const Wide tilt = wide_dot(lanes->stretch, lanes->apart) * lanes->inverse_distance * lanes->inverse_distance;
    const Wide nearing = lanes->speed * lanes->inverse_distance, root_shear = lanes->law[LAW_ROOT_SHEAR];
    for (int axis = 0; axis < 3; axis++) {
        stretch[axis] = lanes->stretch[axis] - tilt * lanes->apart[axis];
        slip[axis] =
            lanes->closing[axis] + nearing * lanes->apart[axis] + lanes->inverse_diameters * lanes->rolled[axis];
    }
    const Grip grip = {lanes->stiffness * root_shear * root_shear, damping * root_shear,
                       lanes->pressure * lanes->law[LAW_FRICTION]};
    const WideMask is_remembered = lanes->stretch[3] == contacts->stamp;
    pull(&lanes->sliding, grip, stretch, is_remembered, slip, contacts->dt);
    if (rolls)
        roll(contacts, at, lanes, grip, is_remembered);
    return lanes->frequency + decay / 2;
}

KERNEL void store_scaled(Quad quads[LANES], const Wide vector[3], Wide factor, Wide last) {
    wide_store_quads(quads, (Wide[]){factor * vector[0], factor * vector[1], factor * vector[2], last});
}

// The point of contact parts the line of centres as the diameters do. Both torques are about it, so angular momentum
// is kept.
KERNEL void conclude(Contacts *restrict contacts, int at, const Lanes *lanes, bool rolls) {
    const Slider *sliding = &lanes->sliding, *rolling = &lanes->rolling;
    const Wide zero = {0}, push = lanes->pressure * lanes->inverse_distance,
               lever = sliding->share * lanes->inverse_diameters;
    Wide load[8] = {0}, *force = load, *torque = load + 4;
    wide_cross(sliding->force, lanes->apart, torque);
    for (int axis = 0; axis < 3; axis++) {
        force[axis] = sliding->share * sliding->force[axis] + push * lanes->apart[axis];
        torque[axis] *= lever;
    }
    wide_store_records(contacts->load + at, 8, load);
    store_scaled(contacts->sliding + at, sliding->stretch, sliding->share,
                 wide_keep(contacts->stamp + 1 - zero, lanes->overlap > 0));
    if (!rolls)
        return;
    store_scaled(contacts->rolling + at, rolling->stretch, rolling->share, zero);
    store_scaled(contacts->couple + at, rolling->force, rolling->share * lanes->radius, zero);
}

KERNEL void resolve(Contacts *contacts, bool is_linear, bool rolls) {
    Lanes lanes[CONTACT_BATCH / LANES];
    const int count = contacts->count, registers = (count + LANES - 1) / LANES;
    const real inverse_dt = contacts->dt > 0 ? 1 / contacts->dt : 0;
    for (int i = 0; i < registers; i++)
        locate(contacts, i * LANES, &lanes[i], rolls);
    for (int i = 0; i < registers; i++)
        invert(&lanes[i]);
    for (int i = 0; i < registers; i++)
        stiffen(contacts, i * LANES, inverse_dt, &lanes[i], is_linear, rolls);
    for (int i = 0; i < registers; i++) {
        const Wide pace = press(contacts, i * LANES, &lanes[i], is_linear, rolls);
        if (!is_linear)
            contacts->pace = wide_max(contacts->pace, wide_keep(pace, wide_first(count - i * LANES)));
    }
    for (int i = 0; i < registers; i++)
        conclude(contacts, i * LANES, &lanes[i], rolls);
}

void contacts_resolve(Contacts *contacts) {
    if (contacts->rolls)
        resolve(contacts, contacts->is_linear, true);
    else if (contacts->is_linear)
        resolve(contacts, true, false);
    else
        resolve(contacts, false, false);
}
