#include "scene/shapes/kind.h"

#include "core/random.h"
#include "core/text.h"
#include "scene/mesh/terrain.h"

enum { VALIDATION_POINTS = 4096 };

#define PARTS offsetof(Shape, group.parts), HOLDS_SHAPES

const Option SHAPE_OPTIONS[] = {
    {"box", OPTION_SECTION, .table = BOX_OPTIONS, .kind = &BOX_KIND,
     .help = "A box along the axes, by min and max or by size and center."},
    {"sphere", OPTION_SECTION, .table = SPHERE_OPTIONS, .kind = &SPHERE_KIND, .help = "A ball; in 2D, a circle."},
    {"cylinder", OPTION_SECTION, .table = CYLINDER_OPTIONS, .kind = &CYLINDER_KIND,
     .help = "A round bar. In 2D, a circle or, with an axis, a strip."},
    {"cone", OPTION_SECTION, .table = CONE_OPTIONS, .kind = &CONE_KIND,
     .help = "A cone, which may be cut off. In 2D, a triangle or a trapezium."},
    {"capsule", OPTION_SECTION, .table = CAPSULE_OPTIONS, .kind = &CAPSULE_KIND,
     .help = "A round bar with half a ball on each end. In 2D, a strip with round ends."},
    {"halfspace", OPTION_SECTION, .table = HALFSPACE_OPTIONS, .kind = &HALFSPACE_KIND,
     .help = "Everything behind a plane."},
    {"mesh", OPTION_SECTION, .table = MESH_OPTIONS, .shorthand = "file", .kind = &MESH_KIND,
     .help = "The solid in an STL or OBJ file: scaled, then turned, then offset. 3D only."},
    {"heightfield", OPTION_SECTION, .table = HEIGHTFIELD_OPTIONS, .shorthand = "file", .kind = &HEIGHTFIELD_KIND,
     .help = "The ground below an ESRI ASCII grid: scaled, then offset. Up is the last axis."},
    {"expression", OPTION_FORMULA, offsetof(Shape, expression), .kind = &EXPRESSION_KIND,
     .help = "Everywhere that this expression in x, y and z is negative."},
    {"outside", OPTION_INDIRECT, offsetof(Shape, group.parts.items), HOLDS_SHAPES, .kind = &OUTSIDE_KIND,
     .help = "Everything but a shape."},
    {"union", OPTION_LIST, PARTS, .kind = &UNION_KIND, .help = "What lies in any of the shapes."},
    {"intersection", OPTION_LIST, PARTS, .kind = &INTERSECTION_KIND, .help = "What lies in all of the shapes."},
    {"difference", OPTION_LIST, PARTS, .kind = &DIFFERENCE_KIND, .help = "The first shape without the others."},
    {0},
};

bool shape_finish(void *section, const char *key, int dim, Error *error) {
    Shape *shape = section;
    shape->kind = shape->chosen->kind;
    return shape->kind->prepare(shape, text_format("%s.%s", key, shape->chosen->key).text, dim, error);
}

// Reading may have stopped part of the way.
void shape_destroy(Shape *shape) {
    if (!shape)
        return;
    const ShapeKind *kind = shape->chosen ? shape->chosen->kind : shape->kind;
    if (kind && kind->destroy)
        kind->destroy(shape);
}

Sample shape_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    return shape->kind->sample(shape, space, point, reach);
}

bool shape_is_round(const Shape *shape, const Space *space, Vector centre, Vector axis) {
    return shape->kind->is_round && shape->kind->is_round(shape, space, centre, axis);
}

// A map goes on past its edges, so one that is missed altogether would pass for flat ground.
static bool meets_map(const Shape *shape, Bounds region, Error *error) {
    const int ground_axes = region.high.at[2] > region.low.at[2] ? 2 : 1;
    const Bounds map = terrain_bounds(shape->imported.terrain);
    for (int axis = 0; axis < ground_axes; axis++)
        if (map.high.at[axis] < region.low.at[axis] || map.low.at[axis] > region.high.at[axis])
            return error_at_key(error, "domain.origin",
                                "the domain lies off the map %s, whose %c runs from %.12g to %.12g",
                                shape->imported.file.path, "xy"[axis], map.low.at[axis], map.high.at[axis]);
    return true;
}

bool shape_validate(const Shape *shape, Bounds region, Error *error) {
    if (shape->kind == &HEIGHTFIELD_KIND)
        return meets_map(shape, region, error);
    for (int part = 0; shape->kind->is_group && part < shape->group.parts.count; part++)
        if (!shape_validate(group_part(&shape->group, part), region, error))
            return false;
    for (int i = 0; shape->kind == &EXPRESSION_KIND && i < VALIDATION_POINTS; i++) {
        Vector point = region.low;
        for (int axis = 0; axis < 3; axis++)
            point.at[axis] += (region.high.at[axis] - region.low.at[axis]) * random_uniform(axis, i);
        if (!isfinite(expression_evaluate(shape->expression, point.at, 0)))
            return error_at_key(error, expression_key(shape->expression), "is not finite at %s",
                                text_point(point.at, region.high.at[2] > region.low.at[2] ? 3 : 2).text);
    }
    return true;
}

bool direction_prepare(Vector *direction, const char *key, const char *name, Error *error) {
    if (!isnormal(vector_dot(*direction, *direction)))
        return error_at_key(error, text_format("%s.%s", key, name).text, "gives no direction");
    *direction = vector_unit(*direction);
    return true;
}

bool directions_are_parallel(Vector a, Vector b) {
    return vector_length(vector_cross(a, b)) < 1e-9;
}

bool point_is_on_line(const Space *space, Vector point, Vector centre, Vector axis) {
    return vector_length(vector_across(vector_subtract(point, centre), axis)) < space->tolerance;
}
