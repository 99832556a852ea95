// Shapes made of others: the set operations, and a body in another place.
#include "scene/shapes/kind.h"

#include "core/memory.h"

#include <stdlib.h>

static void prepare_group(Shape *shape, int inverted_count, bool is_inverted) {
    Group *group = &shape->group;
    group->inverted_count = inverted_count;
    group->is_inverted = is_inverted;
    shape->bounds = is_inverted ? EVERYWHERE : NOWHERE;
    Leaf *leaves = ALLOCATE(Leaf, group->parts.count);
    for (int part = 0; part < group->parts.count; part++) {
        const Bounds bounds = group_part(group, part)->bounds;
        leaves[part] = (Leaf){part < inverted_count ? EVERYWHERE : bounds, part};
        if (part < inverted_count)
            shape->bounds = bounds_intersection(shape->bounds, bounds);
        else if (!is_inverted)
            shape->bounds = bounds_union(shape->bounds, bounds);
    }
    hierarchy_build(&group->hierarchy, leaves, group->parts.count);
    free(leaves);
    shape->centre = bounds_centre(shape->bounds, group_part(group, 0)->centre);
}

static bool outside_prepare(Shape *shape, const char *key, int dim, Error *error) {
    (void)key, (void)dim, (void)error;
    shape->group.parts.count = 1;
    prepare_group(shape, 0, true);
    return true;
}

static bool union_prepare(Shape *shape, const char *key, int dim, Error *error) {
    (void)key, (void)dim, (void)error;
    prepare_group(shape, 0, false);
    return true;
}

static bool intersection_prepare(Shape *shape, const char *key, int dim, Error *error) {
    prepare_group(shape, shape->group.parts.count, true);
    for (int axis = 0; axis < dim; axis++)
        if (shape->bounds.high.at[axis] <= shape->bounds.low.at[axis])
            return error_at_key(error, key, "is empty, as its shapes do not overlap along %c", "xyz"[axis]);
    return true;
}

static bool difference_prepare(Shape *shape, const char *key, int dim, Error *error) {
    (void)dim;
    prepare_group(shape, 1, true);
    return shape->group.parts.count > 1 ||
           error_at_key(error, key, "needs a shape, and at least one more to take from it");
}

typedef struct {
    const Group *group;
    const Space *space;
    Vector point;
    double reach;
    Sample lowest;
} Comparison;

static void compare_part(void *context, int part) {
    Comparison *comparison = context;
    const Shape *shape = group_part(comparison->group, part);
    const Sample sample = sample_signed(group_part_sign(comparison->group, part),
                                        shape_sample(shape, comparison->space, comparison->point, comparison->reach));
    if (sample.distance < comparison->lowest.distance) {
        comparison->lowest = sample;
        comparison->lowest.part = part;
    }
}

// Outside a union, the nearest part's surface is the nearest. Inside, another part may hide it.
static Sample group_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    const Group *group = &shape->group;
    Comparison comparison = {group, space, point, reach, {reach}};
    hierarchy_visit(&group->hierarchy, &comparison.point, &comparison.lowest.distance, compare_part, &comparison);
    comparison.lowest.is_bound |= group->parts.count > 1 && comparison.lowest.distance < space->tolerance;
    return sample_signed(group->is_inverted ? -1 : 1, comparison.lowest);
}

static bool group_is_round(const Shape *shape, const Space *space, Vector centre, Vector axis) {
    for (int part = 0; part < shape->group.parts.count; part++)
        if (!shape_is_round(group_part(&shape->group, part), space, centre, axis))
            return false;
    return true;
}

static void group_destroy(Shape *shape) {
    Shape *parts = shape->group.parts.items;
    shape_destroy(parts); // `outside` counts its part only once that is read
    for (int part = 1; part < shape->group.parts.count; part++)
        shape_destroy(&parts[part]);
    hierarchy_destroy(&shape->group.hierarchy);
}

#define GROUP_OPERATIONS group_sample, .is_round = group_is_round, .destroy = group_destroy, .is_group = true
const ShapeKind OUTSIDE_KIND = {outside_prepare, GROUP_OPERATIONS};
const ShapeKind UNION_KIND = {union_prepare, GROUP_OPERATIONS};
const ShapeKind INTERSECTION_KIND = {intersection_prepare, GROUP_OPERATIONS};
const ShapeKind DIFFERENCE_KIND = {difference_prepare, GROUP_OPERATIONS};

void shape_unite(Shape *shape, Shape *parts, int count) {
    shape->kind = &UNION_KIND;
    shape->group.parts = (List){count, parts};
    prepare_group(shape, 0, false);
}

static Sample placed_sample(const Shape *shape, const Space *space, Vector point, double reach) {
    const Pose *pose = &shape->placed.pose;
    Sample sample = shape_sample(shape->placed.body, space, pose_to_body(pose, point), reach);
    sample.normal = pose_turn(pose, sample.normal);
    return sample;
}

const ShapeKind PLACED_KIND = {.sample = placed_sample};

static Bounds placed_bounds(Bounds body, const Pose *pose) {
    Bounds bounds = {pose->to, pose->to};
    for (int own = 0; own < 3; own++) {
        const Vector direction = pose_turn(pose, vector_along(own, 1));
        for (int axis = 0; axis < 3; axis++) {
            if (fabs(direction.at[axis]) < 1e-14) // round-off must not tilt what is infinite
                continue;
            const double first = direction.at[axis] * (body.low.at[own] - pose->from.at[own]);
            const double second = direction.at[axis] * (body.high.at[own] - pose->from.at[own]);
            bounds.low.at[axis] += smaller(first, second);
            bounds.high.at[axis] += larger(first, second);
        }
    }
    return bounds;
}

Shape shape_place(const Shape *body, Pose pose) {
    return (Shape){.kind = &PLACED_KIND,
                   .bounds = placed_bounds(body->bounds, &pose),
                   .centre = vector_add(pose.to, pose_turn(&pose, vector_subtract(body->centre, pose.from))),
                   .placed = {body, pose}};
}
