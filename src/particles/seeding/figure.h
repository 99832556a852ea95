// Hard particles that are not round. Their set's sizes are those of the ball that holds one, and their kind tells how
// far they overlap. Local.
#pragma once

#include "particles/population.h"
#include "particles/seeding/region.h"
#include "scene/quaternion.h"

typedef struct {
    const Set *set;
    Vector centre; // from the domain's origin
    Quaternion turn;
} Stance;

// Depths are shares of the thinner particle's thickness, and not above zero where there is none.
typedef struct Figures {
    double (*overlap)(Stance first, Stance second);
    // Into the walls and obstacles, at the population's time.
    Intrusion (*intrusion)(Population *population, Stance stance);
    // Whether the particles with these keys pass through each other.
    bool (*may_overlap)(const Population *population, uint64_t first, uint64_t second);
} Figures;

// Up to this depth two solids only touch.
static const double FIGURES_TOUCH = 1e-4;

static inline Quaternion orientation_get(const Column *column, int64_t row) {
    return (Quaternion){column_get(column, 0, row),
                        {{column_get(column, 1, row), column_get(column, 2, row), column_get(column, 3, row)}}};
}

static inline void orientation_set(const Column *column, int64_t row, Quaternion turn) {
    for (int c = 0; c < 4; c++)
        column_set(column, c, row, c ? turn.axis.at[c - 1] : turn.w);
}

Stance figure_of_row(const Population *population, int64_t row);
// That of a particle which is born now, at a point in the case's coordinates.
Stance figure_at(const Population *population, const Set *set, Vector point);
// Whether that one is clear of the solids.
bool figure_fits(Population *population, const Set *set, Vector point);
// Gives a new row the turn that figure_at() foresaw.
bool figure_orient(const Population *population, int64_t row, Error *error);
