// One moment of the fields and the particles as a parallel HDF5 file.
#pragma once

#include "core/model.h"
#include "core/team.h"
#include "domain/block.h"
#include "io/archive/writer.h"
#include "io/file.h"
#include "io/output/shown_set.h"

enum { SNAPSHOT_FORMAT_VERSION = 1 };

typedef struct {
    const char *folder; // the run's
    const char *file;   // relative to that
    int64_t step;
    double time;
    int value_bytes;    // 4 or 8
    const Model *model; // whose fields it holds; NULL for none
    Text index;         // the name of their XDMF file
    Region region;
    int field_count, set_count;
    const Field **fields; // in the order of the state
    ShownSet *sets;
} Snapshot;

#define CENTRES_GROUP "centres"

#define SNAPSHOT_FOLDER "snapshots"
#define AVERAGE_FOLDER "averages"
#define STREAM_FOLDER "streams"
#define SURFACE_FOLDER "obstacles"

// Relative to the run's folder.
static inline Path snapshot_name(int64_t number) {
    return path_format(SNAPSHOT_FOLDER "/%06lld.h5", (long long)number);
}

static inline Path snapshot_path(const char *run_folder, int64_t number) {
    return path_format("%s/%s", run_folder, snapshot_name(number).text);
}

// Of a stream or an obstacle's surface, under one of the last two folders. Naming them by step leaves no count to save.
static inline Path series_file_name(const char *kind, const char *name, int64_t step) {
    return path_format("%s/%s/%09lld.h5", kind, name, (long long)step);
}

// Collective. The file appears whole or not at all, in double precision if single cannot hold one of its values, and
// `value_bytes` then says so. A field that cannot be refreshed is written as it stands, so that a failed run can be
// looked at, and the reason goes to `field_error`.
bool snapshot_write(Team *team, Snapshot *snapshot, Error *field_error, Error *error);

// Collective. The attributes at the root of every file of results.
void snapshot_stamp(Writer *writer, int64_t step, double time);

// Local. Adds a written snapshot to the index of each of its groups, in the run's folder.
bool snapshot_index(const Snapshot *snapshot, Error *error);
