// Boxes, spheres and half-spaces.
#include "scene/shapes/kind.h"

#include "core/text.h"

static const char *unless_it_has_corners(const void *section, const Option *option) {
    (void)option;
    return isnan(((const Shape *)section)->size.at[0]) ? "give min and max, or size and center" : NULL;
}

static const char *unless_it_has_a_size(const void *section, const Option *option) {
    return unless_it_has_corners(section, option) ? NULL : "give min and max, or size and center";
}

const Option BOX_OPTIONS[] = {
    {"size", OPTION_VECTOR, offsetof(Shape, size), .range = ABOVE(0), .unit = "length",
     .help = "Its length along each axis."},
    {"center", OPTION_VECTOR, offsetof(Shape, centre), "0", .unit = "length", .conflict = unless_it_has_corners,
     .help = "Its middle, if it has a size."},
    {"min", OPTION_VECTOR, offsetof(Shape, bounds.low), .required = true, .unit = "length",
     .conflict = unless_it_has_a_size, .help = "Its lowest corner, unless it has a size."},
    {"max", OPTION_VECTOR, offsetof(Shape, bounds.high), .required = true, .unit = "length",
     .conflict = unless_it_has_a_size, .help = "Its highest corner, unless it has a size."},
    {0},
};

static bool box_prepare(Shape *shape, const char *key, int dim, Error *error) {
    if (isnan(shape->size.at[0]))
        shape->centre = bounds_centre(shape->bounds, (Vector){0});
    else
        shape->bounds = bounds_around(shape->centre, vector_scale(0.5, shape->size));
    for (int axis = 0; axis < dim; axis++)
        if (shape->bounds.high.at[axis] <= shape->bounds.low.at[axis])
            return error_at_key(error, text_format("%s.max", key).text, "must be above min along %c", "xyz"[axis]);
    return true;
}

static Sample box_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    (void)reach;
    Sample face = {-INFINITY};
    Vector gap = {0};
    for (int axis = 0; axis < space->dim; axis++) {
        const double excess = bounds_excess(&shape->bounds, point, axis);
        const double side = point.at[axis] < shape->centre.at[axis] ? -1 : 1;
        gap.at[axis] = side * larger(excess, 0);
        if (excess > face.distance)
            face = (Sample){excess, vector_along(axis, side)};
    }
    const double distance = vector_length(gap);
    return distance > 0 ? (Sample){distance, vector_scale(1 / distance, gap)} : face;
}

static int box_facets(const Shape *shape, const Space *space, Vector point, Sample facets[MAX_FACETS]) {
    int count = 0;
    for (int axis = 0; axis < space->dim; axis++) {
        facets[count++] = (Sample){shape->bounds.low.at[axis] - point.at[axis], vector_along(axis, -1)};
        facets[count++] = (Sample){point.at[axis] - shape->bounds.high.at[axis], vector_along(axis, 1)};
    }
    return count;
}

const ShapeKind BOX_KIND = {box_prepare, box_sample, box_facets, .is_convex = true};

const Option SPHERE_OPTIONS[] = {
    {"center", OPTION_VECTOR, offsetof(Shape, centre), "0", .unit = "length", .help = "Its middle."},
    {"radius", OPTION_NUMBER, offsetof(Shape, radius), .required = true, .range = ABOVE(0), .unit = "length",
     .help = "Half its diameter."},
    {0},
};

static bool sphere_prepare(Shape *shape, const char *key, int dim, Error *error) {
    (void)key, (void)error;
    shape->bounds = bounds_around(shape->centre, (Vector){{shape->radius, shape->radius, (dim - 2) * shape->radius}});
    return true;
}

static Sample sphere_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    (void)space, (void)reach;
    const Vector arm = vector_subtract(point, shape->centre);
    const double length = vector_length(arm);
    return (Sample){length - shape->radius, length > 0 ? vector_scale(1 / length, arm) : vector_along(0, 1)};
}

static bool sphere_is_round(const Shape *shape, const Space *space, Vector centre, Vector axis) {
    return point_is_on_line(space, shape->centre, centre, axis);
}

const ShapeKind SPHERE_KIND = {sphere_prepare, sphere_sample, .is_round = sphere_is_round, .is_convex = true};

const Option HALFSPACE_OPTIONS[] = {
    {"point", OPTION_VECTOR, offsetof(Shape, centre), "0", .unit = "length", .help = "A point of the plane."},
    {"normal", OPTION_VECTOR, offsetof(Shape, normal), .required = true,
     .help = "The direction out of the solid, of any length."},
    {0},
};

static bool halfspace_prepare(Shape *shape, const char *key, int dim, Error *error) {
    shape->bounds = EVERYWHERE;
    if (!direction_prepare(&shape->normal, key, "normal", error))
        return false;
    for (int axis = 0; axis < dim; axis++)
        if (directions_are_parallel(shape->normal, vector_along(axis, 1)))
            (shape->normal.at[axis] > 0 ? &shape->bounds.high : &shape->bounds.low)->at[axis] = shape->centre.at[axis];
    return true;
}

static Sample halfspace_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    (void)space, (void)reach;
    return (Sample){vector_dot(vector_subtract(point, shape->centre), shape->normal), shape->normal};
}

static bool halfspace_is_round(const Shape *shape, const Space *space, Vector centre, Vector axis) {
    (void)space, (void)centre;
    return directions_are_parallel(shape->normal, axis);
}

const ShapeKind HALFSPACE_KIND = {halfspace_prepare, halfspace_sample, .is_round = halfspace_is_round,
                                  .is_convex = true};
