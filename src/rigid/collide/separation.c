// The distance between convex solids, after Gilbert, Johnson and Keerthi (IEEE J. Robot. Autom. 4, 1988). The point of
// a simplex of differences that is nearest to the origin bounds the distance from above, and the lowest difference in
// its direction bounds it from below. That difference joins the simplex, until the bounds meet.
#include "rigid/collide/separation.h"

enum { MOST_ITERATIONS = 48 };

// In thicknesses. On a curved surface the normal is good to about the root of the first.
static const double ACCURACY = 1e-9, TOUCHING = 1e-7;

// A point of a simplex. Corners that have no share in it have the weight 0.
typedef struct {
    Vector at;
    double squared, weights[4];
} Foot;

static Foot nearer(Foot a, Foot b) {
    return b.squared < a.squared ? b : a;
}

static Foot foot_on_line(const Difference *corners, int i, int j) {
    const Vector along = vector_subtract(corners[j].at, corners[i].at);
    const double share = clamped(-vector_dot(corners[i].at, along) / vector_dot(along, along), 0, 1);
    Foot foot = {vector_step(corners[i].at, share, along)};
    foot.squared = vector_dot(foot.at, foot.at);
    foot.weights[i] = 1 - share;
    foot.weights[j] = share;
    return foot;
}

// The newest corner, `k`, always has a share, so the side opposite it is not looked at.
static Foot foot_on_triangle(const Difference *corners, int i, int j, int k) {
    const Vector a = corners[i].at, b = corners[j].at, c = corners[k].at, weights = triangle_weights(a, b, c);
    if (!(weights.at[0] > 0 && weights.at[1] > 0 && weights.at[2] > 0))
        return nearer(foot_on_line(corners, i, k), foot_on_line(corners, j, k));
    const Vector normal = vector_cross(vector_subtract(b, a), vector_subtract(c, a));
    Foot foot = {vector_scale(vector_dot(normal, a) / vector_dot(normal, normal), normal)};
    foot.squared = vector_dot(foot.at, foot.at);
    foot.weights[i] = weights.at[0], foot.weights[j] = weights.at[1], foot.weights[k] = weights.at[2];
    return foot;
}

static Foot foot_on_tetrahedron(const Difference *corners) {
    Foot foot = {.squared = INFINITY};
    const Vector apex = corners[3].at;
    for (int i = 0; i < 3; i++) {
        const int j = (i + 1) % 3, opposite = (i + 2) % 3;
        const Vector normal = vector_cross(vector_subtract(corners[i].at, apex), vector_subtract(corners[j].at, apex));
        if (vector_dot(normal, apex) * vector_dot(normal, vector_subtract(corners[opposite].at, apex)) >= 0)
            foot = nearer(foot, foot_on_triangle(corners, i, j, 3));
    }
    return isinf(foot.squared) ? (Foot){.weights = {0.25, 0.25, 0.25, 0.25}} : foot;
}

static Foot foot_on(const Difference *corners, int count) {
    if (count == 1)
        return (Foot){corners[0].at, vector_dot(corners[0].at, corners[0].at), {1}};
    if (count == 2)
        return foot_on_line(corners, 0, 1);
    return count == 3 ? foot_on_triangle(corners, 0, 1, 2) : foot_on_tetrahedron(corners);
}

// Takes in the corner after its last, and drops those that have no share in the foot.
static void move_to(Simplex *simplex, const Foot *foot) {
    int kept = 0;
    for (int k = 0; k <= simplex->count; k++)
        if (foot->weights[k] > 0) {
            simplex->corners[kept] = simplex->corners[k];
            simplex->weights[kept++] = foot->weights[k];
        }
    simplex->count = kept;
}

// Of the cores. It stops early at a gap of `reach`, and the gap is not positive if they touch.
static Separation approach(Placed first, Placed second, double reach, Simplex *simplex) {
    const double thickness = pair_thickness(first, second);
    const Vector apart = vector_subtract(first.frame->centre, second.frame->centre);
    Vector normal = vector_dot(apart, apart) > 0 ? vector_unit(apart) : vector_along(0, 1);
    Separation best = {normal, -INFINITY};
    double distance = INFINITY;
    simplex->count = 0;
    for (int iteration = 0; iteration < MOST_ITERATIONS; iteration++) {
        simplex->corners[simplex->count] = difference_lowest(first, second, normal);
        const double gap = vector_dot(simplex->corners[simplex->count].at, normal);
        if (gap > best.gap)
            best.normal = normal, best.gap = gap;
        if (gap >= reach || distance - best.gap < ACCURACY * thickness)
            break;
        const Foot foot = foot_on(simplex->corners, simplex->count + 1);
        if (!(sqrt(foot.squared) < distance))
            break;
        move_to(simplex, &foot);
        distance = sqrt(foot.squared);
        if (distance < TOUCHING * thickness)
            return (Separation){0};
        normal = vector_scale(1 / distance, foot.at);
    }
    best.point = simplex_point(simplex);
    return best;
}

bool separation_find(Placed first, Placed second, double margin, Separation *separation) {
    const double rounding = first.convex->rounding + second.convex->rounding;
    Simplex simplex;
    *separation = approach(first, second, larger(margin + rounding, 1e-300), &simplex);
    if (separation->gap <= 0)
        *separation = overlap_find(first, second, &simplex);
    separation->gap -= rounding;
    separation->point = vector_step(separation->point, -first.convex->rounding, separation->normal);
    return separation->gap < margin;
}

// For a core that is a box, a line or a point.
static Vector nearest_on_core(Placed solid, Vector point) {
    const Vector half = solid.convex->rounding > 0 ? vector_along(0, solid.convex->ends[1]) : solid.convex->half;
    Vector own = frame_inward(solid.frame, vector_subtract(point, solid.frame->centre));
    for (int axis = 0; axis < 3; axis++)
        own.at[axis] = clamped(own.at[axis] / vector_dot(solid.frame->axes[axis], solid.frame->axes[axis]),
                               -half.at[axis], half.at[axis]);
    return vector_add(solid.frame->centre, frame_outward(solid.frame, own));
}

Separation separation_from_point(Placed solid, Vector point) {
    const Convex *convex = solid.convex;
    if (convex->kind == CONVEX_BOX || convex->rounding > 0) {
        const Vector nearest = nearest_on_core(solid, point);
        const double distance = vector_distance(nearest, point);
        const Vector normal = vector_scale(1 / distance, vector_subtract(nearest, point));
        if (distance > TOUCHING * 2 * convex->inner_radius)
            return (Separation){normal, distance - convex->rounding, vector_step(nearest, -convex->rounding, normal)};
    }
    const Convex speck = {CONVEX_SPHERE, convex->dim, .inner_radius = convex->inner_radius};
    const Frame frame = frame_create(point, NO_TURN);
    Separation separation;
    separation_find(solid, (Placed){&speck, &frame}, INFINITY, &separation);
    return separation;
}
