// Random places for a set's particles: in a region, or at a list of points in turn. Local.
#pragma once

#include "particles/population.h"
#include "particles/seeding/region.h"

typedef struct {
    Population *population;
    const Set *set;
    const Region *region;
    Points points;      // none for the whole region
    int64_t first_turn; // among the points, of the particle with the set's next id
    int tries;          // for each place
} Source;

// The place of the particle that comes `index` after the set's next id, at one of its attempts. False if none is found.
bool source_draw(const Source *source, int64_t index, int64_t attempt, double radius, Vector *centre);

// Appends this rank's share of `count` particles, without ids, up to the first that finds no place. Returns the index
// of that one, or `count`.
int64_t source_scatter(const Source *source, int64_t count);
