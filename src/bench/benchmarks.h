// The benchmarks, and what they share.
#pragma once

#include "bench/bench.h"
#include "core/team.h"

#include <jansson.h>

// Collective.
typedef bool Benchmark(Team *team, const BenchOptions *options, Error *error);
Benchmark bench_poisson, bench_integrators, bench_machine;

// Collective. The clock, once all ranks have arrived.
double bench_start(Team *team);
// Collective. The slowest rank's time since `start`.
double bench_seconds_since(Team *team, double start);

// Null unless it is finite.
json_t *bench_json_number(double value);
void bench_print_json(const json_t *json);
