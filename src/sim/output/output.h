// What a run writes as it goes: snapshots, streams, the history, probes and averages, each on its own schedule.
#pragma once

#include "sim/output/monitors.h"
#include "sim/output/settings.h"

#include <jansson.h>

// Its owner sets the first four members, whose targets outlive it.
typedef struct {
    const OutputSettings *settings;
    Subjects subjects;
    const char *folder;
    Team *team;
    Models models;
    const Model *fluid; // NULL if there is none
    Monitors monitors;
    int64_t snapshot_count, synced_snapshots, synced_step;
    int64_t last_snapshot_step, last_history_step;
    Csv history, *probes; // on rank 0
    Averages averages;
    double flushed_at; // wall time
} Output;

// Collective, once the models exist. Call output_close() whether or not it succeeds.
bool output_watch(Output *output, Models models, const Model *fluid, Error *error);

// Local. Adds the files that the run will create, relative to its folder, apart from the numbered ones.
void output_list_files(const Output *output, json_t *names);

// Local. Whether rows can be added to the files of an earlier run. `notes` gets a line on each that falls short.
bool output_can_go_on(const Output *output, Buffer *notes, Error *error);

// The rest are collective. The folder exists. The output goes on with the files that are there, from `snapshot_count`
// and after `saved_step` at `time`. The step is -1 in a new run.
bool output_open(Output *output, int64_t saved_step, double time, Error *error);
void output_close(Output *output);

// With `was_passed` the state has been here before, in a run that went on.
bool output_write_due(Output *output, const Clock *clock, bool was_passed, Error *error);
// Whatever the schedule says. It replaces one of the same step.
bool output_add_snapshot(Output *output, const Clock *clock, Error *error);
// Local. Writes the rows that are held back, which only rank 0 has.
void output_flush(Output *output, Error *error);
// Once the last state is saved, brings the averages up to it. A run that is extended knows nothing of that sample.
bool output_finish(Output *output, const Clock *clock, Error *error);
// Local, for rank 0. Returns once all that has been written, up to this step, is on the disk.
bool output_sync(Output *output, int64_t step, Error *error);
// Writes the state in which a run failed, whatever the schedules say, and tells the message where it is.
void output_write_failure(Output *output, const Clock *clock, Error *failure);
