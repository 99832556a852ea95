// Files that are complete or absent. Everything here is local to the calling rank.
#pragma once

#include "core/buffer.h"

#include <limits.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char text[PATH_MAX];
} Path;

Path path_format(const char *format, ...) PRINTF_LIKE(1);
#define PARTIAL_ENDING ".partial"
// Where a file is written before it is renamed into place.
Path path_partial(const char *path);

// The folder that holds a file.
Path path_folder(const char *path);
Path path_last_name(const char *path);

// Records errno as "cannot <action> <path>: <reason>". Returns false.
bool file_error(Error *error, const char *action, const char *path);

bool file_exists(const char *path);
bool file_is_same(const char *path, const char *other);
bool file_starts_with(const char *path, const char *text);
// With its parents.
bool file_make_folder(const char *path, Error *error);

bool file_rename(const char *from, const char *to, Error *error);
// A file that is absent counts as removed.
bool file_remove(const char *path, Error *error);
// Returns once a file, or a folder's list of names, is on the disk. One that is absent needs nothing.
bool file_sync(const char *path, Error *error);

// The numbers of the files named as "000123" and `ending`, highest first, for the caller to free. A folder that is
// absent has none.
int64_t *file_list_numbered(const char *folder, const char *ending, size_t *count, Error *error);

// Returns the contents and a zero after them, for the caller to free; NULL if the file cannot be read or has more
// than `limit` bytes.
char *file_read(const char *path, size_t limit, size_t *length, Error *error);

// Writes aside and renames.
bool file_write(const char *path, const char *bytes, size_t length, Error *error);
// Likewise, a piece at a time.
bool file_copy(const char *from, const char *path, Error *error);

// Makes the file system set aside the first `length` bytes of a file, creating it if need be.
bool file_reserve(const char *path, int64_t length, Error *error);

// Replaces the last `replaced` bytes of a text file with more bytes than that. If the disk is full the file stays as
// it was.
bool file_extend(const char *path, size_t replaced, const char *bytes, size_t length, Error *error);
