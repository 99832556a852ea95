// The parts of a solid that lie furthest in a direction, which is of unit length. Local.
#pragma once

#include "rigid/collide/convex.h"

typedef struct {
    const Convex *convex;
    const Frame *frame;
} Placed;

// Of its core: the solid without its rounding.
Vector placed_core_support(Placed solid, Vector direction);

static inline Vector placed_support(Placed solid, Vector direction) {
    return vector_step(placed_core_support(solid, direction), solid.convex->rounding, direction);
}

// How far the first lies beyond the second in a direction.
static inline double placed_gap(Placed first, Placed second, Vector direction) {
    return vector_dot(direction, vector_subtract(placed_support(first, vector_scale(-1, direction)),
                                                 placed_support(second, direction)));
}

enum { MOST_CORNERS = 16 };

// A point, a line or a face of the surface. A face that is round, or has too many corners, gives some points of its
// rim.
typedef struct {
    int count;
    bool is_face;
    Vector normal;                // of a face
    Vector corners[MOST_CORNERS]; // anticlockwise about it
} Feature;

// The one that holds the furthest point, and looks most nearly in the direction.
void placed_feature(Placed solid, Vector direction, Feature *feature);

// The normals of the flat faces round one corner of that feature, the nearest to a point. Counts them, and may leave
// some of many out.
int placed_faces_near(Placed solid, Vector direction, Vector point, Vector normals[MOST_CORNERS]);

// What lengths are small against, where two solids meet.
static inline double pair_thickness(Placed first, Placed second) {
    return 2 * smaller(first.convex->inner_radius, second.convex->inner_radius);
}
