// A CSV file of any length, with a header that names its columns, read a row at a time. Local.
#pragma once

#include "io/input/lines.h"

enum { MOST_RECORD_COLUMNS = 64, RECORD_NAME_CAPACITY = 128 };

typedef struct {
    int count;
    char names[MOST_RECORD_COLUMNS][RECORD_NAME_CAPACITY]; // in lower case, with _ for a space
    int64_t line;
} RecordHeader;

typedef struct {
    Sheet sheet; // its line is that of the last row
    RecordHeader header;
    Lines lines;
    char *waiting; // a row that was met in the search for the header
} Records;

// Takes over the stream, and reads up to the header: the line that has the two `landmarks` among its names. Titles and
// comments may come before it, and it may itself be a comment. Call records_close() whether or not this succeeds.
bool records_open(Records *records, FILE *stream, const char *name, const char *const landmarks[2], Error *error);
void records_close(Records *records);

// One number for each column. False at the end, and after a failure, which is in the error given above.
bool records_next(Records *records, double values[]);

// -1 if there is none.
int records_find(const RecordHeader *header, const char *name);
