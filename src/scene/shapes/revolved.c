// Cylinders, cones and capsules. In the half-plane through the axis and a point, each is a trapezium or a rounded
// line, and the distance to that is the distance to the solid.
#include "scene/shapes/kind.h"

const Option CYLINDER_OPTIONS[] = {
    {"center", OPTION_VECTOR, offsetof(Shape, centre), "0", .unit = "length", .help = "The middle of its axis."},
    {"axis", OPTION_VECTOR, offsetof(Shape, revolved.axis), .help = "Its direction, of any length; z if absent."},
    {"radius", OPTION_NUMBER, offsetof(Shape, revolved.radius), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "Half its diameter."},
    {"length", OPTION_NUMBER, offsetof(Shape, revolved.length), .range = ABOVE(0), .unit = "length",
     .help = "From end to end. Without it the cylinder is infinite."},
    {0},
};

const Option CONE_OPTIONS[] = {
    {"base", OPTION_VECTOR, offsetof(Shape, revolved.base), .required = true, .unit = "length",
     .help = "The middle of its base."},
    {"tip", OPTION_VECTOR, offsetof(Shape, revolved.tip), .required = true, .unit = "length",
     .help = "The other end of its axis."},
    {"radius", OPTION_NUMBER, offsetof(Shape, revolved.radius), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "The radius of its base."},
    {"tip_radius", OPTION_NUMBER, offsetof(Shape, revolved.tip_radius), "0", .range = AT_LEAST(0), .unit = "length",
     .help = "The radius at the tip."},
    {0},
};

const Option CAPSULE_OPTIONS[] = {
    {"center", OPTION_VECTOR, offsetof(Shape, centre), "0", .unit = "length", .help = "The middle of its axis."},
    {"axis", OPTION_VECTOR, offsetof(Shape, revolved.axis),
     .help = "Its direction, of any length; the last axis of the case if absent."},
    {"radius", OPTION_NUMBER, offsetof(Shape, revolved.radius), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "Half its diameter."},
    {"length", OPTION_NUMBER, offsetof(Shape, revolved.length), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "Of its straight part. Each end adds a radius."},
    {0},
};

static Bounds end_bounds(const Shape *shape, double height, double radius) {
    Vector centre = shape->centre, reach;
    for (int axis = 0; axis < 3; axis++) {
        const double share = shape->revolved.axis.at[axis];
        centre.at[axis] += share == 0 ? 0 : share * height;
        reach.at[axis] = radius * vector_length(vector_cross(shape->revolved.axis, vector_along(axis, 1)));
    }
    return bounds_around(centre, reach);
}

static void prepare_outline(Shape *shape) {
    Revolved *body = &shape->revolved;
    const double taper = (body->radius - body->tip_radius) / body->length;
    body->flare[0] = 1 / hypot(1, taper);
    body->flare[1] = taper * body->flare[0];
    body->side = vector_perpendicular(body->axis);
    shape->bounds = bounds_union(end_bounds(shape, -body->length / 2, body->radius),
                                 end_bounds(shape, body->length / 2, body->tip_radius));
}

static bool cylinder_prepare(Shape *shape, const char *key, int dim, Error *error) {
    Revolved *body = &shape->revolved;
    if (dim == 2 && isnan(body->axis.at[0]) && !isnan(body->length))
        return error_at_key(error, key, "without an axis a 2D cylinder is a circle, which has no length");
    if (isnan(body->axis.at[0]))
        body->axis = vector_along(2, 1);
    if (!direction_prepare(&body->axis, key, "axis", error))
        return false;
    body->length = isnan(body->length) ? INFINITY : body->length;
    body->tip_radius = body->radius;
    prepare_outline(shape);
    return true;
}

static bool cone_prepare(Shape *shape, const char *key, int dim, Error *error) {
    (void)dim;
    Revolved *body = &shape->revolved;
    body->axis = vector_subtract(body->tip, body->base);
    body->length = vector_length(body->axis);
    shape->centre = vector_step(body->base, 0.5, body->axis);
    if (!direction_prepare(&body->axis, key, "tip", error))
        return error_append(error, " from the base");
    prepare_outline(shape);
    return true;
}

static bool capsule_prepare(Shape *shape, const char *key, int dim, Error *error) {
    Revolved *body = &shape->revolved;
    if (isnan(body->axis.at[0]))
        body->axis = vector_along(dim - 1, 1);
    if (!cylinder_prepare(shape, key, dim, error))
        return false;
    Vector reach = {0};
    for (int axis = 0; axis < dim; axis++)
        reach.at[axis] = fabs(body->axis.at[axis]) * body->length / 2 + body->radius;
    shape->bounds = bounds_around(shape->centre, reach);
    return true;
}

// A point in its half-plane.
typedef struct {
    Vector outward;
    double radius, height;
} Meridian;

static Meridian meridian(const Shape *shape, Vector point) {
    const Revolved *body = &shape->revolved;
    const Vector arm = vector_subtract(point, shape->centre), across = vector_across(arm, body->axis);
    const double radius = vector_length(across), height = vector_dot(arm, body->axis);
    // On the axis, what is left across it is round-off in any direction.
    const bool is_on_axis = radius <= 1e-10 * fabs(height);
    return (Meridian){is_on_axis ? body->side : vector_scale(1 / radius, across), radius, height};
}

static Vector in_space(const Revolved *body, const Meridian *at, double outward, double along) {
    return vector_step(vector_scale(outward, at->outward), along, body->axis);
}

static Sample curved_face(const Revolved *body, const Meridian *at) {
    return (Sample){(at->radius - (body->radius + body->tip_radius) / 2) * body->flare[0] + at->height * body->flare[1],
                    in_space(body, at, body->flare[0], body->flare[1])};
}

static Sample end_face(const Revolved *body, const Meridian *at, double end) {
    return (Sample){end * at->height - body->length / 2, vector_scale(end, body->axis)};
}

static Sample revolved_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    (void)space, (void)reach;
    const Revolved *body = &shape->revolved;
    const Meridian at = meridian(shape, point);
    const Sample curved = curved_face(body, &at), flat = end_face(body, &at, at.height < 0 ? -1 : 1);
    if (isinf(body->length) || (curved.distance <= 0 && flat.distance <= 0))
        return curved.distance >= flat.distance ? curved : flat;
    if (flat.distance > 0 && at.radius <= (at.height < 0 ? body->radius : body->tip_radius))
        return flat;
    const double foot = at.height - curved.distance * body->flare[1];
    if (fabs(foot) <= body->length / 2)
        return curved;
    const double outward = at.radius - (foot < 0 ? body->radius : body->tip_radius);
    const double along = at.height - copysign(body->length / 2, foot), distance = hypot(outward, along);
    return distance > 0 ? (Sample){distance, in_space(body, &at, outward / distance, along / distance)} : curved;
}

static Sample capsule_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    (void)space, (void)reach;
    const Revolved *body = &shape->revolved;
    const Meridian at = meridian(shape, point);
    const double along = copysign(larger(fabs(at.height) - body->length / 2, 0), at.height);
    const double distance = hypot(at.radius, along);
    return (Sample){distance - body->radius,
                    distance > 0 ? in_space(body, &at, at.radius / distance, along / distance) : at.outward};
}

static int revolved_facets(const Shape *shape, const Space *space, Vector point, Sample facets[MAX_FACETS]) {
    (void)space;
    const Revolved *body = &shape->revolved;
    const Meridian at = meridian(shape, point);
    facets[0] = curved_face(body, &at);
    facets[1] = end_face(body, &at, -1);
    facets[2] = end_face(body, &at, 1);
    return isinf(body->length) ? 1 : 3;
}

static bool revolved_is_round(const Shape *shape, const Space *space, Vector centre, Vector axis) {
    return directions_are_parallel(shape->revolved.axis, axis) && point_is_on_line(space, shape->centre, centre, axis);
}

const ShapeKind CYLINDER_KIND = {cylinder_prepare, revolved_sample, revolved_facets, revolved_is_round,
                                 .is_convex = true};
const ShapeKind CONE_KIND = {cone_prepare, revolved_sample, revolved_facets, revolved_is_round, .is_convex = true};
const ShapeKind CAPSULE_KIND = {capsule_prepare, capsule_sample, .is_round = revolved_is_round, .is_convex = true};
