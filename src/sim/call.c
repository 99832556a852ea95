#include "sim/call.h"

locale_t call_enter(void) {
    return uselocale(newlocale(LC_ALL_MASK, "C", (locale_t)0));
}

void call_leave(locale_t callers) {
    freelocale(uselocale(callers));
}

slurry_status call_return(locale_t callers, const Error *outcome, slurry_error *published) {
    if (outcome->status != STATUS_OK && published)
        snprintf(published->message, sizeof published->message, "%s", outcome->message);
    call_leave(callers);
    return (slurry_status)outcome->status;
}

bool call_check_mpi(MPI_Comm comm, Error *error) {
    int has_started, has_ended;
    MPI_Initialized(&has_started);
    MPI_Finalized(&has_ended);
    if (!has_started || has_ended)
        return error_set(error, STATUS_INPUT, "Slurry can be called only between MPI_Init and MPI_Finalize");
    return comm != MPI_COMM_NULL || error_set(error, STATUS_INPUT, "the communicator is MPI_COMM_NULL");
}
