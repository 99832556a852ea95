// A run's folder: whether it may be used, holding it against other runs, and clearing it. Local, for rank 0.
#pragma once

#include "io/file.h"
#include "sim/inputs.h"

#include <jansson.h>

#define REPORT_FILE "run.json"

typedef enum {
    FOLDER_NEW,      // it must hold no results
    FOLDER_REPLACED, // any results go
    FOLDER_RETRIED,  // they go if they are those of a run that never reached a checkpoint
    FOLDER_CONTINUED
} FolderUse;

typedef struct {
    Path path;
    const char *case_path;
    const Inputs *inputs;
    FolderUse use;
    json_t *files;   // what the run writes, relative to the folder and apart from numbered files
    json_t *earlier; // the report of the run before; NULL if there is none
    bool is_locked, has_no_locks;
    int lock;
} Folder;

// out/ and the case file's name without its extension.
Path folder_default(const char *case_path);
void folder_destroy(Folder *folder);

// Changes nothing. Waits briefly for any run that holds the folder, and reads the earlier report.
bool folder_visit(Folder *folder, Error *error);
// Where the filled-in case goes: case.yaml, unless that is the input or some other file of the user's.
const char *folder_case_name(const Folder *folder);
// Changes nothing. Fails if the use would cost the user a file.
bool folder_check(const Folder *folder, Error *error);
// Whether replacing the results would remove this file.
bool folder_would_remove(const Folder *folder, const char *path);

// Creates the folder and holds it until folder_destroy(), or the death of the process.
bool folder_claim(Folder *folder, Error *error);
// Removes the numbered files and what the earlier report lists as its own.
bool folder_clear(const Folder *folder, Error *error);
// Removes what was written after a checkpoint, and adds the earlier run's files to this one's.
bool folder_rewind(Folder *folder, int64_t step, double time, int64_t snapshot_count, Error *error);

// The first line of a filled-in case.
extern const char FILLED_CASE_HEADER[];
