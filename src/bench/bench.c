#include "bench/benchmarks.h"

#include "core/real.h"

#include <math.h>
#include <string.h>

static const struct {
    const char *name;
    Benchmark *run;
    bool takes_options; // other than --json
} BENCHMARKS[] = {
    {"poisson", bench_poisson, true},
    {"integrators", bench_integrators, false},
    {"machine", bench_machine, false},
};

double bench_start(Team *team) {
    MPI_Barrier(team->comm);
    return timer_now();
}

double bench_seconds_since(Team *team, double start) {
    double seconds = timer_now() - start;
    team_max(team, &seconds, 1);
    return seconds;
}

json_t *bench_json_number(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

void bench_print_json(const json_t *json) {
    json_dumpf(json, stdout, JSON_INDENT(1));
    putchar('\n');
}

static bool has_options(const BenchOptions *options) {
    return options->cells || options->problem || options->solvers || options->tolerance || options->time_limit ||
           options->repeats || options->petsc_argument_count;
}

static bool run_named(Team *team, const BenchOptions *options, Error *error) {
    for (int i = 0; options->name && i < LENGTH(BENCHMARKS); i++)
        if (strcmp(options->name, BENCHMARKS[i].name) == 0)
            return has_options(options) && !BENCHMARKS[i].takes_options
                       ? error_set(error, STATUS_INPUT, "bench %s takes only --json", options->name)
                       : BENCHMARKS[i].run(team, options, error);
    return error_set(error, STATUS_INPUT, "bench takes poisson, integrators or machine");
}

slurry_status slurry_bench(MPI_Comm comm, const BenchOptions *options, slurry_error *error) {
    Team team = team_create(comm);
    Error failure = {0};
    const bool ran = run_named(&team, options, &failure);
    fflush(stdout);
    team_destroy(&team);
    if (ran)
        return SLURRY_OK;
    snprintf(error->message, sizeof error->message, "%s", failure.message);
    return (slurry_status)failure.status;
}
