// Reads a snapshot or a checkpoint. Each rank opens the file for itself, so a bad one leaves no rank waiting.
#pragma once

#include "core/team.h"
#include "io/archive/pieces.h"

// A failure sticks, and is reported by reader_close().
typedef struct {
    const char *path;
    hid_t file;
    bool failed;
} Reader;

Reader reader_open(const char *path);
bool reader_close(Reader *reader, Error *error);

// Objects are named by their path in the file, and the root by ".".
bool reader_has(Reader *reader, const char *object);
// Returns false, and leaves `value` alone, if there is no such attribute.
bool reader_get_attribute(Reader *reader, const char *object, const char *name, hid_t type, void *value);
// The cells of a dataset [nx], [ny,nx], [nz,ny,nx] or [nz,ny,nx,components].
Box reader_shape(Reader *reader, const char *dataset, int *components);
// A box of such a dataset, converted to `type`.
void reader_get_box(Reader *reader, const char *dataset, Box box, hid_t type, void *values);
// The whole of a dataset [count], and a zero after it, for the caller to free.
void *reader_get_list(Reader *reader, const char *dataset, hid_t type, int64_t *count);

// Collective. Why a guarded file is not as it was written; NULL if it is.
const char *reader_find_damage(Team *team, const char *path);
