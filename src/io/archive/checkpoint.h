// All the state that a run needs to go on, in a file that does not depend on the ranks. Collective unless marked.
#pragma once

#include "core/model.h"
#include "core/team.h"
#include "domain/block.h"
#include "io/archive/writer.h"
#include "io/file.h"

enum { CHECKPOINT_FORMAT_VERSION = 1 };

#define CHECKPOINT_FOLDER "checkpoints"
#define CHECKPOINT_CASE "case.yaml" // a dataset that only checkpoints have
#define DAMAGED_ENDING ".damaged"

// Local. Relative to the run's folder.
static inline Path checkpoint_name(int64_t step) {
    return path_format(CHECKPOINT_FOLDER "/%09lld.h5", (long long)step);
}

// Local.
static inline Path checkpoint_path(const char *run_folder, int64_t step) {
    return path_format("%s/%s", run_folder, checkpoint_name(step).text);
}

// Local. Their steps, newest first, for the caller to free.
static inline int64_t *checkpoint_list(const char *run_folder, size_t *count, Error *error) {
    return file_list_numbered(path_format("%s/" CHECKPOINT_FOLDER, run_folder).text, ".h5", count, error);
}

// A further group, for state that does not lie on a model's cells; all zero if there is none.
typedef struct {
    void (*write)(const void *self, Writer *writer);
    const void *self;
    int64_t bytes, objects; // as for writer_open()
} CheckpointAnnex;

// `run` lists the numbers that belong to no model.
bool checkpoint_write(Team *team, const char *path, const char *case_text, const State *run, Models models,
                      CheckpointAnnex annex, Error *error);

// The newest checkpoint of a run that is whole. Those after it are damaged.
typedef struct {
    Path path; // empty if there is none
    size_t damaged_count;
    int64_t *damaged_steps;
    Buffer damage; // a line on each
} CheckpointSearch;

// Fails if there are checkpoints, but none that can be used. Call checkpoint_search_destroy() either way.
bool checkpoint_search(Team *team, const char *run_folder, CheckpointSearch *search, Error *error);
void checkpoint_search_destroy(CheckpointSearch *search);

// The case that wrote it, for the caller to free; NULL after a failure.
char *checkpoint_read_case(Team *team, const char *path, Error *error);
// Halos are left as they are, and so are numbers that the file lacks.
bool checkpoint_restore(Team *team, const char *path, const State *run, Models models, Error *error);

// Local. Refuses a snapshot or checkpoint from a later release.
bool archive_check_version(const char *path, int version, int newest_known, Error *error);
