// run.json and the table of timings: what ran, where, and what it cost.
#pragma once

#include "sim/case.h"

#include <jansson.h>

typedef struct {
    json_t *json;
    const char *folder;
    Team *team;
    const Case *source;
    int64_t steps, timed_steps;
    double seconds[PHASE_COUNT]; // the mean over the ranks
    double most_busy_seconds;    // on any rank
    Traffic traffic;             // the most on any rank
    double peak_memory_bytes;    // the sum
} Report;

// Local. `files` are those of the folder that belong to the run.
Report report_create(const Case *source, const slurry_output *output, json_t *files, const char *folder, Team *team);
void report_destroy(Report *report);

// Collective. `failure` is NULL unless the run has failed.
bool report_write(Report *report, const Model *model, const Clock *clock, const Error *failure, Error *error);

// As of the last report_write().
void report_print_timings(const Report *report, FILE *stream);

// By name, for the caller to release.
json_t *report_versions(void);
