#include "scene/mesh/surface.h"

#include "core/memory.h"

#include <float.h>
#include <stdlib.h>

// A leaf's triangles as planes: each one's own, then one upright on each edge. They bound the distance from below far
// more tightly than boxes do, so that only a triangle or two need the exact distance.
struct Prisms {
    Floats planes[4][4]; // a unit normal, and its product with a point of the plane
};

static Bounds triangle_box(const void *triangles, int32_t triangle) {
    const Facet facet = facet_of(triangles, triangle);
    return facet_box(&facet);
}

static void set_plane(Floats plane[4], int lane, Vector normal, Vector point) {
    for (int axis = 0; axis < 3; axis++)
        plane[axis][lane] = (float)normal.at[axis];
    plane[3][lane] = (float)vector_dot(normal, point);
}

// A triangle without area has no normal to trust, and lies on the edges of its neighbours; it is put out of reach.
static void set_prism(Prisms *prisms, int lane, const Facet *facet) {
    if (facet_area(facet) <= 1e-13 * bounds_diagonal(facet_box(facet)))
        return;
    const Vector normal = facet_normal(facet);
    set_plane(prisms->planes[0], lane, normal, facet->at[0]);
    for (int k = 0; k < 3; k++)
        set_plane(prisms->planes[1 + k], lane, vector_direction(vector_cross(facet_edge(facet, k), normal)),
                  facet->at[k]);
}

Surface surface_create(Triangles triangles) {
    const Bvh bvh = bvh_build(triangles.count, triangle_box, &triangles);
    const int32_t leaves = triangles.count / FLOAT_LANES + 1;
    Prisms *prisms = ALLOCATE(Prisms, leaves);
    for (int32_t leaf = 0; leaf < leaves; leaf++)
        prisms[leaf].planes[0][3] += INFINITY;
    for (int32_t place = 0; place < triangles.count; place++) {
        const Facet facet = facet_of(&triangles, bvh.order[place]);
        set_prism(&prisms[place / FLOAT_LANES], place % FLOAT_LANES, &facet);
    }
    return (Surface){triangles, bvh, prisms};
}

void surface_free(Surface *surface) {
    triangles_free(&surface->triangles);
    bvh_free(&surface->bvh);
    free(surface->prisms);
    surface->prisms = NULL;
}

typedef struct {
    const Surface *surface;
    Vector point;
    float rounded[3];
    double slack; // covers the round-off of the bounds
    float limit;  // a squared bound above this rules a child out
    bool any_will_do;
    Approach nearest;
} Search;

static void tighten(Search *search) {
    const double reach = sqrt(search->nearest.squared) + search->slack;
    search->limit = reach < 1e19 ? (float)(reach * reach) : FLT_MAX;
}

KERNEL Floats floats_max(Floats a, Floats b) {
    return floats_select(a > b, a, b);
}

KERNEL Floats box_bounds(const BvhNode *node, const float point[3]) {
    Floats squared = {0};
    for (int axis = 0; axis < 3; axis++) {
        const Floats gap =
            floats_max(floats_max(node->low[axis] - point[axis], point[axis] - node->high[axis]), (Floats){0});
        squared += gap * gap;
    }
    return squared;
}

KERNEL Floats plane_heights(const Floats plane[4], const float point[3]) {
    return plane[0] * point[0] + plane[1] * point[1] + plane[2] * point[2] - plane[3];
}

KERNEL Floats prism_bounds(const Prisms *prisms, const float point[3]) {
    const Floats height = plane_heights(prisms->planes[0], point);
    Floats aside = {0};
    for (int k = 1; k <= 3; k++)
        aside = floats_max(aside, plane_heights(prisms->planes[k], point));
    return height * height + aside * aside;
}

KERNEL int lowest_lane(Floats bounds, uint32_t lanes) {
    int lowest = __builtin_ctz(lanes);
    while (lanes &= lanes - 1) {
        const int lane = __builtin_ctz(lanes);
        lowest = bounds[lane] < bounds[lowest] ? lane : lowest;
    }
    return lowest;
}

static void try_triangle(Search *search, int32_t place) {
    const Facet facet = facet_of(&search->surface->triangles, search->surface->bvh.order[place]);
    const double before = search->nearest.squared;
    facet_approach(&facet, search->point, &search->nearest);
    if (search->nearest.squared < before && search->any_will_do)
        search->limit = -1;
    else
        tighten(search);
}

// Visits the children nearest first, for as long as one may still hold something nearer.
static void search_node(Search *search, int level, int32_t index) {
    const Floats bounds = level > 0 ? box_bounds(&search->surface->bvh.levels[level][index], search->rounded)
                                    : prism_bounds(&search->surface->prisms[index], search->rounded);
    for (uint32_t lanes = ~0U; (lanes &= floats_bits(bounds <= search->limit));) {
        const int lane = lowest_lane(bounds, lanes);
        lanes &= ~(1U << lane);
        if (level > 0)
            search_node(search, level - 1, index * FLOAT_LANES + lane);
        else
            try_triangle(search, index * FLOAT_LANES + lane);
    }
}

static Approach search_within(const Surface *surface, Vector point, double radius, bool any_will_do) {
    Search search = {.surface = surface,
                     .point = point,
                     .rounded = {(float)point.at[0], (float)point.at[1], (float)point.at[2]},
                     .slack = 4 * FLT_EPSILON * (1 + vector_length(point)),
                     .any_will_do = any_will_do,
                     .nearest = {.squared = radius * radius}};
    tighten(&search);
    search_node(&search, surface->bvh.top, 0);
    return search.nearest;
}

Approach surface_approach(const Surface *surface, Vector point) {
    return search_within(surface, point, INFINITY, false);
}

bool surface_is_within(const Surface *surface, Vector point, double radius) {
    return search_within(surface, point, radius, true).squared < radius * radius;
}
