// What the tests of the public interface share: calls that must succeed, and sums over the ranks.
#pragma once

#include "slurry.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static slurry_error last_error;

#define MUST(call) CHECK((call) == SLURRY_OK, "%s", last_error.message)
#define MUST_FAIL(call, status, words)                                                                                 \
    CHECK((call) == (status) && strstr(last_error.message, words), "the message was: %s", last_error.message)

// `force` may be NULL.
static inline slurry_simulation *create(const char *text, const slurry_force *force) {
    slurry_simulation *simulation;
    MUST(slurry_create(MPI_COMM_WORLD, &(slurry_case){.text = text, .forces = force, .force_count = force != NULL},
                       NULL, &simulation, &last_error));
    return simulation;
}

static inline void run_until(slurry_simulation *simulation, double time) {
    while (!slurry_get_progress(simulation).finished && slurry_get_progress(simulation).time < time)
        MUST(slurry_step(simulation, &last_error));
}

static inline slurry_array read_array(slurry_simulation *simulation, const char *group, const char *name) {
    slurry_array array = {0};
    MUST(slurry_read(simulation, group, name, &array, &last_error));
    return array;
}

// Frees the array.
static inline void write_array(slurry_simulation *simulation, const char *group, const char *name, slurry_array array) {
    MUST(slurry_write(simulation, group, name, &array, &last_error));
    free(array.values);
}

static inline double monitor(slurry_simulation *simulation, const char *name) {
    double value;
    MUST(slurry_read_monitor(simulation, name, &value, &last_error));
    return value;
}

static inline double mean_of(slurry_simulation *simulation, const char *group, const char *name, int component) {
    const slurry_array array = read_array(simulation, group, name);
    double sums[] = {0, (double)array.count};
    for (int64_t i = 0; i < array.count; i++)
        sums[0] += array.values[i * array.width + component];
    team_sum(&world, sums, 2);
    free(array.values);
    return sums[0] / sums[1];
}

// Over all ranks, between arrays of the same shape.
static inline double largest_difference(slurry_simulation *first, slurry_simulation *second, const char *group,
                                        const char *name) {
    const slurry_array a = read_array(first, group, name), b = read_array(second, group, name);
    CHECK(a.count == b.count && a.width == b.width, "the shapes of %s differ", name);
    double largest = 0;
    for (int64_t i = 0; i < a.count * a.width; i++)
        largest = fabs(a.values[i] - b.values[i]) <= largest ? largest : fabs(a.values[i] - b.values[i]);
    CHECK(isfinite(largest), "%s is not finite", name);
    team_max(&world, &largest, 1);
    free(a.values);
    free(b.values);
    return largest;
}
