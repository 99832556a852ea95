// The ranks that hold the pieces of the same lines. They share out the lines' reduced systems among themselves.
#pragma once

#include "core/real.h"
#include "core/team.h"

typedef struct {
    Team *team;
    MPI_Comm comm; // MPI_COMM_NULL on a rank that is in no line
    int rank, ranks;
} RankLine;

// Collective over the team. Ranks that give the same number form a line, in their own order; a negative one is none.
RankLine rank_line_create(Team *team, int number);
void rank_line_destroy(RankLine *line);

// Collective over the line. Each box holds `count` values for, or from, each rank.
void rank_line_swap(const RankLine *line, const void *outbox, void *inbox, int64_t count);
// What each rank sends in that.
Traffic rank_line_traffic(int64_t ranks, int64_t count);
