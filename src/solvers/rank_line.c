#include "solvers/rank_line.h"

RankLine rank_line_create(Team *team, int number) {
    RankLine line = {team};
    MPI_Comm_split(team->comm, number < 0 ? MPI_UNDEFINED : number, team->rank, &line.comm);
    if (line.comm != MPI_COMM_NULL) {
        MPI_Comm_rank(line.comm, &line.rank);
        MPI_Comm_size(line.comm, &line.ranks);
    }
    return line;
}

void rank_line_destroy(RankLine *line) {
    if (line->ranks)
        MPI_Comm_free(&line->comm);
}

void rank_line_swap(const RankLine *line, const void *outbox, void *inbox, int64_t count) {
    MPI_Datatype type = sizeof(real) == sizeof(double) ? MPI_DOUBLE : MPI_FLOAT;
    const Phase outer = timer_enter(&line->team->timer, PHASE_COMMUNICATION);
    team_count_traffic(line->team, rank_line_traffic(line->ranks, count));
    MPI_Alltoall(outbox, team_count(count), type, inbox, team_count(count), type, line->comm);
    timer_leave(&line->team->timer, outer);
}

Traffic rank_line_traffic(int64_t ranks, int64_t count) {
    const double others = (double)(ranks - 1);
    return (Traffic){others, others * (double)count * sizeof(real)};
}
