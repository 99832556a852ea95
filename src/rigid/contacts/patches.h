// The contacts' part of the solver. Local.
#pragma once

#include "rigid/contacts/finder.h"

typedef struct Patches Patches;

Patches *patches_create(int dim);
void patches_destroy(Patches *patches);

// Sets the slots of surfaces going, and applies the impulses of a substep at the contacts' earlier forces. The list
// must last until the pass has ended.
void patches_prepare(Patches *patches, ContactList *list, Slots *slots, const Substep *substep);
void patches_sweep(Patches *patches, Slots *slots, const Substep *substep, SweepKind kind);
// Returns whether a contact with restitution would close in the next substep, at more than `least_speed`. The sweeps of
// an impact then make it rebound.
bool patches_foresee_impacts(Patches *patches, const Slots *slots, const Substep *substep, double least_speed);
// Adds the impulses of a substep, or of an impact, to those that the surfaces have had.
void patches_tally(Patches *patches, SweepKind kind);

// Raises the findings to those of the contacts.
void patches_review(const Patches *patches, const Substep *substep, Findings *findings);
// Gives the contacts their forces, and the surfaces their impulses over `duration`. Returns how many carry a force.
int64_t patches_commit(const Patches *patches, const Substep *substep, Barriers *barriers, double duration);
