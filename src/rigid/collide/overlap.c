// The least overlap of convex solids, by an expanding polytope (van den Bergen, Game Developers Conference, 2001). A
// polytope of differences holds the origin. Its nearest side is pushed out to the furthest difference beyond it, until
// there is none. In 2D the least overlap is across an edge of one solid, so those are simply tried.
#include "rigid/collide/separation.h"

#include "rigid/collide/hull.h"

enum { MOST_VERTICES = 64, MOST_SIDES = 2 * MOST_VERTICES };

// In thicknesses: when to stop, and how far a point must lie above a side to replace it.
static const double ACCURACY = 1e-7, ROUND_OFF = 1e-11;

typedef struct {
    Vector normal; // outward
    double distance;
    int corners[3];
} Side;

typedef struct {
    int vertex_count, side_count;
    Difference vertices[MOST_VERTICES];
    Side sides[MOST_SIDES];
} Polytope;

// The edges round the sides that a new vertex replaces.
typedef struct {
    int count, edges[3 * MOST_SIDES][2];
} Horizon;

// A direction at right angles to the vertices so far, which are fewer than four.
static Vector free_direction(const Polytope *polytope) {
    const Difference *vertices = polytope->vertices;
    if (polytope->vertex_count < 2)
        return vector_along(0, 1);
    const Vector edge = vector_subtract(vertices[1].at, vertices[0].at);
    if (polytope->vertex_count == 2)
        return vector_perpendicular(vector_unit(edge));
    return vector_unit(vector_cross(edge, vector_subtract(vertices[2].at, vertices[0].at)));
}

static bool add_side(Polytope *polytope, int a, int b, int c) {
    const Vector corner = polytope->vertices[a].at;
    const Vector normal = vector_unit(vector_cross(vector_subtract(polytope->vertices[b].at, corner),
                                                   vector_subtract(polytope->vertices[c].at, corner)));
    if (polytope->side_count == MOST_SIDES || !isfinite(normal.at[0] + normal.at[1] + normal.at[2]))
        return false;
    polytope->sides[polytope->side_count++] = (Side){normal, vector_dot(normal, corner), {a, b, c}};
    return true;
}

// Grows the simplex to a tetrahedron. Fails if the differences are flat, as those of a point and a triangle are, and
// then leaves the normal of their plane.
static bool start(Polytope *polytope, Placed first, Placed second, const Simplex *simplex, Vector *normal) {
    Difference *vertices = polytope->vertices;
    polytope->side_count = 0;
    for (polytope->vertex_count = 0; polytope->vertex_count < simplex->count; polytope->vertex_count++)
        vertices[polytope->vertex_count] = simplex->corners[polytope->vertex_count];
    while (polytope->vertex_count < 4) {
        *normal = free_direction(polytope);
        const Difference low = difference_lowest(first, second, *normal);
        const Difference high = difference_lowest(first, second, vector_scale(-1, *normal));
        const double below = vector_dot(vector_subtract(vertices[0].at, low.at), *normal);
        const double above = vector_dot(vector_subtract(high.at, vertices[0].at), *normal);
        if (!(larger(below, above) > ACCURACY * pair_thickness(first, second)))
            return false;
        vertices[polytope->vertex_count++] = below > above ? low : high;
    }
    const Vector base =
        vector_cross(vector_subtract(vertices[1].at, vertices[0].at), vector_subtract(vertices[2].at, vertices[0].at));
    const int b = vector_dot(base, vector_subtract(vertices[3].at, vertices[0].at)) < 0 ? 1 : 2, c = 3 - b;
    return add_side(polytope, 0, b, c) && add_side(polytope, b, 0, 3) && add_side(polytope, c, b, 3) &&
           add_side(polytope, 0, c, 3);
}

// An edge between two sides that both go is no part of it.
static void toggle_edge(Horizon *horizon, int from, int to) {
    for (int k = 0; k < horizon->count; k++)
        if (horizon->edges[k][0] == to && horizon->edges[k][1] == from) {
            horizon->count--;
            horizon->edges[k][0] = horizon->edges[horizon->count][0];
            horizon->edges[k][1] = horizon->edges[horizon->count][1];
            return;
        }
    horizon->edges[horizon->count][0] = from;
    horizon->edges[horizon->count++][1] = to;
}

static bool expand(Polytope *polytope, Difference vertex, double round_off) {
    Horizon horizon;
    horizon.count = 0;
    for (int k = polytope->side_count - 1; k >= 0; k--) {
        Side *side = &polytope->sides[k];
        if (vector_dot(side->normal, vertex.at) - side->distance <= round_off)
            continue;
        for (int corner = 0; corner < 3; corner++)
            toggle_edge(&horizon, side->corners[corner], side->corners[(corner + 1) % 3]);
        *side = polytope->sides[--polytope->side_count];
    }
    polytope->vertices[polytope->vertex_count++] = vertex;
    for (int k = 0; k < horizon.count; k++)
        if (!add_side(polytope, horizon.edges[k][0], horizon.edges[k][1], polytope->vertex_count - 1))
            return false;
    return horizon.count > 0;
}

static const Side *nearest_side(const Polytope *polytope) {
    const Side *nearest = polytope->sides;
    for (const Side *side = nearest + 1; side < polytope->sides + polytope->side_count; side++)
        nearest = side->distance < nearest->distance ? side : nearest;
    return nearest;
}

// Several sides may lie in the nearest plane. The point comes from the one that the origin lies over.
static Vector deepest_point(const Polytope *polytope, double slack, Vector point) {
    const double limit = nearest_side(polytope)->distance + slack;
    double best = -INFINITY;
    for (const Side *side = polytope->sides; side < polytope->sides + polytope->side_count; side++) {
        if (side->distance > limit)
            continue;
        const Difference *a = &polytope->vertices[side->corners[0]], *b = &polytope->vertices[side->corners[1]],
                         *c = &polytope->vertices[side->corners[2]];
        const Vector weights = triangle_weights(a->at, b->at, c->at);
        const double least = smaller(weights.at[0], smaller(weights.at[1], weights.at[2]));
        if (least > best) {
            best = least;
            point = vector_step(vector_step(vector_scale(weights.at[0], a->on_first), weights.at[1], b->on_first),
                                weights.at[2], c->on_first);
        }
    }
    return point;
}

static Difference try_normal(Placed first, Placed second, Vector normal, Separation *best) {
    const Difference lowest = difference_lowest(first, second, normal);
    if (vector_dot(lowest.at, normal) > best->gap)
        *best = (Separation){normal, vector_dot(lowest.at, normal), lowest.on_first};
    return lowest;
}

static Separation overlap_in_space(Placed first, Placed second, const Simplex *simplex) {
    const double thickness = pair_thickness(first, second);
    Separation best = {vector_along(0, 1), -INFINITY};
    Polytope polytope;
    if (!start(&polytope, first, second, simplex, &best.normal)) {
        try_normal(first, second, best.normal, &best);
        best.point = simplex_point(simplex);
        return best;
    }
    while (true) {
        const Side *side = nearest_side(&polytope);
        const Difference beyond = try_normal(first, second, vector_scale(-1, side->normal), &best);
        if (-best.gap - side->distance < ACCURACY * thickness || polytope.vertex_count == MOST_VERTICES)
            break;
        if (!expand(&polytope, beyond, ROUND_OFF * thickness))
            return best;
    }
    best.point = deepest_point(&polytope, ACCURACY * thickness, best.point);
    return best;
}

// Tries the sides of `owner`, whose core is a polygon, a line or a point. Returns whether one was better.
static bool try_sides(Placed first, Placed second, Placed owner, double sign, Separation *best) {
    const Hull *hull = owner.convex->hull;
    const double before = best->gap;
    for (int face = 0; face < (hull ? hull->face_count : 2); face++) {
        const Vector own = hull ? hull->faces[face].normal : vector_along(1, face ? 1 : -1);
        try_normal(first, second, vector_scale(sign, frame_outward(owner.frame, own)), best);
    }
    return best->gap > before;
}

static Separation overlap_in_plane(Placed first, Placed second) {
    Separation best = {.gap = -INFINITY};
    try_sides(first, second, second, 1, &best);
    if (try_sides(first, second, first, -1, &best))
        best.point = vector_step(placed_core_support(second, best.normal), best.gap, best.normal);
    return best;
}

Separation overlap_find(Placed first, Placed second, const Simplex *simplex) {
    return first.convex->dim == 2 ? overlap_in_plane(first, second) : overlap_in_space(first, second, simplex);
}
