#include "rigid/collide/support.h"

#include "rigid/collide/hull.h"

enum { RIM_CORNERS = 8 };
static const double RIM[RIM_CORNERS][2] = {{1, 0},  {M_SQRT1_2, M_SQRT1_2},   {0, 1},  {-M_SQRT1_2, M_SQRT1_2},
                                           {-1, 0}, {-M_SQRT1_2, -M_SQRT1_2}, {0, -1}, {M_SQRT1_2, -M_SQRT1_2}};

// A rim keeps points that are fixed in the body until they miss its furthest by this share of the inner radius. On a
// face that lies level, the furthest wanders with the round-off.
static const double RIM_SLACK = 2e-4;

static Vector in_case(const Frame *frame, Vector own) {
    return vector_add(frame->centre, frame_outward(frame, own));
}

// Of unit length, away from x.
static Vector radial(Vector direction) {
    const double length = sqrt(direction.at[1] * direction.at[1] + direction.at[2] * direction.at[2]);
    return length > 1e-14 ? (Vector){{0, direction.at[1] / length, direction.at[2] / length}} : vector_along(1, 1);
}

static Vector rim_point(const Convex *convex, int end, Vector outward) {
    return vector_step(vector_along(0, convex->ends[end]), convex->radii[end], outward);
}

static int furthest_end(const Convex *convex, Vector direction, Vector outward) {
    return vector_dot(vector_subtract(rim_point(convex, 1, outward), rim_point(convex, 0, outward)), direction) > 0;
}

static Vector own_support(const Convex *convex, Vector direction) {
    if (convex->kind == CONVEX_BOX)
        return (Vector){{copysign(convex->half.at[0], direction.at[0]), copysign(convex->half.at[1], direction.at[1]),
                         copysign(convex->half.at[2], direction.at[2])}};
    if (convex->hull)
        return convex->hull->vertices[hull_furthest(convex->hull, direction)];
    if (convex->rounding > 0)
        return vector_along(0, convex->ends[direction.at[0] > 0]);
    const Vector outward = radial(direction);
    return rim_point(convex, furthest_end(convex, direction, outward), outward);
}

Vector placed_core_support(Placed solid, Vector direction) {
    return in_case(solid.frame, own_support(solid.convex, frame_inward(solid.frame, direction)));
}

// Moves the corner that is nearest to the furthest point of a face there, if the corners fall short of it.
static void reach_furthest(const Convex *convex, Vector direction, Vector furthest, Feature *face) {
    int nearest = 0;
    double least = INFINITY, shortfall = INFINITY;
    for (int k = 0; k < face->count; k++) {
        const Vector offset = vector_subtract(furthest, face->corners[k]);
        shortfall = smaller(shortfall, vector_dot(offset, direction));
        if (vector_dot(offset, offset) < least)
            nearest = k, least = vector_dot(offset, offset);
    }
    if (shortfall > RIM_SLACK * convex->inner_radius)
        face->corners[nearest] = furthest;
}

static const HullFace *facing(const Hull *hull, int vertex, Vector direction) {
    const HullFace *best = hull->faces;
    double most = -INFINITY;
    for (int spoke = hull->first_spokes[vertex]; spoke < hull->first_spokes[vertex + 1]; spoke++) {
        const HullFace *face = &hull->faces[hull->spokes[spoke].face];
        if (vector_dot(face->normal, direction) > most)
            best = face, most = vector_dot(face->normal, direction);
    }
    return best;
}

static void hull_feature(const Convex *convex, Vector direction, Feature *feature) {
    const Hull *hull = convex->hull;
    const int furthest = hull_furthest(hull, direction);
    const HullFace *face = facing(hull, furthest, direction);
    const bool is_whole = face->count <= MOST_CORNERS;
    feature->is_face = true;
    feature->normal = face->normal;
    feature->count = is_whole ? face->count : MOST_CORNERS;
    for (int k = 0; k < feature->count; k++)
        feature->corners[k] = hull_corner(hull, face, is_whole ? k : k * face->count / MOST_CORNERS);
    if (!is_whole)
        reach_furthest(convex, direction, hull->vertices[furthest], feature);
}

static void end_feature(const Convex *convex, int end, Vector direction, Feature *feature) {
    const double side = end ? 1 : -1;
    feature->is_face = true;
    feature->normal = vector_along(0, side);
    feature->count = RIM_CORNERS;
    for (int k = 0; k < RIM_CORNERS; k++)
        feature->corners[k] = rim_point(convex, end, (Vector){{0, RIM[k][0], side * RIM[k][1]}});
    reach_furthest(convex, direction, rim_point(convex, end, radial(direction)), feature);
}

static void revolved_feature(const Convex *convex, Vector direction, Feature *feature) {
    const Vector outward = radial(direction);
    *feature = (Feature){2, false, direction, {rim_point(convex, 0, outward), rim_point(convex, 1, outward)}};
    const int end = furthest_end(convex, direction, outward);
    const Vector line = vector_unit(vector_subtract(feature->corners[1], feature->corners[0]));
    if (convex->radii[end] > 0 &&
        (end ? direction.at[0] : -direction.at[0]) > vector_length(vector_across(direction, line)))
        end_feature(convex, end, direction, feature);
}

static void rounded_feature(Placed solid, Vector direction, Feature *feature) {
    const Vector middle = vector_step(solid.frame->centre, solid.convex->rounding, direction);
    feature->is_face = false;
    feature->normal = direction;
    feature->count = solid.convex->kind == CONVEX_SPHERE ? 1 : 2;
    for (int end = 0; end < 2; end++)
        feature->corners[end] = vector_step(middle, solid.convex->ends[end], solid.frame->axes[0]);
}

// As its hull would give, but sooner.
static void box_feature(Placed box, Vector direction, Feature *feature) {
    const Vector own = frame_inward(box.frame, direction), *axes = box.frame->axes;
    const double *half = box.convex->half.at;
    const int w = vector_largest_axis(vector_magnitudes(own)), u = (w + 1) % 3, v = (w + 2) % 3;
    const double side = copysign(1, own.at[w]);
    const Vector middle = vector_step(box.frame->centre, side * half[w], axes[w]);
    feature->is_face = true;
    feature->normal = vector_scale(side, axes[w]);
    feature->count = 4;
    for (int k = 0; k < 4; k++)
        feature->corners[k] = vector_step(vector_step(middle, k % 3 ? half[u] : -half[u], axes[u]),
                                          side * (k / 2 ? half[v] : -half[v]), axes[v]);
}

static void any_feature(Placed solid, Vector direction, Feature *feature) {
    (solid.convex->hull ? hull_feature : revolved_feature)(solid.convex, frame_inward(solid.frame, direction), feature);
    feature->normal = frame_outward(solid.frame, feature->normal);
    for (int k = 0; k < feature->count; k++)
        feature->corners[k] = in_case(solid.frame, feature->corners[k]);
}

void placed_feature(Placed solid, Vector direction, Feature *feature) {
    if (solid.convex->kind == CONVEX_BOX && solid.convex->dim == 3)
        box_feature(solid, direction, feature);
    else if (solid.convex->rounding > 0)
        rounded_feature(solid, direction, feature);
    else
        any_feature(solid, direction, feature);
}

static int nearest_corner(const Hull *hull, const HullFace *face, Vector point) {
    int nearest = 0;
    double least = INFINITY;
    for (int k = 0; k < face->count; k++) {
        const Vector offset = vector_subtract(hull_corner(hull, face, k), point);
        if (vector_dot(offset, offset) < least)
            nearest = k, least = vector_dot(offset, offset);
    }
    return hull->corners[face->first + nearest];
}

int placed_faces_near(Placed solid, Vector direction, Vector point, Vector normals[MOST_CORNERS]) {
    const Hull *hull = solid.convex->hull;
    const Vector own = frame_inward(solid.frame, direction);
    int count = 0;
    if (!hull) {
        for (int end = 0; end < 2; end++)
            if (solid.convex->radii[end] > 0)
                normals[count++] = vector_scale(end ? 1 : -1, solid.frame->axes[0]);
        return count;
    }
    const Vector near = frame_inward(solid.frame, vector_subtract(point, solid.frame->centre));
    const int *spokes = &hull->first_spokes[nearest_corner(hull, facing(hull, hull_furthest(hull, own), own), near)];
    for (int spoke = spokes[0]; spoke < spokes[1] && count < MOST_CORNERS; spoke++)
        normals[count++] = frame_outward(solid.frame, hull->faces[hull->spokes[spoke].face].normal);
    return count;
}
