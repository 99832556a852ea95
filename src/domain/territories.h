// Which rank owns which points: a tree of planes that halves the ranks at each level. Every point, in the domain or
// not, has exactly one owner. Points count from the domain's origin.
#pragma once

#include "core/columns.h"
#include "core/team.h"
#include "domain/layout.h"

// The points with normal . x < offset go to the ranks below a split.
typedef struct {
    double normal[3], offset;
} Cut;

// A branch is the index of a cut or, if negative, the complement of a rank.
typedef struct {
    int ranks, root;
    Cut *cuts;          // the one at index i parts rank i from rank i + 1
    int (*branches)[2]; // below and above each
} Territories;

// With a layout each rank owns its box of cells. With NULL, rank 0 owns everything until they are balanced.
Territories territories_create(const Layout *layout, int ranks);
void territories_destroy(Territories *territories);

// Collective. Moves the cuts so that each rank owns an equal share of the first `count` places, wherever they are now.
void territories_balance(Territories *territories, Team *team, const Column *places, int64_t count);

int territories_owner(const Territories *territories, const double point[3]);
// Lists, in rising order, every rank that may own a point within `reach`, and returns how many.
int territories_near(const Territories *territories, const double point[3], double reach, int ranks[]);
// Shrinks a box until all its points are further than `margin` from other ranks' territories.
void territories_clip(const Territories *territories, int rank, double margin, double low[3], double high[3]);
