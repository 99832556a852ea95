// `slurry run`, written against the public interface alone.
#pragma once

#include "slurry.h"

// Collective over MPI_COMM_WORLD. Only the rank that `speaks` prints.
slurry_status run_case(const slurry_case *source, const slurry_output *output, bool speaks, slurry_error *error);
