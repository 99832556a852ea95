// Takes files as spreadsheets, data loggers and scripts save them, and refuses those that could mean two things.
#include "io/input/table.h"

#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_FIELDS = 3 };

static const char BLANKS[] = " \t", FILLERS[] = " \t,;\"";

typedef struct {
    const char *name;
    int line;
    char separator;    // a space stands for any run of blanks; 0 until the first row
    char decimal_mark; // 0 until a number has one
    int doubtful_line; // the first whose mark may group thousands; -1 once a number shows that it does not
    Text doubtful;     // the number on it
    Table *table;
    Error *error;
} Parser;

static bool refuse(const Parser *parser, Text reason) {
    return error_set(parser->error, STATUS_INPUT, "%s:%d: %s", parser->name, parser->line, reason.text);
}

// A copy with a byte to a character, and "\n" for every end of line. Only a header or a minus sign can lie beyond
// ASCII, so nothing else needs decoding.
static char *plain_text(const char *bytes, size_t length, size_t *plain_length) {
    const unsigned char *in = (const unsigned char *)bytes, *end = in + length;
    const bool is_big = strncmp(bytes, "\xFE\xFF", 2) == 0, is_wide = is_big || strncmp(bytes, "\xFF\xFE", 2) == 0;
    in += is_wide ? 2 : strncmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    char *text = ALLOCATE(char, length + 1), *out = text;
    for (int previous = 0, code; in + is_wide < end; in += 1 + is_wide, previous = code) {
        code = is_wide ? in[is_big] | in[!is_big] << 8 : *in;
        if (!is_wide && strncmp((const char *)in, "\xE2\x88\x92", 3) == 0) {
            code = 0x2212;
            in += 2;
        }
        if (code != '\n' || previous != '\r')
            *out++ = (char)(code == '\r' ? '\n' : code == 0x2212 ? '-' : code > 0xFF ? '?' : code);
    }
    *plain_length = (size_t)(out - text);
    return text;
}

// Ends the text before its trailing `characters`, and returns it without its leading ones.
static char *trim(char *text, const char *characters) {
    for (char *end = text + strlen(text); end > text && strchr(characters, end[-1]);)
        *--end = '\0';
    return text + strspn(text, characters);
}

static char *find_unquoted(char *text, const char *characters) {
    for (bool is_quoted = false; *text; text++) {
        is_quoted ^= *text == '"';
        if (!is_quoted && strchr(characters, *text))
            return text;
    }
    return NULL;
}

// Whichever is least likely to mean something else.
static char guess_separator(char *line) {
    if (find_unquoted(line, ";"))
        return ';';
    const char *comma = find_unquoted(line, ","), *tab = find_unquoted(line, "\t");
    if (tab && !(comma && (comma + 1 == tab || tab + 1 == comma)))
        return '\t';
    return comma ? ',' : ' ';
}

// Counts the fields up to the last that is not empty, and keeps the first few.
static int split(char *line, char separator, char *fields[MAX_FIELDS]) {
    int count = 0;
    for (int index = 0; line; index++) {
        char *end = find_unquoted(line, (char[]){separator, '\0'});
        if (end)
            *end++ = '\0';
        char *field = trim(line, " \t\"");
        if (index < MAX_FIELDS)
            fields[index] = field;
        count = *field ? index + 1 : count;
        line = end && strchr(BLANKS, separator) ? end + strspn(end, BLANKS) : end;
    }
    return count;
}

// As 1,000 does, which is one or a thousand.
static bool may_group_thousands(const char *field, const char *mark) {
    field += *field == '-' || *field == '+';
    return *field != '0' && mark > field && mark - field <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

// A decimal comma goes with semicolons and a point with any other separator. The other mark must prove itself.
static void note_mark(Parser *parser, const char *field, char mark) {
    parser->decimal_mark = mark;
    if ((mark == ',') == (parser->separator == ';') || !may_group_thousands(field, strchr(field, mark))) {
        parser->doubtful_line = -1;
    } else if (!parser->doubtful_line) {
        parser->doubtful_line = parser->line;
        parser->doubtful = text_format("%.40s", field);
    }
}

static bool read_number(Parser *parser, const char *field, double *number) {
    Text copy = text_format("%s", field);
    char *mark = strpbrk(copy.text, ".,"), *end = NULL;
    const char found = (char)(mark ? *mark : '\0');
    if (mark)
        *mark = '.';
    *number = strtod(copy.text, &end);
    if (!*field || *end || !isfinite(*number) || strpbrk(field, "xX"))
        return refuse(parser, *field ? text_format("expected a number, found '%.40s'", field)
                                     : text_format("a number is missing"));
    if (found && parser->decimal_mark && found != parser->decimal_mark)
        return refuse(parser, text_format("'%.40s' has a '%c' where earlier numbers have a '%c'; use one decimal mark, "
                                          "and none between thousands",
                                          field, found, parser->decimal_mark));
    if (found)
        note_mark(parser, field, found);
    return true;
}

static bool add_row(Parser *parser, TableRow row) {
    Table *table = parser->table;
    if (table->count) {
        const double first = table->rows[0].argument, last = table->rows[table->count - 1].argument;
        if (row.argument == last)
            return refuse(parser,
                          text_format("%.15g comes twice in the first column; for a jump, put the rows a little "
                                      "apart",
                                      last));
        if (table->count > 1 && (row.argument > last) != (last > first))
            return refuse(parser, text_format("%.15g after %.15g is out of order; sort the rows by the first column",
                                              row.argument, last));
    }
    table->rows[table->count++] = row;
    return true;
}

static bool starts_with_number(const char *text) {
    text += strspn(text, FILLERS);
    text += strspn(text, "+-.");
    return isdigit((unsigned char)*text);
}

// A line whose second field is a number is a row with a slip in its first, and must not pass for a header, unless it is
// a title such as "Gauge 7".
static bool is_header(const char *line) {
    Text copy = text_format("%s", line);
    char *fields[MAX_FIELDS], *end = NULL;
    const char separator = guess_separator(copy.text);
    if (split(copy.text, separator, fields) != 2 || separator == ' ')
        return !starts_with_number(line);
    (void)strtod(fields[1], &end);
    const bool ends_in_number = starts_with_number(fields[1]) && (!*end || *end == ',');
    return !starts_with_number(fields[0]) && !ends_in_number;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, start like one.
static bool is_comment(const char *line) {
    line += *line == '"';
    const size_t length = strcspn(line, FILLERS);
    return *line == '#' && !strchr("!?", line[length - 1]) && strncmp(line, "#N/A", 4) != 0;
}

static bool read_line(Parser *parser, char *line) {
    line = trim(line, BLANKS);
    if (!line[strspn(line, FILLERS)] || is_comment(line) || (!parser->table->count && is_header(line)))
        return true;
    if (!parser->separator)
        parser->separator = guess_separator(line);
    char *fields[MAX_FIELDS];
    const int count = split(line, parser->separator, fields);
    if (count != 2)
        return refuse(parser, text_format("expected 2 columns, found %d%s", count,
                                          count > 2 && parser->separator == ','
                                              ? "; numbers with decimal commas need a ; between them"
                                              : ""));
    TableRow row;
    return read_number(parser, fields[0], &row.argument) && read_number(parser, fields[1], &row.value) &&
           add_row(parser, row);
}

static bool read_lines(Parser *parser, char *text, size_t length, Arena *arena) {
    if (strlen(text) != length)
        return error_set(parser->error, STATUS_INPUT, "%s is not text; save it as CSV", parser->name);
    size_t line_count = 1;
    for (size_t i = 0; i < length; i++)
        line_count += text[i] == '\n';
    *parser->table = (Table){arena_allocate(arena, line_count, sizeof(TableRow))};
    for (parser->line = 1; text; parser->line++)
        if (!read_line(parser, strsep(&text, "\n")))
            return false;
    parser->line = parser->doubtful_line;
    if (parser->line > 0)
        return refuse(
            parser, text_format("the '%c' in '%s' may mark decimals or thousands; add a decimal, or take the mark out",
                                parser->decimal_mark, parser->doubtful.text));
    return parser->table->count >= 2 ||
           error_set(parser->error, STATUS_INPUT, "%s needs at least 2 rows of 2 numbers, but has %zu", parser->name,
                     parser->table->count);
}

bool table_parse(const char *name, const char *bytes, size_t length, Arena *arena, Table *table, Error *error) {
    char *text = plain_text(bytes, length, &length);
    const bool is_read = read_lines(&(Parser){name, .table = table, .error = error}, text, length, arena);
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
