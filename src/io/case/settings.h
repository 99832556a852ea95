// Turns a document into settings structs, as option tables describe.
#pragma once

#include "core/option.h"
#include "io/case/document.h"

// Where the files that a case names come from.
typedef struct {
    const char *folder; // absolute; what relative paths start from
    // `node` holds the absolute path. It and `key` belong to the arena.
    bool (*read)(void *context, Node *node, const char *key, InputFile *file, Error *error);
    void *context;
} FileSource;

// Checks `root` against `table` and fills `settings`. Every default is written back into the tree. What the settings
// point to belongs to the arena and the scope. An error names its key; document_locate() finds the line.
bool settings_read(Node *root, FileSource files, const Option *table, void *settings, Arena *arena, Scope *scope,
                   Error *error);
