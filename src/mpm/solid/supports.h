// Walls and obstacles, as limits on the velocity of nodes. Collective unless marked.
#pragma once

#include "mpm/solid/background.h"

typedef struct Supports Supports;

// Local.
Supports *supports_create(Background *background);
void supports_destroy(Supports *supports);

// Once the background has been arranged or restored.
void supports_arrange(Supports *supports);
// Once the barriers and the particles stand where the nodes were filled, and before supports_hold().
void supports_prepare(Supports *supports);

// Local. Takes collected nodes that hold a velocity and a mass, and gives them the impulses of contact and friction.
// Those impulses times `load_factor` count as loads on the surfaces.
void supports_hold(Supports *supports, Quad nodes[], double load_factor);
// Local. The linear part of the last supports_hold(). From a change of the collected nodes' velocities it removes the
// normal part where material slides, and all where it sticks; the fourth components stay. It is symmetric in the masses
// that were held, and a projection except at the few nodes where two contacts meet obliquely or stick.
void supports_project(const Supports *supports, Quad nodes[]);
// Local. Adds, to one component of collected nodes, its mirror image in the solid faces.
void supports_mirror(const Supports *supports, Quad nodes[], int component);
// Only with a liquid. Sets the column to 1 for the particles whose nodes now reach into an obstacle, and else to 0.
void supports_mark_near(Supports *supports, const Column *marks);
// Local, after that. Zeroes the collected nodes that an obstacle would hold.
void supports_clear_obstructed(const Supports *supports, Quad nodes[]);

// Local, once the particles have moved. Puts any that are inside a solid back on its surface.
void supports_expel(Supports *supports);
