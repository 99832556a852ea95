// What `slurry bench poisson` has been asked to do.
#pragma once

#include "bench/benchmarks.h"
#include "solvers/poisson/benchmark_problem.h"

enum { MAX_SOLVERS = 32 };

typedef struct {
    Lattice lattice;
    int problem;
    int solver_count, solvers[MAX_SOLVERS]; // as for poisson_method_name()
    bool solvers_were_named;                // then one that cannot run is an error, not a skipped row
    double tolerance, time_limit;
    int repeats;
} PoissonRequest;

bool poisson_request_read(const BenchOptions *options, PoissonRequest *request, Error *error);
