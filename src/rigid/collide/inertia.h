// The volume, the centre of mass and the principal axes of a solid of even density. Local.
#pragma once

#include "rigid/collide/convex.h"

// Sets them and the moments, and moves the hull, which starts where the shape has it, into the frame that they give.
void inertia_of_hull(Convex *convex);
// Sets the volume and the moments from the ends, the radii and the rounding. Returns the centre of mass along x.
double inertia_of_revolved(Convex *convex);
