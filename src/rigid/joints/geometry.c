// The rows of each type of joint. With d from the second anchor to the first, a linear row holds n . d and an angular
// one a part of the turn between the bodies. Both are measured from the second body, so a joint's impulses keep the
// angular momentum even while it has a gap.
#include "rigid/joints/joint.h"

// Writes the row after those that are held, which `hold` then adds it to.
static void set_linear(Geometry *geometry, Vector direction) {
    const Vector lever = vector_add(geometry->arms[1], geometry->apart);
    geometry->rows[geometry->held] =
        (Screw){direction, {vector_cross(geometry->arms[0], direction), vector_cross(lever, direction)}};
    geometry->is_angular[geometry->held] = false;
}

static void set_angular(Geometry *geometry, Vector direction) {
    geometry->rows[geometry->held] = (Screw){.angular = {direction, direction}};
    geometry->is_angular[geometry->held] = true;
}

static void hold_linear(Geometry *geometry, Vector direction) {
    set_linear(geometry, direction);
    geometry->gaps[geometry->held++] = vector_dot(direction, geometry->apart);
}

static void hold_angular(Geometry *geometry, Vector direction, double gap) {
    set_angular(geometry, direction);
    geometry->gaps[geometry->held++] = gap;
}

static void hold_point(Geometry *geometry, int dim) {
    for (int axis = 0; axis < dim; axis++)
        hold_linear(geometry, vector_along(axis, 1));
}

// `turns` are those of the bodies since the start.
static void hold_orientation(Geometry *geometry, const Quaternion turns[2], int dim) {
    const Quaternion error = quaternion_multiply(turns[0], quaternion_invert(turns[1]));
    for (int axis = dim == 3 ? 0 : 2; axis < 3; axis++)
        hold_angular(geometry, vector_along(axis, 1), copysign(2, error.w) * error.axis.at[axis]);
}

static void measure_ball(Geometry *geometry, const Joint *joint, const Quaternion turns[2]) {
    hold_point(geometry, 3);
    if (!joint->settings->limits.enabled)
        return;
    const Vector own = quaternion_turn(turns[0], joint->basis[2]), other = quaternion_turn(turns[1], joint->basis[2]);
    const Vector normal = vector_cross(other, own);
    const double sine = vector_length(normal);
    set_angular(geometry, sine > 1e-12 ? vector_scale(1 / sine, normal) : quaternion_turn(turns[1], joint->basis[0]));
    geometry->coordinate = atan2(sine, vector_dot(own, other));
}

// The first body's axis has no part along the two directions that cross the second's.
static void measure_hinge(Geometry *geometry, const Joint *joint, const Quaternion turns[2], int dim) {
    hold_point(geometry, dim);
    const Vector own = quaternion_turn(turns[0], joint->basis[2]);
    for (int i = 0; i < 2 && dim == 3; i++) {
        const Vector across = quaternion_turn(turns[1], joint->basis[i]);
        hold_angular(geometry, vector_cross(own, across), vector_dot(own, across));
    }
    set_angular(geometry, own);
    const Quaternion between = quaternion_multiply(quaternion_invert(turns[1]), turns[0]);
    const double angle = 2 * atan2(vector_dot(between.axis, joint->basis[2]), between.w);
    geometry->coordinate = angle + 2 * M_PI * rint((geometry->coordinate - angle) / (2 * M_PI));
}

static void measure_slider(Geometry *geometry, const Joint *joint, const Quaternion turns[2], int dim) {
    for (int i = 0; i < dim - 1; i++)
        hold_linear(geometry, quaternion_turn(turns[1], joint->basis[i]));
    hold_orientation(geometry, turns, dim);
    const Vector axis = quaternion_turn(turns[1], joint->basis[2]);
    set_linear(geometry, axis);
    geometry->coordinate = vector_dot(axis, geometry->apart);
}

static void measure_distance(Geometry *geometry, const Joint *joint) {
    const double length = geometry->coordinate = vector_length(geometry->apart);
    set_linear(geometry, length > 0 ? vector_scale(1 / length, geometry->apart) : vector_along(0, 1));
    if (joint_is_rod(joint->settings))
        geometry->gaps[geometry->held++] = length - joint->mounting->length;
}

void geometry_measure(Geometry *geometry, const Joint *joint, const Posture postures[2], int dim) {
    Quaternion turns[2];
    for (int side = 0; side < 2; side++) {
        geometry->turns[side] = postures[side].turn;
        geometry->arms[side] = quaternion_turn(postures[side].turn, joint->mounting->arms[side]);
        turns[side] = quaternion_multiply(postures[side].turn, joint->mounting->turns[side]);
    }
    geometry->apart = vector_subtract(vector_add(postures[0].centre, geometry->arms[0]),
                                      vector_add(postures[1].centre, geometry->arms[1]));
    geometry->held = 0;
    switch (joint->settings->type) {
    case JOINT_BALL:
        measure_ball(geometry, joint, turns);
        break;
    case JOINT_HINGE:
        measure_hinge(geometry, joint, turns, dim);
        break;
    case JOINT_SLIDER:
        measure_slider(geometry, joint, turns, dim);
        break;
    case JOINT_DISTANCE:
        measure_distance(geometry, joint);
        break;
    default:
        hold_point(geometry, dim);
        hold_orientation(geometry, turns, dim);
    }
    if (geometry->held < MOST_ROWS)
        geometry->gaps[geometry->held] = geometry->coordinate;
}

static Vector centripetal(Vector spin, Vector arm) {
    return vector_cross(spin, vector_cross(spin, arm));
}

// The rate of change of a free body's spin, by Euler's equations.
static Vector wobble(const Convex *convex, Quaternion turn, Vector spin) {
    if (!convex || convex->moments.at[0] == convex->moments.at[2])
        return (Vector){0};
    const double *moments = convex->moments.at;
    const Vector own = quaternion_turn(quaternion_invert(turn), spin);
    Vector rate;
    for (int axis = 0; axis < 3; axis++) {
        const int next = (axis + 1) % 3, last = (axis + 2) % 3;
        rate.at[axis] = (moments[next] - moments[last]) / moments[axis] * own.at[next] * own.at[last];
    }
    return quaternion_turn(turn, rate);
}

// The anchors accelerate towards the bodies' centres. A slider's directions turn with the second body, which adds the
// Coriolis and centrifugal terms, and a length grows as its ends move across it.
void geometry_find_bends(const Geometry *geometry, const Joint *joint, const Velocities velocities[2], int count,
                         double dt, double bends[]) {
    const Vector first = velocities[0].spin, second = velocities[1].spin, *arms = geometry->arms;
    const Vector drift = vector_subtract(vector_add(velocities[0].velocity, vector_cross(first, arms[0])),
                                         vector_add(velocities[1].velocity, vector_cross(second, arms[1])));
    Vector linear = vector_subtract(centripetal(first, arms[0]), centripetal(second, arms[1]));
    if (joint->settings->type == JOINT_SLIDER)
        linear = vector_add(vector_step(linear, -2, vector_cross(second, drift)), centripetal(second, geometry->apart));
    const Vector angular = vector_cross(first, second);
    for (int i = 0; i < count; i++)
        bends[i] = geometry->is_angular[i] ? vector_dot(geometry->rows[i].angular[0], angular)
                                           : vector_dot(geometry->rows[i].linear, linear);
    for (int side = 0; side < 2; side++) {
        const Vector rate = wobble(joint->convexes[side], geometry->turns[side], velocities[side].spin);
        for (int i = 0; i < count; i++)
            bends[i] += (side ? -1 : 1) * vector_dot(geometry->rows[i].angular[side], rate);
    }
    if (joint->settings->type == JOINT_DISTANCE) {
        const Vector across = vector_across(drift, geometry->rows[0].linear);
        const double squared = vector_dot(across, across), length = geometry->coordinate;
        bends[0] += squared > 0 ? 2 * squared / (length + sqrt(length * length + dt * dt * squared)) : 0;
    }
}
