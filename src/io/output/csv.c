#include "io/output/csv.h"

#include "core/memory.h"
#include "core/text.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// The text of a column onwards; empty if the line has fewer.
static const char *from_column(const char *line, int column) {
    for (; column > 0 && *line; column--) {
        line += strcspn(line, ",");
        line += *line == ',';
    }
    return line;
}

int csv_column_count(const char *header) {
    int count = 1;
    for (; *header; header++)
        count += *header == ',';
    return count;
}

// The column whose name `name` starts with; -1 if there is none.
static int find_column(const char *header, const char *name) {
    const size_t length = strcspn(name, ",\n");
    for (int column = 0; *header; header = from_column(header, 1), column++)
        if (strcspn(header, ",\n") == length && strncmp(header, name, length) == 0)
            return column;
    return -1;
}

// Returns whether `header` has every column of the file.
static bool match_columns(Csv *csv, const char *path, const char *header) {
    FILE *file = fopen(path, "r");
    char *line = NULL;
    bool matches = file && getline(&line, &(size_t){0}, file) > 0;
    csv->column_count = matches ? csv_column_count(line) : 0;
    csv->sources = ALLOCATE(int, csv->column_count);
    const bool is_same = matches && strcspn(line, "\n") == strlen(header) && strncmp(line, header, strlen(header)) == 0;
    const char *name = line;
    for (int column = 0; column < csv->column_count; column++, name = from_column(name, 1)) {
        csv->sources[column] = is_same ? column : find_column(header, name);
        matches &= csv->sources[column] >= 0;
    }
    free(line);
    if (file)
        fclose(file);
    return matches;
}

int csv_shared_columns(const char *path, const char *header) {
    Csv csv = {0};
    const int count = match_columns(&csv, path, header) ? csv.column_count : -1;
    csv_destroy(&csv);
    return count;
}

bool csv_open(Csv *csv, const char *path, const char *header, Error *error) {
    *csv = (Csv){.path = memcpy(ALLOCATE(char, strlen(path) + 1), path, strlen(path))};
    buffer_print(&csv->pending, "%s\n", header);
    const size_t length = csv->pending.length;
    csv->pending.length = 0;
    return (file_exists(path) || file_write(path, csv->pending.bytes, length, error)) &&
           (match_columns(csv, path, header) ||
            error_set(error, STATUS_RESOURCE, "cannot add to %s: its columns are not those of the run", path));
}

// Counts and zeros are much of a history, and printf would be most of the time of a run with few particles.
static void add_number(Buffer *row, double number, char end) {
    if (signbit(number) || !(number < 1e15) || number != floor(number)) {
        const Text text = text_exact(number);
        buffer_append(row, text.text, strlen(text.text));
    } else {
        char digits[16], *first = digits + sizeof digits;
        int64_t rest = (int64_t)number;
        do
            *--first = (char)('0' + rest % 10);
        while (rest /= 10);
        buffer_append(row, first, (size_t)(digits + sizeof digits - first));
    }
    buffer_append(row, &end, 1);
}

void csv_add_row(Csv *csv, const double *values) {
    for (int i = 0; i < csv->column_count; i++)
        add_number(&csv->pending, values[csv->sources[i]], i + 1 < csv->column_count ? ',' : '\n');
}

bool csv_flush(Csv *csv, Error *error) {
    const size_t length = csv->pending.length;
    csv->pending.length = 0;
    return length == 0 || file_extend(csv->path, 0, csv->pending.bytes, length, error);
}

void csv_destroy(Csv *csv) {
    free(csv->path);
    free(csv->sources);
    free(csv->pending.bytes);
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
