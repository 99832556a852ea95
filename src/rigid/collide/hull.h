// Convex polyhedra, and polygons in 2D, whose faces are then their sides. Local.
#pragma once

#include "core/error.h"
#include "scene/quaternion.h"

typedef struct {
    Vector normal;    // out of the solid
    int first, count; // of its corners, which go anticlockwise about the normal; in 2D, about z
} HullFace;

// An edge that leaves a vertex, and the face to its left.
typedef struct {
    int to, face;
} Spoke;

typedef struct Hull {
    int vertex_count, face_count;
    Vector *vertices;
    HullFace *faces;
    int *corners; // indices of vertices
    Spoke *spokes;
    int *first_spokes; // by vertex, and one more
    int starts[8];     // by octant, a vertex that lies far out in it
} Hull;

// With room for its vertices, faces and corners. Fill them in, and then call hull_connect().
Hull *hull_create(int vertex_count, int face_count, int corner_count);
void hull_connect(Hull *hull);
void hull_destroy(Hull *hull);

// The corners go anticlockwise.
Hull *hull_of_polygon(const Vector *corners, int count);
Hull *hull_of_box(Vector half, int dim);
// wrapping.c. The smallest that holds the points. Fails at `key` with NULL.
Hull *hull_of_points(const double (*points)[3], int count, const char *key, Error *error);

// Gives its vertices and normals in the frame.
void hull_enter(Hull *hull, const Frame *frame);

// The vertex that lies furthest in a direction.
int hull_furthest(const Hull *hull, Vector direction);

static inline Vector hull_corner(const Hull *hull, const HullFace *face, int corner) {
    return hull->vertices[hull->corners[face->first + corner]];
}
