#include "io/input/records.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

int records_find(const RecordHeader *header, const char *name) {
    for (int i = 0; i < header->count && i < MOST_RECORD_COLUMNS; i++)
        if (strcasecmp(header->names[i], name) == 0)
            return i;
    return -1;
}

// Takes a line for a header, and returns its separator.
static char read_names(const char *line, RecordHeader *header) {
    char *copy = strdup(line), *fields[MOST_RECORD_COLUMNS];
    char *start = copy + (*copy == '#' ? strspn(copy, "# \t") : 0);
    const char separator = sheet_guess_separator(start);
    header->count = sheet_split(start, separator, fields, MOST_RECORD_COLUMNS);
    for (int i = 0; i < header->count && i < MOST_RECORD_COLUMNS; i++) {
        snprintf(header->names[i], RECORD_NAME_CAPACITY, "%s", fields[i]);
        for (char *letter = header->names[i]; *letter; letter++)
            *letter = (char)(*letter == ' ' ? '_' : isprint((unsigned char)*letter) ? tolower(*letter) : '?');
    }
    free(copy);
    return separator;
}

static bool holds_only_numbers(const RecordHeader *header) {
    for (int i = 0; i < header->count && i < MOST_RECORD_COLUMNS; i++)
        if (!sheet_starts_with_number(header->names[i]))
            return false;
    return header->count > 1;
}

static bool check_header(Records *records) {
    const RecordHeader *header = &records->header;
    Sheet at_header = records->sheet;
    at_header.line = header->line;
    if (header->count > MOST_RECORD_COLUMNS)
        return sheet_refuse(&at_header, text_format("a file has at most %d columns", MOST_RECORD_COLUMNS));
    for (int i = 0; i < header->count; i++) {
        if (!header->names[i][0])
            return sheet_refuse(&at_header, text_format("column %d has no name; leave out row numbers", i + 1));
        if (records_find(header, header->names[i]) != i)
            return sheet_refuse(&at_header, text_format("the column '%s' comes twice", header->names[i]));
    }
    return true;
}

// `last` is the last line of text, or else the first row.
static bool refuse_headless(Records *records, const char *const landmarks[2], int64_t line, Text last) {
    records->sheet.line = line ? line : 1;
    return sheet_refuse(
        &records->sheet,
        text_format("expected a header that names the columns, with '%s' and '%s' among them, but found %s",
                    landmarks[0], landmarks[1], line ? last.text : "nothing"));
}

static bool find_header(Records *records, const char *const landmarks[2]) {
    Text last = {""};
    int64_t last_line = 0;
    for (char *line; (line = lines_next(&records->lines, &records->sheet));) {
        RecordHeader names = {.line = records->sheet.line};
        const char separator = read_names(line, &names);
        const bool is_header = records_find(&names, landmarks[0]) >= 0 && records_find(&names, landmarks[1]) >= 0;
        if (is_header) {
            records->header = names;
            records->sheet.separator = separator;
        }
        if (sheet_is_comment(line))
            continue;
        if (records->header.count) {
            records->waiting = is_header ? NULL : line;
            break;
        }
        if (!last_line || !holds_only_numbers(&names)) {
            last = text_format("'%.100s'", line);
            last_line = names.line;
        }
        if (holds_only_numbers(&names))
            break;
    }
    return !records->sheet.error->status &&
           (records->header.count ? check_header(records) : refuse_headless(records, landmarks, last_line, last));
}

bool records_open(Records *records, FILE *stream, const char *name, const char *const landmarks[2], Error *error) {
    *records = (Records){{name, error}, .lines = {stream}};
    return find_header(records, landmarks);
}

void records_close(Records *records) {
    lines_close(&records->lines);
}

static char *next_row(Records *records) {
    char *line = records->waiting;
    records->waiting = NULL;
    if (line) // a header in a comment may be spaced otherwise than the rows
        records->sheet.separator = sheet_guess_separator(line);
    while (!line || sheet_is_comment(line))
        if (!(line = lines_next(&records->lines, &records->sheet)))
            return NULL;
    return line;
}

bool records_next(Records *records, double values[]) {
    Sheet *sheet = &records->sheet;
    char *line = next_row(records), *fields[MOST_RECORD_COLUMNS];
    if (!line) {
        sheet_finish(sheet);
        return false;
    }
    if (!sheet_read_fields(sheet, line, fields, records->header.count))
        return false;
    for (int i = 0; i < records->header.count; i++)
        if (!sheet_read_number(sheet, fields[i], &values[i]))
            return error_append(sheet->error, " (column %s)", records->header.names[i]);
    return true;
}
