// Points, boxes round them and rigid placements, passed by value. In 2D, z is zero.
#pragma once

#include <math.h>
#include <stdbool.h>

// Unlike fmin and fmax, these are single instructions.
static inline double smaller(double a, double b) {
    return a < b ? a : b;
}

static inline double larger(double a, double b) {
    return a > b ? a : b;
}

static inline double clamped(double value, double low, double high) {
    return smaller(larger(value, low), high);
}

typedef struct {
    double at[3];
} Vector;

static inline Vector vector_from(const double at[3]) {
    return (Vector){{at[0], at[1], at[2]}};
}

static inline void vector_store(double to[3], Vector a) {
    to[0] = a.at[0], to[1] = a.at[1], to[2] = a.at[2];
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

static inline Vector vector_between(Vector a, Vector b, double fraction) {
    return vector_step(a, fraction, vector_subtract(b, a));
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

static inline double vector_distance(Vector a, Vector b) {
    return vector_length(vector_subtract(a, b));
}

static inline Vector vector_unit(Vector a) {
    return vector_scale(1 / vector_length(a), a);
}

// The same, but zero stays zero.
static inline Vector vector_direction(Vector a) {
    const double length = vector_length(a);
    return length > 0 ? vector_scale(1 / length, a) : a;
}

// Some unit vector at right angles to another. If that lies in the plane z = 0, this does too.
static inline Vector vector_perpendicular(Vector unit) {
    return vector_unit(vector_cross(unit, vector_along(fabs(unit.at[2]) < 0.7 ? 2 : 0, 1)));
}

static inline Vector vector_magnitudes(Vector a) {
    return (Vector){{fabs(a.at[0]), fabs(a.at[1]), fabs(a.at[2])}};
}

// The first of equals.
static inline int vector_largest_axis(Vector a) {
    const int axis = a.at[1] > a.at[0];
    return a.at[2] > larger(a.at[0], a.at[1]) ? 2 : axis;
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

static inline void bounds_include(Bounds *box, Vector point) {
    *box = bounds_union(*box, (Bounds){point, point});
}

static inline Bounds bounds_widen(Bounds box, double margin) {
    const Vector ones = {{1, 1, 1}};
    return (Bounds){vector_step(box.low, -margin, ones), vector_step(box.high, margin, ones)};
}

static inline double bounds_diagonal(Bounds box) {
    return vector_distance(box.low, box.high);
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

static inline Vector pose_unturn(const Pose *pose, Vector a) {
    if (!pose->is_turned)
        return a;
    return (Vector){{vector_dot(a, pose->axes[0]), vector_dot(a, pose->axes[1]), vector_dot(a, pose->axes[2])}};
}

static inline Vector pose_to_body(const Pose *pose, Vector point) {
    if (!pose->is_turned)
        return vector_subtract(point, vector_subtract(pose->to, pose->from));
    return vector_add(pose->from, pose_unturn(pose, vector_subtract(point, pose->to)));
}
