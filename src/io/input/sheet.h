// Rows of numbers as spreadsheets, data loggers and scripts save them. What could mean two things is refused.
#pragma once

#include "core/text.h"

// What a file has shown of its form so far. Its reader sets the first three, and zeroes the rest.
typedef struct {
    const char *name;
    Error *error;
    int64_t line;
    char separator;        // a space stands for any run of blanks; 0 until it is known
    char decimal_mark;     // 0 until a number has one
    int64_t doubtful_line; // the first whose mark may group thousands; -1 once a number shows that it does not
    Text doubtful;         // the number on it
} Sheet;

// These fail with the name and the line.
bool sheet_refuse(const Sheet *sheet, Text reason);
// Splits a line that must have `count` fields.
bool sheet_read_fields(const Sheet *sheet, char *line, char *fields[], int count);
bool sheet_read_number(Sheet *sheet, const char *field, double *number);
// For a number that was read otherwise. `mark` is its decimal mark, or NULL.
bool sheet_accept_mark(Sheet *sheet, const char *field, const char *mark);
// After the last row. Refuses a mark that never proved to be a decimal one.
bool sheet_finish(Sheet *sheet);

// The line with plain minus signs, and without the blanks round it; NULL if its cells are all empty.
char *sheet_tidy(char *line);
bool sheet_is_comment(const char *line);
bool sheet_starts_with_number(const char *text);
char sheet_guess_separator(char *line);
// Counts the fields up to the last that is not empty, and keeps the first `capacity`.
int sheet_split(char *line, char separator, char *fields[], int capacity);
