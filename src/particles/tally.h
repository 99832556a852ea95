// The monitors of a population's sets: what is there, and what has gone. Private to this folder.
#pragma once

#include "particles/population.h"

// A particle's fate is the surface that it left by, or one of these.
enum { FATE_STAYS = -2, FATE_EXPIRED = -1 };

// Local.
int tally_fate(const Population *population, int64_t row);
void tally_declare(Population *population, Set *set);
// Makes the set's potential energy a monitor under this name, which is its own or its model's.
void tally_declare_potential(Population *population, Set *set, const char *name);
// Lists its contents under its model's name, where the history adds up those of all sets.
void tally_declare_share(Population *population, Set *set, const char *name);
void tally_add(Set *set, int fate);
void tally_destroy(Set *set);
// Collective.
void tally_measure(Population *population, RowAdder *add);
// The adder that serves any kind.
RowAdder tally_add_rows;
