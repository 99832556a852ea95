// Turns as unit quaternions, and the frames that they give. In 2D every turn is about z.
#pragma once

#include "scene/vector.h"

typedef struct {
    double w;
    Vector axis; // times the sine of half the angle
} Quaternion;

static const Quaternion NO_TURN = {1};

// About a unit vector.
static inline Quaternion quaternion_about(Vector axis, double angle) {
    return (Quaternion){cos(angle / 2), vector_scale(sin(angle / 2), axis)};
}

// `b` and then `a`.
static inline Quaternion quaternion_multiply(Quaternion a, Quaternion b) {
    return (Quaternion){a.w * b.w - vector_dot(a.axis, b.axis),
                        vector_step(vector_step(vector_cross(a.axis, b.axis), a.w, b.axis), b.w, a.axis)};
}

static inline Quaternion quaternion_invert(Quaternion turn) {
    return (Quaternion){turn.w, vector_scale(-1, turn.axis)};
}

static inline Quaternion quaternion_unit(Quaternion turn) {
    const double scale = 1 / sqrt(turn.w * turn.w + vector_dot(turn.axis, turn.axis));
    return (Quaternion){scale * turn.w, vector_scale(scale, turn.axis)};
}

static inline Vector quaternion_turn(Quaternion turn, Vector a) {
    const Vector across = vector_scale(2, vector_cross(turn.axis, a));
    return vector_add(vector_step(a, turn.w, across), vector_cross(turn.axis, across));
}

// Where a body is, and where its own axes point.
typedef struct {
    Vector centre, axes[3];
} Frame;

static inline Frame frame_create(Vector centre, Quaternion turn) {
    const double w = turn.w, x = turn.axis.at[0], y = turn.axis.at[1], z = turn.axis.at[2];
    return (Frame){centre,
                   {{{1 - 2 * (y * y + z * z), 2 * (x * y + w * z), 2 * (x * z - w * y)}},
                    {{2 * (x * y - w * z), 1 - 2 * (x * x + z * z), 2 * (y * z + w * x)}},
                    {{2 * (x * z + w * y), 2 * (y * z - w * x), 1 - 2 * (x * x + y * y)}}}};
}

// A direction, from the frame's axes to those of the case and back.
static inline Vector frame_outward(const Frame *frame, Vector a) {
    return vector_step(vector_step(vector_scale(a.at[0], frame->axes[0]), a.at[1], frame->axes[1]), a.at[2],
                       frame->axes[2]);
}

static inline Vector frame_inward(const Frame *frame, Vector a) {
    return (Vector){{vector_dot(a, frame->axes[0]), vector_dot(a, frame->axes[1]), vector_dot(a, frame->axes[2])}};
}
