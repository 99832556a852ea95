// Where and when particles come into being. What is made depends on the case alone, never on the ranks.
#pragma once

#include "core/option.h"
#include "scene/scene.h"

typedef struct Placement Placement;
typedef struct Emission Emission;
typedef struct Sizes Sizes; // a diameter, or a distribution of them

typedef struct Population Population;
typedef struct Set Set;

// Local.
double sizes_smallest(const Sizes *sizes);
double sizes_largest(const Sizes *sizes);

// Collective. Appends a set's first particles, on any ranks.
bool seeding_place(Population *population, Set *set, Error *error);
// Whether the set owes particles by the population's time. The same on every rank.
bool seeding_is_due(const Population *population, const Set *set);
// Collective. Appends those, on any ranks. A failure waits in the population's `local_error`.
void seeding_emit(Population *population, Set *set);
// Collective. Refuses hard particles that overlap each other or a solid so much that they would explode.
bool seeding_check_overlaps(Population *population, Error *error);
