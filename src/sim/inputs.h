// The files that a case names: read once for all ranks, and copied into the run's folder.
#pragma once

#include "core/option.h"
#include "core/team.h"
#include "io/case/document.h"

#define INPUT_FOLDER "inputs"

typedef struct {
    const char *key;
    Node *node; // that names it in the case
    InputFile file;
    uint64_t checksum;
    bool is_first; // of those that name this path, and so the owner of the bytes
} Input;

// Starts zeroed.
typedef struct {
    Input *items;
    size_t count, capacity;
} Inputs;

// Collective: rank 0 reads for all. `node` holds an absolute path, and it and `key` must outlive the inputs. The
// caller says in `file` whether it is streamed.
bool inputs_read(Inputs *inputs, Team *team, Node *node, const char *key, InputFile *file, Error *error);
// Releases the contents, which only inputs_copy() still needs once the case is read.
void inputs_forget_contents(Inputs *inputs);
void inputs_destroy(Inputs *inputs);

// Whether the file at `path` is one of them.
bool inputs_include(const Inputs *inputs, const char *path);

// For rank 0. Puts a copy of each under `folder`, and makes the case name that, by a path that the arena owns. No file
// is replaced: one of the same name serves if it has the same contents, and otherwise the copy gets a number.
bool inputs_copy(Inputs *inputs, const char *folder, Arena *arena, Error *error);

// Adds their checksums to a filled-in case, as comments.
void inputs_note(const Inputs *inputs, Buffer *filled);
// The first whose contents are not those that a filled-in case notes; NULL if there is none.
const Input *inputs_find_changed(const Inputs *inputs, const char *filled);
