// What acts on the nodes besides their springs. Each part's first function is local, and comes before
// cloth_motion_create(). The others are collective unless marked.
#pragma once

#include "particles/springs/cloth.h"

// Pins. Local. Gives the pinned nodes of the pass, copies too, the velocities that take them to their places at its
// end.
void pins_move(Cloth *cloth, Step pass);
// Local, and the same on every rank. The longest step from the population's time, up to `dt`, that follows their
// motions and moves none further than `distance`.
double pins_step_limit(const Cloth *cloth, double dt, double distance);

// Air. Sets the nodes' `wind` and `facing` for a pass, and takes buoyancy off their `weight`. Copies get their owners'.
void air_begin(Cloth *cloth, Step step, Step pass);
// Once the pass stands, and before the rows have moved.
void air_end(Cloth *cloth, Step step, Step pass);

// Brushes are the contacts of nodes with surfaces and with each other. The first is local: it lists the pairs of nodes
// that may meet in the pass and are this rank's to solve, and takes their ghosts with sharing_use(). The second comes
// after sharing_agree(), and lists the surfaces that the nodes may meet, copies included.
void brushes_find_pairs(Cloth *cloth, Step pass);
void brushes_find_surfaces(Cloth *cloth, Step pass);
// Local. Forgets the impulses so far, as the pass starts, or starts again.
void brushes_begin(Cloth *cloth);
// Moves the nodes out of what they are in at the end of a substep, with friction, and stops them from going further
// in. The copies of a node agree before and after. Next to free where there are no contacts.
void brushes_resolve(Cloth *cloth, Step substep);
// Once the pass stands, and before the rows have moved. Corrects the shift and velocity of any own node that met a
// surface unforeseen, so that none ends in or beyond a solid, and counts the loads on the surfaces as means over the
// step.
void brushes_end(Cloth *cloth, Step step, Step pass);
