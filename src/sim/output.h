// What a run writes as it goes: snapshots, the history and probes, each on its own schedule.
#pragma once

#include "sim/probe.h"

typedef struct {
    bool enabled;
    Schedule schedule;
    unsigned fields;
    int precision;
} SnapshotSettings;

typedef struct {
    bool enabled;
    Schedule schedule;
} HistorySettings;

typedef struct {
    SnapshotSettings snapshots;
    HistorySettings history;
    Named probes;
} OutputSettings;

extern const Option OUTPUT_OPTIONS[];

bool output_validate(const OutputSettings *settings, const Domain *domain, Error *error);

typedef struct {
    const OutputSettings *settings;
    const char *folder;
    Team *team;
    const Model *model;
    int64_t snapshot_count, synced_snapshots;
    int64_t last_snapshot_step, last_history_step;
    Csv history, *probes; // on rank 0
    double flushed_at;    // wall time
} Output;

// Local. The files that the run will create, relative to its folder, apart from the numbered snapshots; false past the
// last. One that is turned off has an empty name.
bool output_file_name(const OutputSettings *settings, const char *model_name, int index, Path *name);

// Local. Whether rows can be added to the files of an earlier run. `notes` gets a line on each that is missing.
bool output_can_go_on(const OutputSettings *settings, const char *folder, const Model *model, Buffer *notes,
                      Error *error);

// The rest are collective. The folder exists, and the arguments outlive the output. It goes on with the files
// that are there, and from `snapshot_count`.
bool output_open(Output *output, const OutputSettings *settings, const char *folder, Team *team, const Model *model,
                 Error *error);
void output_close(Output *output);

// With `was_passed` the state has been here before, in a run that went on.
bool output_write_due(Output *output, const Clock *clock, bool was_passed, Error *error);
// Local, for rank 0. Returns once all that has been written is on the disk.
bool output_sync(Output *output, Error *error);
// Writes the state in which a run failed, whatever the schedules say, and tells the message where it is.
void output_write_failure(Output *output, const Clock *clock, Error *failure);
