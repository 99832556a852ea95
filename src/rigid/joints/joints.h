// Joints between bodies, with their limits and motors. They are part of the case, so every rank knows them all and
// their state. Each is solved by the rank of the body with the lower key. Collective unless marked.
#pragma once

#include "particles/store/sharing.h"
#include "rigid/joints/settings.h"
#include "rigid/slots.h"
#include "rigid/substep.h"

typedef struct Joints Joints;

// Local. Checks what the joints and chains name. `sets` are those of the bodies.
bool joints_check(const RigidSettings *settings, const Named *sets, Error *error);

// Local. Adds their monitors and saved numbers to the world's state.
Joints *joints_create(World *world);
void joints_destroy(Joints *joints);
// Fixes each joint in its bodies. A resumed run has that from its checkpoint.
bool joints_start(Joints *joints, Error *error);
// Local, and the same on every rank. The longest step from `time`, up to `dt`, that follows the motors and targets.
double joints_step_limit(const Joints *joints, double time, double dt);
// Local. Whether a joint keeps the bodies with these keys from colliding.
bool joints_exempt(const Joints *joints, uint64_t first, uint64_t second);

// A pass calls the rest in their order. It may start again from the first, with another length, until it commits.
// Appends a ghost for each body that this rank's joints need from elsewhere, however far off.
void joints_gather(Joints *joints, Sharing *sharing, Step pass);
// Local. Takes their slots with sharing_use().
void joints_claim(Joints *joints, Sharing *sharing);
// Local. It may start again from here too. Applies the impulses of a substep at the forces that the last pass ended
// with.
void joints_prepare(Joints *joints, Slots *slots, const Substep *substep);
// Local. The velocities hold the impulses of the previous substep again, and this turns those to where the rows now
// point.
void joints_aim(Joints *joints, Slots *slots, const Substep *substep);
// Local. These two enclose the sweeps of an impact.
void joints_begin_impact(Joints *joints);
void joints_end_impact(Joints *joints);
// Local. The bodies have moved before each sweep that is not soft.
void joints_sweep(Joints *joints, Slots *slots, const Substep *substep, SweepKind kind);
// Local. Raises the findings to those of the joints. A failure waits in the population's `local_error`.
void joints_review(const Joints *joints, Findings *findings);
// The pass stands: every rank learns the joints' new state.
void joints_commit(Joints *joints, const Slots *slots);
