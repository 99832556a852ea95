// A YAML document as a tree whose nodes remember where they came from.
#pragma once

#include "core/error.h"
#include "core/memory.h"
#include "io/file.h"

// The file has room to spare, so that any case within the other limits can be read back once it is filled in.
enum {
    DOCUMENT_MAX_BYTES = 64000000,
    DOCUMENT_MAX_DEPTH = 64,
    DOCUMENT_MAX_NODES = 1000000, // keys too, and with aliases expanded
    DOCUMENT_MAX_TEXT = 16000000, // the bytes of all those
    DOCUMENT_MAX_KEYS = 2000,     // in one mapping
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

// Parses one document into nodes that the arena owns. `numbered` is false for a lone value, in which
// line numbers mean nothing and aliases are refused.
Node *document_parse(Arena *arena, const char *bytes, size_t length, const char *source, bool numbered, Error *error);

// Applies "dotted.key=YAML value". The value `null` removes the key.
bool document_override(Arena *arena, Node *root, const char *assignment, Error *error);

// How much of a document has been met so far. Starts zeroed.
typedef struct {
    size_t nodes, bytes;
} DocumentSize;

// Counts a key or a value, whose text may be NULL. Names the limit that this passes; NULL if there is none.
const char *document_count(DocumentSize *size, const char *text, int depth);
// Holds a tree to those limits after overrides and defaults have been added.
bool document_check_size(const Node *root, Error *error);

// Whether the text is UTF-8, as all in a tree must be for document_emit().
bool document_can_hold(const char *text);
void document_emit(const Node *root, Buffer *buffer);

// Puts the source, line and key in front of the message of an error that names a key, such as
// `shape.union[0].box`.
void document_locate(const Node *root, Error *error);

Node *node_create(Arena *arena, NodeKind kind, const char *key, const char *text);
void node_append(Node *parent, Node *child);
void node_remove(Node *parent, const Node *removed);
Node *node_find(const Node *map, const char *key);
// Nothing, ~ or null.
bool node_is_empty(const Node *node);
