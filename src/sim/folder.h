// A run's folder: whether it may be used, and clearing it of an earlier run. Local, for rank 0.
#pragma once

#include "io/file.h"

#include <jansson.h>

#define REPORT_FILE "run.json"

// out/ and the case file's name without its extension.
Path folder_default(const char *case_path);

// Where the filled-in case goes: case.yaml, unless that is the input or some other file of the user's.
const char *folder_case_name(const char *folder, const char *case_path);

// `files` lists what the run will write, relative to the folder. Changes nothing.
bool folder_check(const char *folder, const json_t *files, const char *case_path, bool overwrite, Error *error);

// Creates the folder, and removes the numbered snapshots and what an earlier run's report lists as its own.
bool folder_prepare(const char *folder, const char *case_path, Error *error);

// The first line of a filled-in case.
extern const char FILLED_CASE_HEADER[];
