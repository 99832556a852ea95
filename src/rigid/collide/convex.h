// The solid that a rigid body fills, in its own frame: that of its centre of mass and its principal axes. Local.
#pragma once

#include "scene/quaternion.h"
#include "scene/shapes/shape.h"

typedef enum { CONVEX_SPHERE, CONVEX_CAPSULE, CONVEX_BOX, CONVEX_CYLINDER, CONVEX_HULL } ConvexKind;

typedef struct {
    ConvexKind kind;
    int dim;
    Vector half; // the smallest box about its centre that holds it reaches this far; 0 along z in 2D
    double inner_radius, outer_radius; // of the spheres about its centre that it holds, and that hold it
    struct Hull *hull;

    double volume; // an area in 2D
    // Of inertia, over the mass. The second lies between the others. In 2D all three are that about z.
    Vector moments;
    Vector centre;        // of mass, where the shape has it
    Quaternion principal; // turns its own axes to where the shape has them
} Convex;

// Fails at `key` if the shape is not one that a body can have. Release it with convex_destroy(), also if it is zeroed.
bool convex_create(Convex *convex, const Shape *shape, const char *key, int dim, Error *error);
void convex_destroy(Convex *convex);

// How far it reaches from its centre along each axis of the case, or a little more.
Vector convex_extent(const Convex *convex, const Frame *frame);
// The part of a spin that changes the space which it fills, as a rate.
double convex_sweeping_spin(const Convex *convex, const Frame *frame, Vector spin);
