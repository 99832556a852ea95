// The lines of a CSV file of any length, whatever ends them. Local.
#pragma once

#include "io/input/sheet.h"

#include <iconv.h>
#include <stdio.h>

// Its reader sets the first, and zeroes the rest.
typedef struct {
    FILE *stream;
    iconv_t decoder; // of UTF-16; NULL for a file of bytes
    char *bytes;     // as read
    size_t byte_count;
    char *text, *at, *end; // the last two are what is left of it
} Lines;

// The next line that has a cell which is not empty, without the blanks round it. It lasts until the next call, and
// the sheet gets its number. NULL at the end, and after a failure, which is in the sheet's error.
char *lines_next(Lines *lines, Sheet *sheet);

// With the stream, which may be NULL.
void lines_close(Lines *lines);
