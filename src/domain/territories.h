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

typedef struct {
    int ranks;
    Cut *cuts;   // the one at index i parts the ranks up to i from those after it
    int *splits; // for each, the first rank of the upper half of its two halves; see territories.c
    int root;
} Territories;

// Until they are balanced, rank 0 owns everything.
Territories territories_create(int ranks);
// Each rank owns its box of cells.
Territories territories_of_layout(const Layout *layout, int ranks);
void territories_destroy(Territories *territories);

// Collective. Moves the cuts so that each rank owns an equal share of the first `count` places, wherever they are now.
void territories_balance(Territories *territories, Team *team, const Column *places, int64_t count);

int territories_owner(const Territories *territories, const double point[3]);
// Lists, in rising order, every rank that may own a point within `reach`, and returns how many.
int territories_near(const Territories *territories, const double point[3], double reach, int ranks[]);
