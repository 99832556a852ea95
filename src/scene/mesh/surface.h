// Triangles made ready to find the one nearest to a point. They lie within a distance of 1 from the origin.
#pragma once

#include "scene/mesh/bvh.h"

typedef struct Prisms Prisms;

typedef struct {
    Triangles triangles;
    Bvh bvh;
    Prisms *prisms;
} Surface;

// Takes the triangles over.
Surface surface_create(Triangles triangles);
void surface_free(Surface *surface);

// Its `squared` is infinite if no triangle has an area.
Approach surface_approach(const Surface *surface, Vector point);
bool surface_is_within(const Surface *surface, Vector point, double radius);
