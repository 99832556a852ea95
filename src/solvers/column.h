// The ranks that hold the pieces of the same lines. They share out the lines' reduced systems among themselves.
#pragma once

#include "core/real.h"
#include "core/team.h"

typedef struct {
    Team *team;
    MPI_Comm comm; // MPI_COMM_NULL on a rank that is in no column
    int rank, ranks;
} Column;

// Collective over the team. Ranks that give the same number form a column, in their own order; a negative one is none.
Column column_create(Team *team, int number);
void column_destroy(Column *column);

// Collective over the column. Each box holds `count` values for, or from, each rank.
void column_swap(const Column *column, const void *outbox, void *inbox, int64_t count);
// What each rank sends in that.
Traffic column_traffic(int64_t ranks, int64_t count);
