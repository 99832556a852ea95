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

enum { WORD_CAPACITY = 128 };

// That of UTF-8's byte-order mark, if the bytes start with one.
size_t words_mark_length(const char *bytes, size_t length);
// Passes over that mark.
Words words_start(const char *bytes, size_t length);
// False if there is a zero byte near the start, as in binary files and UTF-16.
bool words_are_text(const Words *words);
Word words_next(Words *words);
// A backslash on its own joins the next line to this one.
Word words_next_on_line(Words *words);
void words_skip_line(Words *words);

// In any letter case.
bool word_is(Word word, const char *keyword);
// Adds a zero. False if it is empty, too long, or holds one already.
bool word_copy(Word word, char text[WORD_CAPACITY]);
// Whether all of it is a number without a decimal comma. It may be infinite or NaN.
bool word_to_number(Word word, double *number);
// For messages: in quotes, short and printable; or "nothing".
Text word_quoted(Word word);
