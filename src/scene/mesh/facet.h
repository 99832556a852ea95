// The geometry of single triangles.
#pragma once

#include "io/input/triangles.h"
#include "scene/vector.h"

// The ray from a point along +z.
static inline Bounds bounds_above(Vector point) {
    return (Bounds){point, {{point.at[0], point.at[1], INFINITY}}};
}

typedef struct {
    Vector at[3];
} Facet;

// The facet is a face of a solid, anticlockwise from outside; or, if it has a `rounding`, the middle of a sheet.
typedef void FacetVisit(void *context, const Facet *facet, double rounding);

static inline Vector vertex_of(const Triangles *triangles, int32_t vertex) {
    return vector_from(triangles->vertices[vertex]);
}

static inline Facet facet_of(const Triangles *triangles, int32_t triangle) {
    const int32_t *corners = triangles->corners[triangle];
    return (Facet){
        {vertex_of(triangles, corners[0]), vertex_of(triangles, corners[1]), vertex_of(triangles, corners[2])}};
}

// Along the normal, and as long as twice the area.
static inline Vector facet_cross(const Facet *facet) {
    return vector_cross(vector_subtract(facet->at[1], facet->at[0]), vector_subtract(facet->at[2], facet->at[0]));
}

static inline Vector facet_normal(const Facet *facet) {
    return vector_direction(facet_cross(facet));
}

static inline double facet_area(const Facet *facet) {
    return vector_length(facet_cross(facet)) / 2;
}

static inline Vector facet_centre(const Facet *facet) {
    return vector_between(vector_between(facet->at[0], facet->at[1], 0.5), facet->at[2], 1.0 / 3);
}

// From corner `k` to the next.
static inline Vector facet_edge(const Facet *facet, int k) {
    return vector_subtract(facet->at[(k + 1) % 3], facet->at[k]);
}

static inline Bounds facet_box(const Facet *facet) {
    Bounds box = {facet->at[0], facet->at[0]};
    bounds_include(&box, facet->at[1]);
    bounds_include(&box, facet->at[2]);
    return box;
}

// How far from `a` to `b` the segment comes nearest to the point, from 0 to 1.
static inline double segment_fraction(Vector a, Vector b, Vector point) {
    const Vector along = vector_subtract(b, a);
    const double reach = vector_dot(vector_subtract(point, a), along), whole = vector_dot(along, along);
    return reach <= 0 ? 0 : reach >= whole ? 1 : reach / whole;
}

// The way from the nearest point of a surface to a given point.
typedef struct {
    double squared; // its length, squared
    Vector offset;
    Vector normal; // of the triangle that it starts on; not of unit length
    bool is_face;  // it starts inside that triangle, not on an edge
} Approach;

// Replaces `nearest` if the facet comes nearer to the point.
void facet_approach(const Facet *facet, Vector point, Approach *nearest);
// The unit gradient of the signed distance.
Vector approach_normal(const Approach *approach, bool is_inside);

// 1 if the ray from the point along +z leaves through the facet, -1 if it enters, and otherwise 0. Of the facets round
// an edge or a vertex that the ray hits exactly, one counts.
int facet_crossing(const Facet *facet, Vector point);
