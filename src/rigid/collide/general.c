// Any two solids: the direction of least distance gives the normal, and the features that face each other along it
// give the points.
#include "rigid/collide/pairs.h"

// A face whose normal has a lesser cosine than this with that of a contact is beside the contact.
static const double BESIDE = 0.8;

void pair_clip(Placed first, Placed second, Vector normal, Patch *patch) {
    Feature features[2];
    placed_feature(first, vector_scale(-1, normal), &features[0]);
    placed_feature(second, normal, &features[1]);
    patch_clip(patch, &features[0], &features[1], normal, pair_thickness(first, second));
}

// Whether the first has a face in the plane of the second's face with this normal.
static bool is_flush(Placed first, Placed second, Vector normal) {
    Feature feature;
    placed_feature(first, vector_scale(-1, normal), &feature);
    if (!feature.is_face || -vector_dot(feature.normal, normal) < PARALLEL_FACES)
        return false;
    const double gap =
        larger(placed_gap(first, second, normal), placed_gap(first, second, vector_scale(-1, feature.normal)));
    return fabs(gap) < FLUSH_SLACK * pair_thickness(first, second);
}

// Whether a face beside the contact is flush with one of the other solid.
static bool only_grazes(Placed first, Placed second, const Separation *separation) {
    if (first.convex->rounding > 0 || second.convex->rounding > 0)
        return false;
    Vector faces[MOST_CORNERS];
    const int count = placed_faces_near(second, separation->normal, separation->point, faces);
    for (int k = 0; k < count; k++)
        if (fabs(vector_dot(faces[k], separation->normal)) < BESIDE && is_flush(first, second, faces[k]))
            return true;
    return false;
}

// The normal of a face is exact and steady, so it is taken if it parts the two about as well.
static Vector steady_normal(Placed first, Placed second, const Separation *separation, const Feature features[2]) {
    const double enough = separation->gap - GAP_SLACK * pair_thickness(first, second);
    for (int side = 0; side < 2; side++) {
        const Vector normal = vector_scale(side ? 1 : -1, features[side].normal);
        if (features[side].is_face && vector_dot(normal, separation->normal) > BESIDE &&
            placed_gap(first, second, normal) >= enough)
            return normal;
    }
    return separation->normal;
}

// Clipping misses the least gap between corners, across lines, and on the arcs of a rim.
static void include_nearest(Patch *patch, const Separation *separation, int dim, double thickness) {
    if (patch->count > 0) {
        const int deepest = deepest_of(patch->gaps, patch->count);
        if (patch->gaps[deepest] <= separation->gap + GAP_SLACK * thickness)
            return;
        if (dim == 2 && patch->count == 2) {
            patch->points[deepest] = separation->point;
            patch->gaps[deepest] = separation->gap;
            return;
        }
    }
    patch_add(patch, separation->point, separation->gap);
}

static bool meet_in_one_point(Placed first, Placed second, Vector normal) {
    if (first.convex->kind == CONVEX_CAPSULE && second.convex->kind == CONVEX_CAPSULE)
        return fabs(vector_dot(vector_cross(first.frame->axes[0], second.frame->axes[0]), normal)) > CROSSING;
    return first.convex->kind == CONVEX_SPHERE || second.convex->kind == CONVEX_SPHERE;
}

bool pair_spread(Placed first, Placed second, const Separation *separation, double margin, Manifold *manifold) {
    if (meet_in_one_point(first, second, separation->normal)) {
        *manifold = (Manifold){1, separation->normal, {separation->point}, {separation->gap}};
        return true;
    }
    const double thickness = pair_thickness(first, second);
    Feature features[2];
    placed_feature(first, vector_scale(-1, separation->normal), &features[0]);
    placed_feature(second, separation->normal, &features[1]);
    const Vector normal = steady_normal(first, second, separation, features);
    // What is curved offers another line to another direction.
    if (!features[0].is_face)
        placed_feature(first, vector_scale(-1, normal), &features[0]);
    if (!features[1].is_face)
        placed_feature(second, normal, &features[1]);
    Patch patch;
    patch_clip(&patch, &features[0], &features[1], normal, thickness);
    patch_include_sides(&patch, &features[0], &features[1], thickness);
    include_nearest(&patch, separation, first.convex->dim, thickness);
    return patch_reduce(&patch, margin, thickness, manifold);
}

bool pair_of_any(Placed first, Placed second, double margin, Manifold *manifold) {
    Separation separation;
    return separation_find(first, second, margin, &separation) && !only_grazes(first, second, &separation) &&
           pair_spread(first, second, &separation, margin, manifold);
}
