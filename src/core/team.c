#include "core/team.h"

#include "core/memory.h"
#include "core/text.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

Team team_create(MPI_Comm comm) {
    Team team = {.timer = timer_start()};
    MPI_Comm_dup(comm, &team.comm);
    MPI_Comm_set_errhandler(team.comm, MPI_ERRORS_ARE_FATAL);
    MPI_Comm_rank(team.comm, &team.rank);
    MPI_Comm_size(team.comm, &team.size);
    return team;
}

void team_destroy(Team *team) {
    MPI_Comm_free(&team->comm);
}

void team_count_traffic(Team *team, Traffic traffic) {
    traffic_add(&team->traffic, traffic, timer_is_stepping(&team->timer));
}

static void reduce(Team *team, void *values, int count, MPI_Datatype type, MPI_Op operation) {
    team_count_traffic(team, (Traffic){.reductions = 1});
    if (team->size == 1) // spares a short step the reading of clocks
        return;
    const Phase outer = timer_enter(&team->timer, PHASE_COMMUNICATION);
    MPI_Allreduce(MPI_IN_PLACE, values, count, type, operation, team->comm);
    timer_leave(&team->timer, outer);
}

void team_sum(Team *team, double *values, int count) {
    reduce(team, values, count, MPI_DOUBLE, MPI_SUM);
}

void team_max(Team *team, double *values, int count) {
    reduce(team, values, count, MPI_DOUBLE, MPI_MAX);
}

uint64_t team_sum_wrapping(Team *team, uint64_t value) {
    reduce(team, &value, 1, MPI_UINT64_T, MPI_SUM);
    return value;
}

int64_t team_least(Team *team, int64_t value) {
    reduce(team, &value, 1, MPI_INT64_T, MPI_MIN);
    return value;
}

int64_t team_sum_before(Team *team, int64_t value, int64_t *total) {
    int64_t before = 0;
    MPI_Exscan(&value, &before, 1, MPI_INT64_T, MPI_SUM, team->comm);
    *total = value;
    reduce(team, total, 1, MPI_INT64_T, MPI_SUM);
    return team->rank ? before : 0;
}

void *team_share(Team *team, void *bytes, size_t *length) {
    MPI_Bcast(length, sizeof *length, MPI_BYTE, 0, team->comm);
    bytes = bytes ? bytes : ALLOCATE(char, *length);
    MPI_Bcast(bytes, team_count((int64_t)*length), MPI_BYTE, 0, team->comm);
    return bytes;
}

bool extreme_exceeds(double value, double best) {
    return !isnan(best) && !(value <= best);
}

Extreme team_extreme(Team *team, Extreme candidate) {
    struct {
        double value;
        int rank;
    } best = {isnan(candidate.value) ? INFINITY : candidate.value, team->rank};
    reduce(team, &best, 1, MPI_DOUBLE_INT, MPI_MAXLOC);
    MPI_Bcast(&candidate, sizeof candidate, MPI_BYTE, best.rank, team->comm);
    return candidate;
}

bool team_agree(Team *team, Error *error) {
    int first_failed = error->status == STATUS_OK ? team->size : team->rank;
    reduce(team, &first_failed, 1, MPI_INT, MPI_MIN);
    if (first_failed == team->size)
        return true;
    MPI_Bcast(error, sizeof *error, MPI_BYTE, first_failed, team->comm);
    return false;
}

bool team_check_memory(Team *team, const char *work, double bytes, Error *error) {
    MPI_Comm node;
    int ranks_on_node;
    MPI_Comm_split_type(team->comm, MPI_COMM_TYPE_SHARED, team->rank, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &ranks_on_node);
    MPI_Comm_free(&node);
    const double available = fmin(memory_available_on_node() / ranks_on_node, memory_available_to_process());
    if (bytes > available)
        error_set(error, STATUS_RESOURCE,
                  "too little memory: %s needs about %s on each of %d rank%s, but each can have only %s. "
                  "Use fewer cells or particles, or more nodes",
                  work, text_bytes(bytes).text, team->size, team->size > 1 ? "s" : "",
                  text_bytes(fmax(available, 0)).text);
    return team_agree(team, error);
}

int team_count(int64_t count) {
    if (count > INT_MAX)
        error_abort(EXIT_FAILURE, "a message of %lld items is past MPI's limit", (long long)count);
    return (int)count;
}
