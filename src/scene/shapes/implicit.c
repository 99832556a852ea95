// The solid where an expression f is negative. f / |grad f| is the distance to first order, so it is right near the
// surface only.
#include "scene/shapes/kind.h"

// Of the central differences, in tolerances.
static const double STEP = 10;

static bool prepare(Shape *shape, const char *key, int dim, Error *error) {
    (void)dim;
    shape->bounds = EVERYWHERE;
    const unsigned variables = expression_variables(shape->expression);
    if (variables & USES_TIME)
        return error_at_key(error, key, "a shape is rigid, so it cannot use t; give the obstacle a motion");
    return variables || error_at_key(error, key, "must use x, y or z");
}

static double value_at(const Shape *shape, Vector point) {
    return expression_evaluate(shape->expression, point.at, 0);
}

// Whether the value is beyond twice what it changes by within reach. That says nothing over lengths that could hide a
// whole feature.
static bool is_clear(const Shape *shape, const Space *space, Vector point, double value, double reach) {
    if (reach > 8 * space->resolution)
        return false;
    Vector change = {0};
    for (int axis = 0; axis < space->dim; axis++)
        change.at[axis] = fmax(fabs(value_at(shape, vector_add(point, vector_along(axis, reach))) - value),
                               fabs(value_at(shape, vector_add(point, vector_along(axis, -reach))) - value));
    return fabs(value) > 2 * vector_length(change);
}

// Beyond the domain the expression need not be finite, so one side may have to do.
static double slope_along(const Shape *shape, Vector point, double value, int axis, double step) {
    const Vector ahead = vector_add(point, vector_along(axis, step));
    const Vector behind = vector_add(point, vector_along(axis, -step));
    const double forward = (value_at(shape, ahead) - value) / (ahead.at[axis] - point.at[axis]);
    const double backward = (value_at(shape, behind) - value) / (behind.at[axis] - point.at[axis]);
    return !isfinite(forward) ? backward : !isfinite(backward) ? forward : (forward + backward) / 2;
}

static Sample sample(const Shape *shape, const Space *space, Vector point, double reach) {
    const double value = value_at(shape, point), far = 2 * space->size;
    if (isfinite(reach))
        return (Sample){is_clear(shape, space, point, value, reach) ? copysign(reach, value) : 0};
    Vector gradient = {0};
    for (int axis = 0; axis < space->dim; axis++)
        gradient.at[axis] = slope_along(shape, point, value, axis, STEP * space->tolerance);
    const double slope = vector_length(gradient);
    if (!isnormal(slope))
        return (Sample){value < 0 ? -far : value == 0 ? 0 : far, vector_along(0, 1)};
    return (Sample){fmax(fmin(value / slope, far), -far), vector_scale(1 / slope, gradient)};
}

const ShapeKind EXPRESSION_KIND = {prepare, sample, .has_unlisted_facets = true};
