// Gives new rows their ids and first values. Local.
#pragma once

#include "particles/population.h"

// Each use of random numbers has its own.
typedef enum { STREAM_DIAMETER = 1, STREAM_PLACE, STREAM_JITTER, STREAM_TURN, STREAM_ROTATION } Stream;

uint64_t birth_seed(const Population *population, const Set *set, Stream stream, int64_t id);
// 0 if the set has no sizes.
double birth_diameter(const Population *population, const Set *set, int64_t id);

// Appends a row at a point in the case's coordinates, and returns it.
int64_t birth_append(Population *population, Vector point);
// A row's place in the case's coordinates, as it is stored: with the table's lead, as newcomers will meet it.
Vector birth_place(const Population *population, int64_t row);

// Formulas for a new particle; NULL for zero.
typedef struct {
    Expression *velocity[3], *spin[3];
    bool has_orientation; // a file gives it, so it is left zero
    bool has_velocity;    // if not, it is NaN for the kind to fill in
} Motion;

// That of the set.
Motion birth_motion(const Set *set);
// Fills in the rows from `first` on, with ids from `id`.
bool birth_complete(Population *population, const Set *set, Motion motion, int64_t first, int64_t id, Error *error);
// Whether the table has the column, and `initial.from` has not given it to the set.
bool birth_lacks(const Population *population, const Set *set, const Column *column);
