#include "io/output/csv.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool csv_open(Csv *csv, const char *path, const char *header, Error *error) {
    *csv = (Csv){.path = memcpy(ALLOCATE(char, strlen(path) + 1), path, strlen(path))};
    buffer_print(&csv->pending, "%s\n", header);
    const size_t length = csv->pending.length;
    csv->pending.length = 0;
    return file_exists(path) || file_write(path, csv->pending.bytes, length, error);
}

void csv_add_row(Csv *csv, const double *values, int count) {
    for (int i = 0; i < count; i++)
        buffer_print(&csv->pending, "%s%c", text_exact(values[i]).text, i + 1 < count ? ',' : '\n');
}

bool csv_flush(Csv *csv, Error *error) {
    const size_t length = csv->pending.length;
    csv->pending.length = 0;
    return length == 0 || file_extend(csv->path, 0, csv->pending.bytes, length, error);
}

void csv_destroy(Csv *csv) {
    free(csv->path);
    free(csv->pending.bytes);
}

// The text of a column onwards; empty if the line has fewer.
static const char *from_column(const char *line, int column) {
    for (; column > 0 && *line; column--) {
        line += strcspn(line, ",");
        line += *line == ',';
    }
    return line;
}

bool csv_rewind(const char *path, double time, Error *error) {
    FILE *file = fopen(path, "r");
    if (!file)
        return file_error(error, "read", path);
    char *line = NULL;
    size_t capacity = 0;
    off_t kept = getline(&line, &capacity, file);
    int column = 0;
    while (kept > 0 && *from_column(line, column) && strncmp(from_column(line, column), "time,", 5) != 0)
        column++;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0; kept += length)
        if (line[length - 1] != '\n' || strtod(from_column(line, column), NULL) > time)
            break;
    const bool was_read = !ferror(file) || file_error(error, "read", path);
    free(line);
    fclose(file);
    if (!was_read)
        return false;
    return kept > 0 ? truncate(path, kept) == 0 || file_error(error, "write", path) : file_remove(path, error);
}
