// Splits text into words at white space, counting lines. The text need not end in a zero.
#pragma once

#include "core/text.h"

#include <stddef.h>

typedef struct {
    const char *at, *end;
    long long line;
} Words;

typedef struct {
    const char *start;
    size_t length; // 0 when there is none left
} Word;

// Passes over a byte-order mark.
Words words_start(const char *bytes, size_t length);
Word words_next(Words *words);
// A backslash on its own joins the next line to this one.
Word words_next_on_line(Words *words);
void words_skip_line(Words *words);

// In any letter case.
bool word_is(Word word, const char *keyword);
// Whether all of it is a number, which may be infinite or NaN.
bool word_to_number(Word word, double *number);
// For messages: in quotes, short and printable; or "nothing".
Text word_quoted(Word word);
