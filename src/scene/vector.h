// Points, boxes round them and rigid placements, passed by value. In 2D, z is zero.
#pragma once

#include <math.h>
#include <stdbool.h>

typedef struct {
    double at[3];
} Vector;

static inline Vector vector_from(const double at[3]) {
    return (Vector){{at[0], at[1], at[2]}};
}

static inline Vector vector_along(int axis, double length) {
    return (Vector){{axis == 0 ? length : 0, axis == 1 ? length : 0, axis == 2 ? length : 0}};
}

// a + factor * b
static inline Vector vector_step(Vector a, double factor, Vector b) {
    return (Vector){{a.at[0] + factor * b.at[0], a.at[1] + factor * b.at[1], a.at[2] + factor * b.at[2]}};
}

static inline Vector vector_add(Vector a, Vector b) {
    return vector_step(a, 1, b);
}

static inline Vector vector_subtract(Vector a, Vector b) {
    return vector_step(a, -1, b);
}

static inline Vector vector_scale(double factor, Vector a) {
    return (Vector){{factor * a.at[0], factor * a.at[1], factor * a.at[2]}};
}

static inline double vector_dot(Vector a, Vector b) {
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline Vector vector_cross(Vector a, Vector b) {
    return (Vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static inline double vector_length(Vector a) {
    return sqrt(vector_dot(a, a));
}

static inline Vector vector_unit(Vector a) {
    return vector_scale(1 / vector_length(a), a);
}

// What is left of `a` at right angles to a unit vector.
static inline Vector vector_across(Vector a, Vector unit) {
    return vector_step(a, -vector_dot(a, unit), unit);
}

// About a unit vector, by Rodrigues' formula.
static inline Vector vector_turn(Vector a, Vector axis, double angle) {
    return vector_step(vector_step(a, cos(angle) - 1, vector_across(a, axis)), sin(angle), vector_cross(axis, a));
}

// Its ends may be infinite.
typedef struct {
    Vector low, high;
} Bounds;

static const Bounds EVERYWHERE = {{{-INFINITY, -INFINITY, -INFINITY}}, {{INFINITY, INFINITY, INFINITY}}};
static const Bounds NOWHERE = {{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};

// Unlike fmin and fmax, these are single instructions.
static inline double smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline Bounds bounds_around(Vector centre, Vector reach) {
    return (Bounds){vector_subtract(centre, reach), vector_add(centre, reach)};
}

static inline Bounds bounds_union(Bounds a, Bounds b) {
    for (int axis = 0; axis < 3; axis++) {
        a.low.at[axis] = smaller(a.low.at[axis], b.low.at[axis]);
        a.high.at[axis] = larger(a.high.at[axis], b.high.at[axis]);
    }
    return a;
}

static inline Bounds bounds_intersection(Bounds a, Bounds b) {
    for (int axis = 0; axis < 3; axis++) {
        a.low.at[axis] = larger(a.low.at[axis], b.low.at[axis]);
        a.high.at[axis] = smaller(a.high.at[axis], b.high.at[axis]);
    }
    return a;
}

// Takes `fallback` along an axis without two ends.
static inline Vector bounds_centre(Bounds bounds, Vector fallback) {
    for (int axis = 0; axis < 3; axis++) {
        const double middle = (bounds.low.at[axis] + bounds.high.at[axis]) / 2;
        fallback.at[axis] = isfinite(middle) ? middle : fallback.at[axis];
    }
    return fallback;
}

// How far a point lies past the nearer end along an axis; negative between the ends.
static inline double bounds_excess(const Bounds *bounds, Vector point, int axis) {
    return larger(bounds->low.at[axis] - point.at[axis], point.at[axis] - bounds->high.at[axis]);
}

// Takes the point `from` of a body to `to`, and turns the body about it.
typedef struct {
    Vector from, to;
    bool is_turned;
    Vector axes[3]; // where the body's own axes point, if it is turned
} Pose;

static inline Vector pose_turn(const Pose *pose, Vector a) {
    if (!pose->is_turned)
        return a;
    return vector_step(vector_step(vector_scale(a.at[0], pose->axes[0]), a.at[1], pose->axes[1]), a.at[2],
                       pose->axes[2]);
}

static inline Vector pose_to_body(const Pose *pose, Vector point) {
    if (!pose->is_turned)
        return vector_subtract(point, vector_subtract(pose->to, pose->from));
    const Vector arm = vector_subtract(point, pose->to);
    return vector_add(pose->from, (Vector){{vector_dot(arm, pose->axes[0]), vector_dot(arm, pose->axes[1]),
                                            vector_dot(arm, pose->axes[2])}});
}
