// What a kind of shape provides. A new one is one of these, its keys, and a row of SHAPE_OPTIONS.
#pragma once

#include "scene/shapes/shape.h"

enum { MAX_FACETS = 6 };

struct ShapeKind {
    // Checks the keys under `key` against each other, and sets the bounds and the centre.
    bool (*prepare)(Shape *shape, const char *key, int dim, Error *error);
    Sample (*sample)(const Shape *shape, const Space *space, Vector point, double reach);

    // The rest are optional.
    // For a convex solid with edges: the distances to the smooth, endless surfaces that it lies behind. Counts them.
    int (*facets)(const Shape *shape, const Space *space, Vector point, Sample facets[MAX_FACETS]);
    bool (*is_round)(const Shape *shape, const Space *space, Vector centre, Vector axis);
    void (*destroy)(Shape *shape);
    bool has_unlisted_facets;
    bool is_convex; // and its distance exact, so that this is a convex function
    bool is_group;
};

extern const ShapeKind BOX_KIND, SPHERE_KIND, HALFSPACE_KIND, CYLINDER_KIND, CONE_KIND, CAPSULE_KIND, EXPRESSION_KIND,
    MESH_KIND, HEIGHTFIELD_KIND, OUTSIDE_KIND, UNION_KIND, INTERSECTION_KIND, DIFFERENCE_KIND, PLACED_KIND;
extern const Option BOX_OPTIONS[], SPHERE_OPTIONS[], HALFSPACE_OPTIONS[], CYLINDER_OPTIONS[], CONE_OPTIONS[],
    CAPSULE_OPTIONS[], MESH_OPTIONS[], HEIGHTFIELD_OPTIONS[];

static inline Sample sample_signed(double sign, Sample sample) {
    sample.distance *= sign;
    sample.normal = vector_scale(sign, sample.normal);
    return sample;
}

static inline const Shape *group_part(const Group *group, int part) {
    return (const Shape *)group->parts.items + part;
}

static inline double group_part_sign(const Group *group, int part) {
    return part < group->inverted_count ? -1 : 1;
}

// Scales a vector that the key `name` under `key` gave to unit length.
bool direction_prepare(Vector *direction, const char *key, const char *name, Error *error);
bool directions_are_parallel(Vector a, Vector b);
bool point_is_on_line(const Space *space, Vector point, Vector centre, Vector axis);
