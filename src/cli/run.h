// `slurry run`, written against the public interface alone.
#pragma once

#include "slurry.h"

// Starts the wall clock, and makes signals ask for a stop. Call it before MPI_Init(), during which one may come.
void run_prepare(void);

// Collective over MPI_COMM_WORLD. Only the rank that `speaks` prints.
slurry_status run_case(const slurry_case *source, const slurry_output *output, bool speaks, slurry_error *error);
