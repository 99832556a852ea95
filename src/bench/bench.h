// `slurry bench`. It is in the library, so that it times the code of the library's vector width. Only the program
// calls it: it is no part of the public interface.
#pragma once

#include "slurry.h"

// The options as they were typed; NULL where they were not.
typedef struct {
    const char *name;
    const char *cells, *problem, *solvers, *tolerance, *time_limit, *repeats;
    bool json;
    const char *const *petsc_arguments;
    int petsc_argument_count;
} BenchOptions;

// Collective. Rank 0 prints to the standard output.
slurry_status slurry_bench(MPI_Comm comm, const BenchOptions *options, slurry_error *error);
