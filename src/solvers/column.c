#include "solvers/column.h"

Column column_create(Team *team, int number) {
    Column column = {team};
    MPI_Comm_split(team->comm, number < 0 ? MPI_UNDEFINED : number, team->rank, &column.comm);
    if (column.comm != MPI_COMM_NULL) {
        MPI_Comm_rank(column.comm, &column.rank);
        MPI_Comm_size(column.comm, &column.ranks);
    }
    return column;
}

void column_destroy(Column *column) {
    if (column->ranks)
        MPI_Comm_free(&column->comm);
}

void column_swap(const Column *column, const void *outbox, void *inbox, int64_t count) {
    MPI_Datatype type = sizeof(real) == sizeof(double) ? MPI_DOUBLE : MPI_FLOAT;
    const Phase outer = timer_enter(&column->team->timer, PHASE_COMMUNICATION);
    team_count_traffic(column->team, column_traffic(column->ranks, count));
    MPI_Alltoall(outbox, team_count(count), type, inbox, team_count(count), type, column->comm);
    timer_leave(&column->team->timer, outer);
}

Traffic column_traffic(int64_t ranks, int64_t count) {
    const double others = (double)(ranks - 1);
    return (Traffic){others, others * (double)count * sizeof(real)};
}
