// `slurry bench`. All are collective over MPI_COMM_WORLD, and rank 0 prints.
#pragma once

#include "core/error.h"

// The options as they were typed; NULL where they were not.
typedef struct {
    const char *cells, *problem, *solvers, *tolerance, *time_limit, *repeats;
    bool json;
    const char *const *petsc_arguments;
    int petsc_argument_count;
} BenchOptions;

bool bench_poisson(const BenchOptions *options, Error *error);
bool bench_integrators(const BenchOptions *options, Error *error);
bool bench_machine(const BenchOptions *options, Error *error);
