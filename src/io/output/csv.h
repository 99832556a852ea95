// A CSV file of numbers that only ever holds whole rows. Local to the calling rank.
#pragma once

#include "io/file.h"

typedef struct {
    char *path;
    Buffer pending;
} Csv;

// Creates the file with its header line, or goes on with the one that is there.
bool csv_open(Csv *csv, const char *path, const char *header, Error *error);
// Rows are held until csv_flush(). Each number reads back as exactly the same double.
void csv_add_row(Csv *csv, const double *values, int count);
bool csv_flush(Csv *csv, Error *error);
void csv_destroy(Csv *csv);

// Cuts off the rows whose column `time` is past `time`, and a last one that is not whole.
bool csv_rewind(const char *path, double time, Error *error);
