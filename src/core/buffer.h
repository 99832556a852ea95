// Text that grows as it is written.
#pragma once

#include "core/error.h"

#include <stddef.h>

// Starts zeroed; release `bytes` with free(). A zero follows what has been written.
typedef struct {
    char *bytes;
    size_t length, capacity;
} Buffer;

void buffer_append(Buffer *buffer, const char *bytes, size_t length);
void buffer_print(Buffer *buffer, const char *format, ...) PRINTF_LIKE(2);
