// What the harnesses share. Beside the sanitizers' checks, each asserts what its reader promises.
#pragma once

#include "core/error.h"
#include "core/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

static inline void require(bool holds, const char *promise) {
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", promise);
    abort();
}

static inline bool judge(bool is_read, const Error *error) {
    require(is_read ? error->status == STATUS_OK : error->status == STATUS_INPUT && error->message[0],
            "input is either read, or refused with a message");
    return is_read;
}

// With a zero after it, for the caller to free.
static inline char *copy_as_text(const uint8_t *bytes, size_t length) {
    return memcpy(ALLOCATE(char, length + 1), bytes, length);
}

// Splits `text` in place, and returns how many of its lines it kept.
static inline int split_lines(char *text, char *lines[], int capacity) {
    int count = 0;
    for (char *line; count < capacity && (line = strsep(&text, "\n"));)
        if (*line)
            lines[count++] = line;
    return count;
}

// Reads, plans and summarises a case that holds `text`, in the working folder, as `slurry check` does.
void check_case(const char *text, char *const overrides[], int override_count);
