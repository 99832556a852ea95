// Numbers blocks of nodes in the order in which they are first named. Local.
#pragma once

#include <stddef.h>
#include <stdint.h>

// Starts zeroed.
typedef struct Directory {
    struct DirectorySlot *slots;
    size_t capacity;
    int32_t count;
} Directory;

void directory_destroy(Directory *directory);
void directory_clear(Directory *directory);

// Keys are positive. Returns -1 for one that has no number.
int32_t directory_find(const Directory *directory, int64_t key);
// A new key gets the next number.
int32_t directory_enter(Directory *directory, int64_t key);
