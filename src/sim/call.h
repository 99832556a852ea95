// The way into and out of each public function. Numbers are read and printed with a decimal point, whatever locale the
// calling program has set.
#pragma once

#include "core/error.h"
#include "slurry.h"

#include <locale.h>

locale_t call_enter(void);
void call_leave(locale_t callers);
// Leaves, and hands the outcome to the caller.
slurry_status call_return(locale_t callers, const Error *outcome, slurry_error *published);

// Whether MPI runs, and the communicator is one.
bool call_check_mpi(MPI_Comm comm, Error *error);
