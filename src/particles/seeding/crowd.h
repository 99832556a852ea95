// Random places for hard particles, which overlap neither each other nor those that are there already.
#pragma once

#include "particles/seeding/source.h"

typedef struct {
    int64_t count;  // of those that were appended, on all ranks: the ones before the first that found no room
    int64_t index;  // of this rank's first
    int64_t placed; // of all that found room
    double volume;  // theirs
} Gathering;

// Collective. Appends this rank's share of up to `count` particles, without ids. A `patient` search goes on until the
// region is close to jammed, and another one gives up after a few tries.
Gathering crowd_gather(const Source *source, int64_t count, bool is_patient);
