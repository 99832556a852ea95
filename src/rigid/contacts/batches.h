// The contacts' part of the solver. Local.
#pragma once

#include "rigid/contacts/finder.h"

typedef struct Batches Batches;

Batches *batches_create(int dim);
void batches_destroy(Batches *batches);

// Sets the slots of surfaces going, and applies the impulses of a substep at the contacts' earlier forces. The list
// must last until the pass has ended.
void batches_prepare(Batches *batches, ContactList *list, Slots *slots, const Substep *substep);
// Makes them act on other mobilities of the slots.
void batches_weigh(Batches *batches, const Oct mobilities[]);
void batches_sweep(Batches *batches, Slots *slots, const Substep *substep, SweepKind kind);
// Returns whether a contact with restitution would close in the next substep, at more than `least_speed`. The sweeps of
// an impact then stop it.
bool batches_foresee_impacts(Batches *batches, const Slots *slots, const Substep *substep, double least_speed);
// After those, and their tally. Further such sweeps make it rebound.
void batches_expand(Batches *batches);
// Adds the impulses of a substep, or of an impact, to those that the surfaces have had.
void batches_tally(Batches *batches, SweepKind kind);

// Raises the findings to those of the contacts.
void batches_review(const Batches *batches, const Substep *substep, Findings *findings);
// Gives the contacts their forces, and the surfaces their impulses over `duration`. Returns how many carry a force.
int64_t batches_commit(const Batches *batches, const Substep *substep, Barriers *barriers, double duration);
