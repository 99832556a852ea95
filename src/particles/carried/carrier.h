// The fluid's velocity anywhere and at any time within the last step, for all the particles that it carries.
#pragma once

#include "core/team.h"
#include "scene/medium.h"
#include "scene/scene.h"

typedef struct Carrier Carrier;

// Collective, as are the next two. The scene and what the medium points at outlive it.
Carrier *carrier_create(Team *team, const Scene *scene, Medium medium);
// Takes the fluid as it stands after a step. A step of no length gives it the first state.
void carrier_follow(Carrier *carrier, Step step);
void carrier_destroy(Carrier *carrier);

// The rest are local. The memory on the rank with the most cells.
double carrier_bytes(const Layout *layout);
const Medium *carrier_medium(const Carrier *carrier);
// How far beyond its own cells every rank knows the velocity along an axis, at the least. A point further off, or
// outside the domain, gets that of the nearest that it knows.
double carrier_reach(const Carrier *carrier, int axis);

// Local. Makes it cheaper to ask so many times for the velocity halfway through the step, if that pays.
void carrier_expect_middle(Carrier *carrier, int64_t count);

// Positions count from the domain's origin. The arrays are read and written in whole registers.
void carrier_velocity(const Carrier *carrier, double time, int64_t count, real *const position[3],
                      real *const velocity[3]);
// Gives each point a key, such that points in that order read values that lie close in memory. Returns a bound on
// them.
int64_t carrier_order(const Carrier *carrier, int64_t count, real *const position[3], int32_t keys[]);
