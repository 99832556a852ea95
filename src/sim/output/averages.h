// Running statistics of the models: when it is sampled, the files that show them, and their place in checkpoints.
// Collective unless marked, and idle unless enabled.
#pragma once

#include "io/archive/checkpoint.h"
#include "scene/scene.h"
#include "sim/clock.h"
#include "sim/output/moments.h"
#include "sim/output/series.h"

#include <jansson.h>

typedef struct {
    bool enabled;
    double start;
    unsigned over;
    int64_t every_steps;
} AverageSettings;

extern const Option AVERAGE_OPTIONS[];

// Local.
bool averages_validate(const AverageSettings *settings, const Domain *domain, Error *error);
// Local. The most that they take on a rank. `fluid` is NULL if the case has none.
double averages_bytes(const AverageSettings *settings, Subjects subjects, const Layout *fluid, int ranks);
// Local. Adds the files that they are written to, relative to the run's folder.
void averages_list_files(const AverageSettings *settings, bool has_fluid, json_t *names);

typedef struct {
    const AverageSettings *settings;
    Team *team;
    const char *name; // of their files and their group
    Block block;      // the fluid's cells, or without one the domain's
    Moments moments;
    double since, until; // the span that the samples stand for
    int64_t step;        // of the last sample
    int64_t samples, written_samples;
} Averages;

// `fluid` may be NULL. They must not be moved. Call averages_destroy() whether or not it succeeds.
bool averages_create(Averages *averages, const AverageSettings *settings, Team *team, const Domain *domain,
                     Models models, const Model *fluid, Error *error);
void averages_destroy(Averages *averages);

// Local.
CheckpointAnnex averages_annex(const Averages *averages);
// Goes on from a checkpoint at `time`. Fails if a change to the settings would drop its samples unasked.
bool averages_restore(Averages *averages, const char *checkpoint, double time, Buffer *notes, Error *error);

// Takes the present state as a sample, if it has not been taken and one is due or `is_last`.
bool averages_sample(Averages *averages, const Clock *clock, bool is_last, Error *error);
// Replaces the files, if there are new samples.
bool averages_write(Averages *averages, const char *run_folder, Error *error);
