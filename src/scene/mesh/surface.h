// Triangles made ready for two questions: which is nearest to a point, and how often they wind round it.
// They lie within a distance of 1 from the origin.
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
Approach surface_approach(const Surface *surface, Vec point);
bool surface_is_within(const Surface *surface, Vec point, double radius);

// For closed surfaces: 1 for each that holds the point and faces outwards, and -1 for each that faces inwards.
int surface_winding(const Surface *surface, Vec point);
