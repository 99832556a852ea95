// All neighbours of each row within one distance, laid out for kernels with a row in each lane. Where particles have
// many, this is several times quicker than listing their pairs.
#pragma once

#include "particles/store/store.h"

// Starts zeroed. The neighbours of a register of rows lie side by side, in one register for each that the richest of
// them has. The rest of each lane holds the row after the ghosts, and so does one more register at the very end.
typedef struct {
    int32_t *rows;
    int64_t *starts; // of each register's, and then the end
    size_t capacity, start_capacity;
    struct Vicinage *work;
} NeighbourLists;

// Collective, after a migration. Sorts the rows and gathers the ghosts first. Positions have arrays of their own. The
// lists may hold a few that are a hair further apart.
void store_list_neighbours(Store *store, double reach, NeighbourLists *lists);
void neighbour_lists_destroy(NeighbourLists *lists);
