// Where and when particles come into being. What is made depends on the case alone, never on the ranks.
#pragma once

#include "particles/particles.h"
#include "particles/seeding/settings.h"
#include "particles/seeding/sizes.h"

typedef struct Population Population;
typedef struct Set Set;

// Local and quick. Checks a set's `place` and `emit`, and fills in the plan's counts. `key` is the set's.
bool seeding_plan(ParticleCase source, const SetSettings *settings, const char *key, SetPlan *plan, Error *error);
// Local. Reads all of its file, if it has one, and makes no particle.
bool seeding_check_file(const Scene *scene, const SetSettings *settings, const char *key, Error *error);
// Local. Also of a set that was read in part.
void seeding_destroy_settings(SetSettings *settings);
// Local. Whether all of the set's particles get this column from its file. If that holds for `diameter`, the set needs
// no sizes.
bool seeding_gives(const SetSettings *settings, const char *column);
// Local. A typical diameter, for estimates. `sizes` may be NULL; 0 if nothing tells.
double seeding_nominal_diameter(const SetSettings *settings, const Sizes *sizes);

// Local. The first is for a set whose kind has filled it in, and adds what checkpoints must hold.
void seeding_declare(Population *population, Set *set);
void seeding_release(Set *set);

// Local. Whether its first particles avoid those that are there, so that it is best placed after the others.
bool seeding_looks_for_room(const Set *set);
// Collective. Appends a set's first particles, on any ranks.
bool seeding_place(Population *population, Set *set, Error *error);
// Collective. In its place for an inherited set: gives the rows what their file lacked, as if they were new.
bool seeding_adopt(Population *population, const Set *set, Error *error);
// Whether the set owes particles by the population's time, up to which it brings its account. The same on every rank.
bool seeding_is_due(const Population *population, const Set *set);
// Collective. Appends those, on any ranks. A failure waits in the population's `local_error`.
void seeding_emit(Population *population, Set *set);
// Collective. Refuses hard particles that overlap each other or a solid so much that they would explode.
bool seeding_check_overlaps(Population *population, Error *error);
