#include "io/input/table.h"

#include "io/input/sheet.h"

#include <stdlib.h>
#include <string.h>

enum { COLUMN_COUNT = 2 };

static bool add_row(const Sheet *sheet, Table *table, TableRow row) {
    if (table->count) {
        const double first = table->rows[0].argument, last = table->rows[table->count - 1].argument;
        if (row.argument == last)
            return sheet_refuse(
                sheet,
                text_format("%.15g comes twice in the first column; for a jump, put the rows a little apart", last));
        if (table->count > 1 && (row.argument > last) != (last > first))
            return sheet_refuse(sheet,
                                text_format("%.15g after %.15g is out of order; sort the rows by the first column",
                                            row.argument, last));
    }
    table->rows[table->count++] = row;
    return true;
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

static bool read_line(Sheet *sheet, Table *table, char *line) {
    line = sheet_trim(line);
    if (!line || sheet_is_comment(line) || (!table->count && is_header(line)))
        return true;
    if (!sheet->separator)
        sheet->separator = sheet_guess_separator(line);
    char *fields[COLUMN_COUNT];
    TableRow row;
    return sheet_read_fields(sheet, line, fields, COLUMN_COUNT) && sheet_read_number(sheet, fields[0], &row.argument) &&
           sheet_read_number(sheet, fields[1], &row.value) && add_row(sheet, table, row);
}

static bool read_lines(Sheet *sheet, Table *table, char *text, size_t length, Arena *arena) {
    if (!sheet_check_text(sheet, text, length))
        return false;
    size_t line_count = 1;
    for (size_t i = 0; i < length; i++)
        line_count += text[i] == '\n';
    *table = (Table){arena_allocate(arena, line_count, sizeof(TableRow))};
    for (sheet->line = 1; text; sheet->line++)
        if (!read_line(sheet, table, strsep(&text, "\n")))
            return false;
    return sheet_finish(sheet) && (table->count >= 2 || error_set(sheet->error, STATUS_INPUT,
                                                                  "%s needs at least 2 rows of 2 numbers, but has %zu",
                                                                  sheet->name, table->count));
}

bool table_parse(const char *name, const char *bytes, size_t length, Arena *arena, Table *table, Error *error) {
    char *text = ALLOCATE(char, length + 1);
    const size_t text_length = sheet_decode(&(Encoding){0}, bytes, &length, true, text);
    const bool is_read = read_lines(&(Sheet){name, error}, table, text, text_length, arena);
    free(text);
    if (is_read && table->rows[0].argument > table->rows[1].argument)
        for (TableRow *first = table->rows, *last = first + table->count - 1; first < last; first++, last--) {
            const TableRow moved = *first;
            *first = *last;
            *last = moved;
        }
    return is_read;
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
