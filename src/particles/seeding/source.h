// Random places for a set's particles: in a region, or at a list of points in turn. Local.
#pragma once

#include "particles/population.h"
#include "particles/seeding/region.h"

// For a place that must be found. The plan has seen to it that the region is not too hard to find.
enum { SOURCE_MOST_TRIES = 1 << 23 };
#define NO_PLACE "found no place where a particle clears the walls and obstacles"

typedef struct {
    Population *population;
    const Set *set;
    const Region *region;
    Points points;      // none for the whole region
    int64_t first_turn; // among the points, of the particle with the set's next id
    int tries;          // for each place
    double volume;      // of the region; 0 for points
} Source;

// For a place that may not exist: enough to hit the region many times, if it is as its volume says.
int source_few_tries(const Source *source);
// A box round all its places.
Bounds source_bounds(const Source *source);

// The place of the particle that comes `index` after the set's next id, at one of its attempts. False if none is found.
bool source_draw(const Source *source, int64_t index, int64_t attempt, double radius, Vector *centre);

// Appends this rank's share of `count` particles, without ids, up to the first that finds no place. Returns the index
// of that one, or `count`.
int64_t source_scatter(const Source *source, int64_t count);
