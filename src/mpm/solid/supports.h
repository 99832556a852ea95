// Walls and obstacles, as limits on the velocity of nodes. Collective unless marked.
#pragma once

#include "mpm/solid/background.h"

typedef struct Supports Supports;

// Local.
Supports *supports_create(Background *background);
void supports_destroy(Supports *supports);

// Once the background has been arranged or restored.
void supports_arrange(Supports *supports);
// Once the population's barriers stand at the time in question, and before the next two.
void supports_prepare(Supports *supports);

// Local. Takes collected nodes that hold a velocity and a mass, and gives them the impulses of contact and friction.
// Those impulses times `load_factor` count as loads on the surfaces.
void supports_hold(Supports *supports, Quad nodes[], double load_factor);

// Local, once the particles have moved. Puts any that are inside a solid back on its surface.
void supports_expel(Supports *supports);
