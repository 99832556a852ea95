// A function of one variable, from a CSV file of two columns.
#pragma once

#include "core/error.h"
#include "core/memory.h"

typedef struct {
    double argument, value;
} TableRow;

// At least two rows, by rising argument.
typedef struct {
    TableRow *rows;
    size_t count;
} Table;

// From the contents of a file. The arena owns the rows. A message starts with `name` and the line.
bool table_parse(const char *name, const char *bytes, size_t length, Arena *arena, Table *table, Error *error);

// Linear between rows. Past either end it keeps the value at that end.
double table_value(const Table *table, double argument);
