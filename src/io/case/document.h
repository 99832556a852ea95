// A YAML document as a tree whose nodes remember where they came from.
#pragma once

#include "core/error.h"
#include "core/memory.h"
#include "io/file.h"

enum {
    DOCUMENT_MAX_BYTES = 4000000,
    DOCUMENT_MAX_DEPTH = 32,
    DOCUMENT_MAX_NODES = 500000, // with aliases expanded
    DOCUMENT_MAX_KEYS = 2000,    // in one mapping
};

typedef enum { NODE_SCALAR, NODE_LIST, NODE_MAP } NodeKind;

typedef struct Node Node;
struct Node {
    NodeKind kind;
    const char *key;    // in a mapping
    const char *text;   // of a scalar
    const char *source; // a file's name or a --set argument; NULL for a default
    int line;           // 0 outside a file
    bool is_path;
    bool is_input; // a path whose contents are part of the case
    int count;
    Node *first, *last, *next;
};

// Parses one document into nodes that the arena owns. `numbered` is false where line numbers mean nothing.
Node *document_parse(Arena *arena, const char *bytes, size_t length, const char *source, bool numbered, Error *error);

// Applies "dotted.key=YAML value". The value `null` removes the key.
bool document_override(Arena *arena, Node *root, const char *assignment, Error *error);

void document_emit(const Node *root, Buffer *buffer);

// Puts the source, line and key in front of the message of an error that names a key, such as
// `shape.union[0].box`.
void document_locate(const Node *root, Error *error);

Node *node_create(Arena *arena, NodeKind kind, const char *key, const char *text);
void node_append(Node *parent, Node *child);
void node_remove(Node *parent, const Node *removed);
Node *node_find(const Node *map, const char *key);
