#include "io/output/csv.h"

#include "core/memory.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>

bool csv_create(Csv *csv, const char *path, const char *header, Error *error) {
    *csv = (Csv){.path = memcpy(ALLOCATE(char, strlen(path) + 1), path, strlen(path))};
    buffer_print(&csv->pending, "%s\n", header);
    const size_t length = csv->pending.length;
    csv->pending.length = 0;
    return file_write(path, csv->pending.bytes, length, error);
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
