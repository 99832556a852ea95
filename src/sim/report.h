// run.json and the table of timings: what ran, where, and what it cost.
#pragma once

#include "sim/case.h"
#include "sim/census.h"
#include "sim/folder.h"

#include <jansson.h>

typedef struct {
    json_t *json;
    const char *folder; // empty if no file is wanted
    Team *team;
    const Case *source;
    int64_t first_step, steps, timed_steps;
    Census census; // of the timed steps
    int64_t particles;
    double seconds[PHASE_COUNT]; // the mean over the ranks
    double most_busy_seconds;    // on any rank
    Traffic traffic;             // the most on any rank
    double peak_memory_bytes;    // the sum
} Report;

typedef enum { REPORT_RUNNING, REPORT_FINISHED, REPORT_STOPPED, REPORT_FAILED } ReportStatus;

// Local. The timings are those of the steps from `first_step` on.
Report report_create(const Case *source, Models models, const slurry_output *output, const Folder *folder, Team *team,
                     int64_t first_step);
void report_destroy(Report *report);
// Local. How many of the steps so far count towards the timings.
int64_t report_timed_steps(const Report *report, int64_t steps);

// Collective. To be called as each step begins.
void report_note_step(Report *report);
// Collective. `failure` is NULL unless the run has failed.
bool report_write(Report *report, const Clock *clock, ReportStatus status, const Error *failure, Error *error);

// As of the last report_write().
void report_print_timings(const Report *report, FILE *stream);

// By name, for the caller to release.
json_t *report_versions(void);
