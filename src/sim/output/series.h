// A series of snapshots, the main one or a stream: which fields and cells it holds, and when.
#pragma once

#include "grid/fluid.h"
#include "io/output/snapshot.h"
#include "sim/clock.h"

typedef struct {
    bool enabled;
    double at[3]; // NaN along the axes that are not cut
} Slice;

typedef struct {
    bool enabled;
    double min[3], max[3];
} Window;

typedef struct {
    bool enabled; // says nothing of a stream
    Schedule schedule;
    Named fields; // none for the usual ones
    int precision;
    Slice slice;
    Window box;
    int64_t stride[3]; // zero in the main series
} SeriesSettings;

extern const Option SNAPSHOT_OPTIONS[], STREAM_OPTIONS[];

// `key` is the series' own.
bool series_validate(const SeriesSettings *settings, const char *key, FluidCase source, Error *error);

// Collective. Takes a snapshot with its place, its moment and its model set, writes it as snapshot_write() does, and
// adds it to the index `name`.
bool series_write(const SeriesSettings *settings, const char *name, Team *team, Snapshot snapshot, Error *field_error,
                  Error *error);
