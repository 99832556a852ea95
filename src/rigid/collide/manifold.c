#include "rigid/collide/manifold.h"

#include "rigid/collide/hull.h"
#include "rigid/collide/pairs.h"

bool manifold_between(const Convex *first, const Frame *first_frame, const Convex *second, const Frame *second_frame,
                      double margin, Manifold *manifold) {
    const Placed a = {first, first_frame}, b = {second, second_frame};
    if (first->kind == CONVEX_BOX && second->kind == CONVEX_BOX)
        return pair_of_boxes(a, b, margin, manifold);
    if (first->rounding > 0 && second->rounding > 0)
        return pair_of_rounded(a, b, margin, manifold);
    if ((first->rounding > 0 && second->kind == CONVEX_BOX) || (first->kind == CONVEX_BOX && second->rounding > 0))
        return pair_of_rounded_and_box(a, b, margin, manifold);
    return pair_of_any(a, b, margin, manifold);
}

// Whether `other` keeps to the plane of a face of `owner`, and comes closer by far less than along the normal.
static bool skims_face(Placed owner, Placed other, Vector normal, Vector point, Vector move) {
    Vector faces[MOST_CORNERS];
    const int count = placed_faces_near(owner, normal, point, faces);
    const double slack = FLUSH_SLACK * pair_thickness(owner, other);
    for (int k = 0; k < count; k++) {
        const double rise = vector_dot(move, faces[k]);
        if (rise < vector_dot(move, normal) / 2)
            continue;
        const double gap = placed_gap(other, owner, faces[k]);
        if (gap < slack && gap + smaller(rise, 0) > -slack)
            return true;
    }
    return false;
}

bool manifold_is_skimmed(const Manifold *manifold, Placed first, Placed second, Vector move) {
    const double approach = -vector_dot(move, manifold->normal);
    if ((first.convex->hull && second.convex->hull) || approach < GAP_SLACK * pair_thickness(first, second))
        return false;
    return skims_face(second, first, manifold->normal, manifold->points[0], move) ||
           skims_face(first, second, vector_scale(-1, manifold->normal), manifold->points[0], vector_scale(-1, move));
}

bool manifold_with_plane(const Convex *convex, const Frame *frame, Vector point, Vector normal, double margin,
                         Manifold *manifold) {
    if (vector_dot(vector_subtract(frame->centre, point), normal) - convex->outer_radius >= margin)
        return false;
    Feature feature;
    placed_feature((Placed){convex, frame}, vector_scale(-1, normal), &feature);
    Patch patch;
    patch.count = 0;
    patch.normal = normal;
    for (int k = 0; k < feature.count; k++)
        patch_add(&patch, feature.corners[k], vector_dot(vector_subtract(feature.corners[k], point), normal));
    return patch_reduce(&patch, margin, 2 * convex->inner_radius, manifold);
}

// A triangle is a hull with two faces, back to back.
bool manifold_with_triangle(const Convex *convex, const Frame *frame, const Vector corners[3], const Vector *normal,
                            double margin, Manifold *manifold) {
    const Frame place =
        frame_create(vector_scale(1.0 / 3, vector_add(corners[0], vector_add(corners[1], corners[2]))), NO_TURN);
    Vector vertices[3];
    for (int k = 0; k < 3; k++)
        vertices[k] = vector_subtract(corners[k], place.centre);
    const Vector front = vector_unit(vector_cross(vertices[0], vertices[1]));
    Hull hull = {3,
                 2,
                 vertices,
                 (HullFace[]){{front, 0, 3}, {vector_scale(-1, front), 3, 3}},
                 (int[]){0, 1, 2, 2, 1, 0},
                 (Spoke[]){{1, 0}, {2, 1}, {2, 0}, {0, 1}, {0, 0}, {1, 1}},
                 (int[]){0, 2, 4, 6}};
    // Having no thickness, it takes the body's for its tolerances.
    const Convex triangle = {CONVEX_HULL, 3, .inner_radius = convex->inner_radius, .hull = &hull};
    const Placed first = {convex, frame}, second = {&triangle, &place};
    if (!normal)
        return pair_of_any(first, second, margin, manifold);
    Patch patch;
    pair_clip(first, second, *normal, &patch);
    return patch_reduce(&patch, margin, pair_thickness(first, second), manifold);
}
