// Turns a document into settings structs, as option tables describe.
#pragma once

#include "core/option.h"
#include "io/case/document.h"

// Checks `root` against `table` and fills `settings`. Every default is written back into the tree. What the settings
// point to belongs to the arena and the scope. An error names its key; document_locate() finds the line. Paths
// are taken from `folder`, which is absolute.
bool settings_read(Node *root, const char *folder, const Option *table, void *settings, Arena *arena, Scope *scope,
                   Error *error);
