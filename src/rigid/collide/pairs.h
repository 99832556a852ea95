// The routes that manifold_between() takes, by the kinds of solid. They keep its promises. Local.
#pragma once

#include "rigid/collide/patch.h"
#include "rigid/collide/separation.h"

// general.c
bool pair_of_any(Placed first, Placed second, double margin, Manifold *manifold);
// boxes.c
bool pair_of_boxes(Placed first, Placed second, double margin, Manifold *manifold);
// rounded.c. For spheres and capsules; a box may come first or second.
bool pair_of_rounded(Placed first, Placed second, double margin, Manifold *manifold);
bool pair_of_rounded_and_box(Placed first, Placed second, double margin, Manifold *manifold);

// general.c. Where the features that face each other along a normal overlap.
void pair_clip(Placed first, Placed second, Vector normal, Patch *patch);
// The manifold round a point of the first that is known to have the least gap.
bool pair_spread(Placed first, Placed second, const Separation *separation, double margin, Manifold *manifold);
