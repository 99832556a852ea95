// A CSV file of numbers that only ever holds whole rows. Local to the calling rank.
#pragma once

#include "io/file.h"

typedef struct {
    char *path;
    Buffer pending;
    int column_count, *sources; // which of a row's values each column takes
} Csv;

// The number of columns in a file that is there; -1 unless all of them are in `header`.
int csv_shared_columns(const char *path, const char *header);
int csv_column_count(const char *header);

// Creates the file with its header line, or goes on with the one that is there and the columns that it has.
bool csv_open(Csv *csv, const char *path, const char *header, Error *error);
// Takes a value for each name in the header. Rows are held until csv_flush(), and each number reads back as exactly the
// same double.
void csv_add_row(Csv *csv, const double *values);
bool csv_flush(Csv *csv, Error *error);
void csv_destroy(Csv *csv);

// Cuts off the rows whose column `time` is past `time`, and a last one that is not whole.
bool csv_rewind(const char *path, double time, Error *error);
