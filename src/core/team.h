// The ranks that work on one simulation. Every function here is collective.
#pragma once

#include "core/error.h"
#include "core/timer.h"
#include "core/traffic.h"

#include <mpi.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    MPI_Comm comm; // a private duplicate
    int rank, size;
    Timer timer;
    Traffic traffic;     // of the timed steps
    unsigned deliveries; // so far; see domain/post.c
} Team;

Team team_create(MPI_Comm comm);
void team_destroy(Team *team);

// Local. Adds to the traffic, unless it belongs to set-up or output.
void team_count_traffic(Team *team, Traffic traffic);

// Reduce in place; every rank gets the result.
void team_sum(Team *team, double *values, int count);
void team_max(Team *team, double *values, int count);
// The sum modulo 2^64.
uint64_t team_sum_wrapping(Team *team, uint64_t value);

int64_t team_least(Team *team, int64_t value);
// The sum over the ranks before this one. `total` gets that over all.
int64_t team_sum_before(Team *team, int64_t value, int64_t *total);

// The items of one of several parts, which are consecutive and as even as can be.
typedef struct {
    int64_t first, end;
} Portion;

// Local. The first parts have one more than the others.
static inline Portion team_portion(int64_t count, int part, int parts) {
    const int64_t each = count / parts, rest = count % parts, first = each * part + (part < rest ? part : rest);
    return (Portion){first, first + each + (part < rest)};
}

// Local. The part that holds an item.
static inline int team_portion_of(int64_t count, int64_t item, int parts) {
    const int64_t each = count / parts, rest = count % parts;
    return (int)(item < rest * (each + 1) ? item / (each + 1) : (item - rest) / each);
}

// Takes rank 0's allocation, which may be NULL, and gives every rank one with the same contents and length.
void *team_share(Team *team, void *bytes, size_t *length);

// A value and the cell that holds it.
typedef struct {
    double value;
    int64_t cell[3];
} Extreme;

// The largest of the ranks' candidates. NaN counts as larger than any number.
Extreme team_extreme(Team *team, Extreme candidate);
// Whether `value` takes the place of `best` under that order.
bool extreme_exceeds(double value, double best);

// Gives every rank the failure of the lowest rank that has one. Returns true if none has.
bool team_agree(Team *team, Error *error);

// Refuses work that needs more memory on each rank than its node, job or limits allow.
bool team_check_memory(Team *team, const char *work, double bytes, Error *error);

// Narrows a count for MPI. Layouts are checked against this limit, so a failure here is a bug.
int team_count(int64_t count);
