// The keys of `output`: whether they fit the case, and the schedules that follow from them. Local.
#pragma once

#include "sim/output/averages.h"
#include "sim/output/probe.h"
#include "sim/output/series.h"

typedef struct {
    bool enabled;
    Schedule schedule;
} HistorySettings;

typedef struct {
    SeriesSettings snapshots;
    HistorySettings history;
    AverageSettings averages;
    Named probes, streams;
} OutputSettings;

extern const Option OUTPUT_OPTIONS[];

bool output_validate(const OutputSettings *settings, Subjects subjects, Error *error);
// What only the models can tell: whether the particles have the columns that are named.
bool output_validate_fields(const OutputSettings *settings, Subjects subjects, Models models, Error *error);

static inline const ProbeSettings *output_probe_at(const OutputSettings *settings, int index) {
    return (const ProbeSettings *)settings->probes.items + index;
}

// The series are numbered as the streams are, with the main one before them.
enum { MAIN_SERIES = -1 };

static inline Series output_series_at(const OutputSettings *settings, Subjects subjects, int index) {
    return index == MAIN_SERIES ? (Series){&settings->snapshots, NULL, subjects}
                                : (Series){(const SeriesSettings *)settings->streams.items + index,
                                           settings->streams.names[index], subjects};
}

// Where a part has no schedule of its own, that of another stands in.
Schedule output_history_schedule(const OutputSettings *settings);
Schedule output_probe_schedule(const OutputSettings *settings, const ProbeSettings *probe);
Schedule output_stream_schedule(const OutputSettings *settings, const SeriesSettings *stream);
