// One moment of a run as a parallel HDF5 file, and the XDMF time series through which ParaView opens such files.
#pragma once

#include "core/model.h"
#include "core/team.h"
#include "domain/block.h"
#include "io/file.h"

enum { SNAPSHOT_FORMAT_VERSION = 1 };

typedef struct {
    const char *folder; // the run's
    int64_t number, step;
    double time;
    int value_bytes; // 4 or 8
    const Model *model;
    int field_count;
    const Field **fields;
} Snapshot;

#define SNAPSHOT_FOLDER "snapshots"

// Relative to the run's folder.
static inline Path snapshot_name(int64_t number) {
    return path_format(SNAPSHOT_FOLDER "/%06lld.h5", (long long)number);
}

static inline Path snapshot_path(const char *run_folder, int64_t number) {
    return path_format("%s/%s", run_folder, snapshot_name(number).text);
}

// Collective. The file appears whole or not at all. A field that cannot be refreshed is written as it stands, so that
// a failed run can be looked at, and the reason goes to `field_error`.
bool snapshot_write(Team *team, const Snapshot *snapshot, Error *field_error, Error *error);

// Local. Adds a written snapshot to its model's index, at a cost that does not grow with the series.
bool xdmf_append(const Snapshot *snapshot, Error *error);
// Local. Keeps the entries up to `time` whose snapshots still exist. An index that is left with none is removed.
bool xdmf_rewind(const char *path, double time, Error *error);
