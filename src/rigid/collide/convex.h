// The solid that a rigid body fills, in its own frame: that of its centre of mass and its principal axes. Local.
#pragma once

#include "scene/quaternion.h"
#include "scene/shapes/shape.h"

// In 2D a cylinder is a sphere or a box, and a cone is a hull.
typedef enum { CONVEX_SPHERE, CONVEX_CAPSULE, CONVEX_BOX, CONVEX_CYLINDER, CONVEX_CONE, CONVEX_HULL } ConvexKind;

typedef struct {
    ConvexKind kind;
    int dim;
    Vector half; // the smallest box about its centre that holds it reaches this far; 0 along z in 2D
    double inner_radius, outer_radius; // of the spheres about its centre that it holds, and that hold it
    struct Hull *hull;                 // of a box too
    double ends[2], radii[2];          // of the others, which are turned about x: where they end, and how wide
    double rounding;                   // the radius of a sphere or a capsule, which is added all round

    double volume; // an area in 2D
    // Of inertia, over the mass. The second lies between the others. In 2D all three are that about z.
    Vector moments;
    Vector centre;        // of mass, where the shape has it
    Quaternion principal; // turns its own axes to where the shape has them
} Convex;

// As HOLDS_SHAPES, but a mesh may be open.
#define HOLDS_BODY_SHAPE                                                                                               \
    .table = SHAPE_OPTIONS, .item_size = sizeof(Shape), .one_of = true, .finish = convex_finish_shape
bool convex_finish_shape(void *section, const char *key, int dim, Error *error);

// Fails at `key` if the shape is not one that a body can have. Release it with convex_destroy(), also if it is zeroed.
bool convex_create(Convex *convex, const Shape *shape, const char *key, int dim, Error *error);
void convex_destroy(Convex *convex);

// How far it reaches from its centre along each axis of the case, or a little more.
Vector convex_extent(const Convex *convex, const Frame *frame);
// The part of a spin that changes the space which it fills, as a rate.
double convex_sweeping_spin(const Convex *convex, const Frame *frame, Vector spin);
