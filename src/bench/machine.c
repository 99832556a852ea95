// The machine's limits, against which a result can be set. Each figure is the best of several rounds.
#include "bench/benchmarks.h"

#include "core/memory.h"
#include "core/real.h"

#include <math.h>
#include <stdlib.h>

enum { ROUNDS = 7, SHORT_CALLS = 500, LONG_CALLS = 10, LONG_MESSAGE_BYTES = 4 << 20, ARRAY_BYTES = 128 << 20 };

typedef struct {
    Team *team;
    double *arrays[3];
    int64_t length; // of the arrays, or of a message in bytes
} Probe;

// The slowest rank's seconds for one call.
static double best_seconds(void (*call)(const Probe *), const Probe *probe, int calls) {
    double best = INFINITY;
    for (int round = 0; round < ROUNDS; round++) {
        const double start = bench_start(probe->team);
        for (int i = 0; i < calls; i++)
            call(probe);
        best = fmin(best, bench_seconds_since(probe->team, start) / calls);
    }
    return best;
}

// McCalpin's triad, which counts 24 bytes per element.
static void triad(const Probe *probe) {
    double *restrict a = probe->arrays[0];
    const double *restrict b = probe->arrays[1], *restrict c = probe->arrays[2];
    for (int64_t i = 0; i < probe->length; i++)
        a[i] = b[i] + 3 * c[i];
}

static void triad_alone(const Probe *probe) {
    if (probe->team->rank == 0)
        triad(probe);
}

// Between the first rank and the last, which are on different nodes if any are.
static void ping_pong(const Probe *probe) {
    const Team *team = probe->team;
    const int last = team->size - 1, bytes = (int)probe->length;
    for (int leg = 0; leg < 2; leg++) {
        const int sender = leg ? last : 0, receiver = leg ? 0 : last;
        if (team->rank == sender)
            MPI_Send(probe->arrays[0], bytes, MPI_BYTE, receiver, 0, team->comm);
        else if (team->rank == receiver)
            MPI_Recv(probe->arrays[0], bytes, MPI_BYTE, sender, 0, team->comm, MPI_STATUS_IGNORE);
    }
}

static void reduce(const Probe *probe) {
    MPI_Allreduce(MPI_IN_PLACE, probe->arrays[0], 1, MPI_DOUBLE, MPI_MAX, probe->team->comm);
}

typedef struct {
    const char *key, *label, *unit;
    double value, unit_size; // the value is NaN where it needs a second rank
} Figure;

static void print_figures(const Figure *figures, int count, int ranks, bool as_json) {
    json_t *json = json_pack("{si}", "ranks", ranks);
    if (!as_json)
        printf("%-34s %d\n", "ranks", ranks);
    for (const Figure *figure = figures; figure < figures + count; figure++) {
        json_object_set_new(json, figure->key, bench_json_number(figure->value));
        if (!as_json && isnan(figure->value))
            printf("%-34s needs two ranks\n", figure->label);
        else if (!as_json)
            printf("%-34s %.3g %s\n", figure->label, figure->value / figure->unit_size, figure->unit);
    }
    if (as_json)
        bench_print_json(json);
    json_decref(json);
}

bool bench_machine(Team *team, const BenchOptions *options, Error *error) {
    const double bytes = ARRAY_BYTES; // three of these on each rank are far more than a core's share of any cache
    if (!team_check_memory(team, "the benchmark", 3 * bytes, error))
        return false;
    Probe probe = {team, .length = (int64_t)(bytes / sizeof(double))};
    for (int i = 0; i < 3; i++)
        probe.arrays[i] = ALLOCATE(double, probe.length);
    const double together = 3 * bytes * team->size / best_seconds(triad, &probe, 1);
    const double alone = 3 * bytes / best_seconds(triad_alone, &probe, 1);
    probe.length = sizeof(double);
    const double latency = team->size > 1 ? best_seconds(ping_pong, &probe, SHORT_CALLS) / 2 : NAN;
    probe.length = LONG_MESSAGE_BYTES;
    const double rate = team->size > 1 ? 2 * LONG_MESSAGE_BYTES / best_seconds(ping_pong, &probe, LONG_CALLS) : NAN;
    const Figure figures[] = {
        {"memory_bytes_per_second", "memory bandwidth, all ranks", "GB/s", together, 1e9},
        {"one_rank_memory_bytes_per_second", "memory bandwidth, one rank", "GB/s", alone, 1e9},
        {"message_latency_seconds", "message latency", "us", latency, 1e-6},
        {"message_bytes_per_second", "message bandwidth", "GB/s", rate, 1e9},
        {"reduction_seconds", "reduction of one number", "us", best_seconds(reduce, &probe, SHORT_CALLS), 1e-6},
    };
    if (team->rank == 0)
        print_figures(figures, LENGTH(figures), team->size, options->json);
    for (int i = 0; i < 3; i++)
        free(probe.arrays[i]);
    return true;
}
