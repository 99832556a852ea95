#include "io/input/table.h"

#include "io/input/lines.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMN_COUNT = 2 };

static bool check_order(const Sheet *sheet, const Table *table, double argument) {
    if (!table->count)
        return true;
    const double first = table->rows[0].argument, last = table->rows[table->count - 1].argument;
    if (argument == last)
        return sheet_refuse(
            sheet, text_format("%.15g comes twice in the first column; for a jump, put the rows a little apart", last));
    return table->count == 1 || (argument > last) == (last > first) ||
           sheet_refuse(sheet, text_format("%.15g after %.15g is out of order; sort the rows by the first column",
                                           argument, last));
}

// A line whose second field is a number is a row with a slip in its first, and must not pass for a header, unless it is
// a title such as "Gauge 7".
static bool is_header(const char *line) {
    Text copy = text_format("%s", line);
    char *fields[COLUMN_COUNT], *end = NULL;
    const char separator = sheet_guess_separator(copy.text);
    if (sheet_split(copy.text, separator, fields, COLUMN_COUNT) != COLUMN_COUNT || separator == ' ')
        return !sheet_starts_with_number(line);
    (void)strtod(fields[1], &end);
    const bool ends_in_number = sheet_starts_with_number(fields[1]) && (!*end || *end == ',');
    return !sheet_starts_with_number(fields[0]) && !ends_in_number;
}

static bool read_row(Sheet *sheet, char *line, TableRow *row) {
    if (!sheet->separator)
        sheet->separator = sheet_guess_separator(line);
    char *fields[COLUMN_COUNT];
    return sheet_read_fields(sheet, line, fields, COLUMN_COUNT) &&
           sheet_read_number(sheet, fields[0], &row->argument) && sheet_read_number(sheet, fields[1], &row->value);
}

// In the order of the file, for the caller to free.
static bool read_rows(Lines *lines, Sheet *sheet, Table *table) {
    size_t capacity = 0;
    for (char *line; (line = lines_next(lines, sheet));) {
        if (sheet_is_comment(line) || (!table->count && is_header(line)))
            continue;
        TableRow row;
        if (!read_row(sheet, line, &row) || !check_order(sheet, table, row.argument))
            return false;
        table->rows = memory_reserve(table->rows, &capacity, table->count + 1, sizeof row);
        table->rows[table->count++] = row;
    }
    return !sheet->error->status && sheet_finish(sheet);
}

bool table_parse(const char *name, const char *bytes, size_t length, Arena *arena, Table *table, Error *error) {
    Lines lines = {fmemopen((char *)bytes, length, "r")};
    Table read = {0};
    const bool is_read = read_rows(&lines, &(Sheet){name, error}, &read) && read.count >= 2;
    if (is_read) {
        const bool falls = read.rows[0].argument > read.rows[1].argument;
        *table = (Table){arena_allocate(arena, read.count, sizeof(TableRow)), read.count};
        for (size_t i = 0; i < read.count; i++)
            table->rows[i] = read.rows[falls ? read.count - 1 - i : i];
    }
    lines_close(&lines);
    free(read.rows);
    return is_read ||
           error_set(error, STATUS_INPUT, "%s needs at least 2 rows of 2 numbers, but has %zu", name, read.count);
}

double table_value(const Table *table, double argument) {
    const TableRow *first = table->rows, *last = first + table->count - 1;
    if (argument <= first->argument || argument >= last->argument)
        return argument <= first->argument ? first->value : last->value;
    while (last - first > 1) {
        const TableRow *middle = first + (last - first) / 2;
        *(middle->argument <= argument ? &first : &last) = middle;
    }
    return first->value +
           (argument - first->argument) / (last->argument - first->argument) * (last->value - first->value);
}
