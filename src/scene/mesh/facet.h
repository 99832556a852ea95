// The geometry of points, boxes and single triangles.
#pragma once

#include "io/input/triangles.h"

#include <math.h>

typedef union {
    struct {
        double x, y, z;
    };
    double at[3];
} Vec;

static inline Vec vec_load(const double from[3]) {
    return (Vec){{from[0], from[1], from[2]}};
}

static inline void vec_store(double to[3], Vec a) {
    to[0] = a.x, to[1] = a.y, to[2] = a.z;
}

static inline Vec vec_scale(Vec a, double factor) {
    return (Vec){{a.x * factor, a.y * factor, a.z * factor}};
}

// a + factor b
static inline Vec vec_step(Vec a, double factor, Vec b) {
    return (Vec){{a.x + factor * b.x, a.y + factor * b.y, a.z + factor * b.z}};
}

static inline Vec vec_minus(Vec a, Vec b) {
    return (Vec){{a.x - b.x, a.y - b.y, a.z - b.z}};
}

static inline Vec vec_between(Vec a, Vec b, double fraction) {
    return vec_step(a, fraction, vec_minus(b, a));
}

static inline double vec_dot(Vec a, Vec b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static inline Vec vec_cross(Vec a, Vec b) {
    return (Vec){{a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x}};
}

static inline double vec_length(Vec a) {
    return sqrt(vec_dot(a, a));
}

static inline double vec_distance(Vec a, Vec b) {
    return vec_length(vec_minus(a, b));
}

// Zero stays zero.
static inline Vec vec_unit(Vec a) {
    const double length = vec_length(a);
    return length > 0 ? vec_scale(a, 1 / length) : a;
}

typedef struct {
    Vec low, high;
} Extent;

static inline Extent extent_empty(void) {
    return (Extent){{{INFINITY, INFINITY, INFINITY}}, {{-INFINITY, -INFINITY, -INFINITY}}};
}

static inline void extent_include(Extent *extent, Vec point) {
    for (int axis = 0; axis < 3; axis++) {
        extent->low.at[axis] = point.at[axis] < extent->low.at[axis] ? point.at[axis] : extent->low.at[axis];
        extent->high.at[axis] = point.at[axis] > extent->high.at[axis] ? point.at[axis] : extent->high.at[axis];
    }
}

static inline Extent extent_widen(Extent extent, double margin) {
    const Vec ones = {{1, 1, 1}};
    return (Extent){vec_step(extent.low, -margin, ones), vec_step(extent.high, margin, ones)};
}

// The ray from a point along +z.
static inline Extent extent_above(Vec point) {
    return (Extent){point, {{point.x, point.y, INFINITY}}};
}

static inline double extent_diagonal(Extent extent) {
    return vec_distance(extent.low, extent.high);
}

typedef struct {
    Vec at[3];
} Facet;

static inline Vec vertex_of(const Triangles *triangles, int32_t vertex) {
    return vec_load(triangles->vertices[vertex]);
}

static inline Facet facet_of(const Triangles *triangles, int32_t triangle) {
    const int32_t *corners = triangles->corners[triangle];
    return (Facet){
        {vertex_of(triangles, corners[0]), vertex_of(triangles, corners[1]), vertex_of(triangles, corners[2])}};
}

// Along the normal, and as long as twice the area.
static inline Vec facet_cross(const Facet *facet) {
    return vec_cross(vec_minus(facet->at[1], facet->at[0]), vec_minus(facet->at[2], facet->at[0]));
}

static inline Vec facet_normal(const Facet *facet) {
    return vec_unit(facet_cross(facet));
}

static inline double facet_area(const Facet *facet) {
    return vec_length(facet_cross(facet)) / 2;
}

static inline Vec facet_centre(const Facet *facet) {
    return vec_between(vec_between(facet->at[0], facet->at[1], 0.5), facet->at[2], 1.0 / 3);
}

// From corner `k` to the next.
static inline Vec facet_edge(const Facet *facet, int k) {
    return vec_minus(facet->at[(k + 1) % 3], facet->at[k]);
}

static inline Extent facet_extent(const Facet *facet) {
    Extent extent = {facet->at[0], facet->at[0]};
    extent_include(&extent, facet->at[1]);
    extent_include(&extent, facet->at[2]);
    return extent;
}

// How far from `a` to `b` the segment comes nearest to the point, from 0 to 1.
static inline double segment_fraction(Vec a, Vec b, Vec point) {
    const Vec along = vec_minus(b, a);
    const double reach = vec_dot(vec_minus(point, a), along), whole = vec_dot(along, along);
    return reach <= 0 ? 0 : reach >= whole ? 1 : reach / whole;
}

// The way from the nearest point of a surface to a given point.
typedef struct {
    double squared; // its length, squared
    Vec offset;
    Vec normal;   // of the triangle that it starts on; not of unit length
    bool is_face; // it starts inside that triangle, not on an edge
} Approach;

// Replaces `nearest` if the facet comes nearer to the point.
void facet_approach(const Facet *facet, Vec point, Approach *nearest);
// The unit gradient of the signed distance.
Vec approach_normal(const Approach *approach, bool is_inside);

// 1 if the ray from the point along +z leaves through the facet, -1 if it enters, and otherwise 0. Of the facets round
// an edge or a vertex that the ray hits exactly, one counts.
int facet_crossing(const Facet *facet, Vec point);
