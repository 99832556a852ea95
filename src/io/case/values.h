// What settings.c, which walks the sections of a case, shares with values.c, which reads what they hold.
#pragma once

#include "core/text.h"
#include "io/case/settings.h"

typedef struct {
    Arena *arena;
    Scope *scope;
    const Option *root_table;
    FileSource files;
    const Node *constants;
    int dim;
    Error *error;
} Reader;

// One value on its way from the tree to a struct member.
typedef struct {
    const Option *option;
    Node *node;
    const char *key; // dotted
    void *member;
} Value;

typedef bool Read(Reader *reader, const Value *value);

// Of any type that has no table of its own. A variant is read as a choice.
bool value_read(Reader *reader, const Value *value);

// Says what was found in the place of what was expected. Returns false.
bool value_refuse(Reader *reader, const Value *value, const char *expected);
// A heading with nothing under it is an empty section.
bool value_expect_map(Reader *reader, const Value *value);

static inline Text key_within(const char *section, const char *key) {
    return text_format("%s%s%s", section, section[0] ? "." : "", key);
}
