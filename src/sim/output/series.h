// A series of snapshots, the main one or a stream: which fields, cells and particles it holds, and when.
#pragma once

#include "grid/fluid.h"
#include "io/output/snapshot.h"
#include "sim/clock.h"

#include <jansson.h>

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
    Named sets;   // none for the fluid and all sets
    int precision;
    Slice slice;
    Window box;
    int64_t stride[3]; // zero in the main series
} SeriesSettings;

extern const Option SNAPSHOT_OPTIONS[], STREAM_OPTIONS[];

// What a case has to show.
typedef struct {
    FluidCase fluid;   // whose settings are not enabled if there is none
    const Named *sets; // of particles
} Subjects;

typedef struct {
    const SeriesSettings *settings;
    const char *stream; // NULL for the main series
    Subjects subjects;
} Series;

// These three are local. Which columns a set really has only its model knows, so the second checks `fields` again.
bool series_validate(Series series, Error *error);
bool series_validate_fields(Series series, Models models, Error *error);
// Adds the file of each group's index.
void series_list_indexes(Series series, json_t *names);

// Collective. Takes a snapshot with its place and its moment set, writes it as snapshot_write() does, and indexes it.
bool series_write(Series series, Models models, Team *team, Snapshot snapshot, Error *field_error, Error *error);
