// The nearest point that lies in front of each of a few planes.
#pragma once

#include "scene/vector.h"

// The points y with normal . y >= offset.
typedef struct {
    Vector normal; // of unit length
    double offset;
} Plane;

// Finds the shortest y that misses none of the planes by more than `slack`. Fails if they leave no room, as two that
// face away from each other do not.
bool corner_find(const Plane *planes, int count, double slack, Vector *corner);
