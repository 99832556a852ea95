#include "io/input/sheet.h"

#include "io/input/numeral.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

static const char MINUS_SIGN[] = "\xE2\x88\x92"; // U+2212, as Nordic spreadsheets write it
static const char FILLERS[] = " \t,;\"";

bool sheet_refuse(const Sheet *sheet, Text reason) {
    return error_set(sheet->error, STATUS_INPUT, "%s:%lld: %s", sheet->name, (long long)sheet->line, reason.text);
}

static bool is_blank(char letter) {
    return letter == ' ' || letter == '\t';
}

static char *trim(char *text, char *end, bool drops_quotes) {
    while (end > text && (is_blank(end[-1]) || (drops_quotes && end[-1] == '"')))
        end--;
    *end = '\0';
    while (is_blank(*text) || (drops_quotes && *text == '"'))
        text++;
    return text;
}

static void straighten_minus_signs(char *line) {
    char *kept = strstr(line, MINUS_SIGN);
    if (!kept)
        return;
    for (const char *at = kept; *at; at++) {
        const bool is_minus = strncmp(at, MINUS_SIGN, strlen(MINUS_SIGN)) == 0;
        *kept++ = (char)(is_minus ? '-' : *at);
        at += is_minus ? strlen(MINUS_SIGN) - 1 : 0;
    }
    *kept = '\0';
}

char *sheet_tidy(char *line) {
    straighten_minus_signs(line);
    line = trim(line, line + strlen(line), false);
    return line[strspn(line, FILLERS)] ? line : NULL;
}

// A spreadsheet's errors, such as #N/A and #DIV/0!, start like one.
bool sheet_is_comment(const char *line) {
    line += *line == '"';
    return *line == '#' && !strchr("!?", line[strcspn(line, FILLERS) - 1]) && strncmp(line, "#N/A", 4) != 0;
}

bool sheet_starts_with_number(const char *text) {
    text += strspn(text, FILLERS);
    text += strspn(text, "+-.");
    return isdigit((unsigned char)*text);
}

// The end of the text if there is none.
static char *find_unquoted(char *text, char wanted) {
    for (bool is_quoted = false; *text && (is_quoted || *text != wanted); text++)
        is_quoted ^= *text == '"';
    return text;
}

// Whichever is least likely to mean something else.
char sheet_guess_separator(char *line) {
    if (*find_unquoted(line, ';'))
        return ';';
    const char *comma = find_unquoted(line, ','), *tab = find_unquoted(line, '\t');
    if (*tab && !(*comma && (comma + 1 == tab || tab + 1 == comma)))
        return '\t';
    return *comma ? ',' : ' ';
}

int sheet_split(char *line, char separator, char *fields[], int capacity) {
    int count = 0;
    for (int index = 0; line; index++) {
        char *end = find_unquoted(line, separator), *next = *end ? end + 1 : NULL;
        char *field = trim(line, end, true);
        if (index < capacity)
            fields[index] = field;
        count = *field ? index + 1 : count;
        for (line = next; line && is_blank(separator) && is_blank(*line);)
            line++;
    }
    return count;
}

bool sheet_read_fields(const Sheet *sheet, char *line, char *fields[], int count) {
    const int found = sheet_split(line, sheet->separator, fields, count);
    return found == count || sheet_refuse(sheet, text_format("expected %d columns, found %d%s", count, found,
                                                             found > count && sheet->separator == ','
                                                                 ? "; numbers with decimal commas need a ; between them"
                                                                 : ""));
}

// As 1,000 does, which is one or a thousand.
static bool may_group_thousands(const char *field, const char *mark) {
    field += *field == '-' || *field == '+';
    return *field != '0' && mark > field && mark - field <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

// A decimal comma goes with semicolons and a point with any other separator. The other mark must prove itself.
bool sheet_accept_mark(Sheet *sheet, const char *field, const char *mark) {
    if (!mark)
        return true;
    if (sheet->decimal_mark && *mark != sheet->decimal_mark)
        return sheet_refuse(sheet, text_format("'%.40s' has a '%c' where earlier numbers have a '%c'; use one decimal "
                                               "mark, and none between thousands",
                                               field, *mark, sheet->decimal_mark));
    sheet->decimal_mark = *mark;
    if ((*mark == ',') == (sheet->separator == ';') || !may_group_thousands(field, mark)) {
        sheet->doubtful_line = -1;
    } else if (!sheet->doubtful_line) {
        sheet->doubtful_line = sheet->line;
        sheet->doubtful = text_format("%.40s", field);
    }
    return true;
}

bool sheet_read_number(Sheet *sheet, const char *field, double *number) {
    const char *mark;
    if (numeral_read(field, number, &mark) && isfinite(*number))
        return sheet_accept_mark(sheet, field, mark);
    if (!*field)
        return sheet_refuse(sheet, text_format("a number is missing"));
    const bool is_grouped = sheet_starts_with_number(field) && !field[strspn(field, "+-0123456789.,' \xC2\xA0")];
    return sheet_refuse(sheet, text_format("expected a number, found '%.40s'%s", field,
                                           !isfinite(*number) ? ", which is not finite"
                                           : is_grouped       ? "; leave out any marks between thousands"
                                                              : ""));
}

bool sheet_finish(Sheet *sheet) {
    if (sheet->doubtful_line <= 0)
        return true;
    sheet->line = sheet->doubtful_line;
    return sheet_refuse(
        sheet, text_format("the '%c' in '%s' may mark decimals or thousands; add a decimal, or take the mark out",
                           sheet->decimal_mark, sheet->doubtful.text));
}
