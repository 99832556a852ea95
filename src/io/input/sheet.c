#include "io/input/sheet.h"

#include <ctype.h>
#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MINUS_SIGN = 0x2212, MOST_DIGITS = 19, MOST_POWER = 27 };

static const char FILLERS[] = " \t,;\"";

// Passes over a byte-order mark.
static size_t find_encoding(Encoding *encoding, const char *bytes, size_t length) {
    const bool is_big = length >= 2 && memcmp(bytes, "\xFE\xFF", 2) == 0;
    *encoding = (Encoding){true, is_big || (length >= 2 && memcmp(bytes, "\xFF\xFE", 2) == 0), is_big};
    return encoding->is_wide ? 2 : length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
}

// Only a header or a minus sign can lie beyond ASCII, so nothing else needs decoding.
size_t sheet_decode(Encoding *encoding, const char *bytes, size_t *length, bool is_last, char *text) {
    const unsigned char *start = (const unsigned char *)bytes, *end = start + *length;
    const unsigned char *in = start + (encoding->is_known ? 0 : find_encoding(encoding, bytes, *length));
    const bool is_wide = encoding->is_wide, is_big = encoding->is_big;
    int previous = encoding->previous;
    char *out = text;
    for (int code; end - in > (is_last ? is_wide : 2); in += 1 + is_wide, previous = code) {
        code = is_wide ? in[is_big] | in[!is_big] << 8 : *in;
        if (code == 0xE2 && !is_wide && end - in >= 3 && memcmp(in, "\xE2\x88\x92", 3) == 0) {
            code = MINUS_SIGN;
            in += 2;
        }
        if (code > '\r' && code <= 0xFF)
            *out++ = (char)code;
        else if (code != '\n' || previous != '\r')
            *out++ = (char)(code == '\r' ? '\n' : code == MINUS_SIGN ? '-' : code > 0xFF ? '?' : code);
    }
    encoding->previous = previous;
    *length = (size_t)(in - start);
    return (size_t)(out - text);
}

bool sheet_refuse(const Sheet *sheet, Text reason) {
    return error_set(sheet->error, STATUS_INPUT, "%s:%lld: %s", sheet->name, (long long)sheet->line, reason.text);
}

bool sheet_check_text(const Sheet *sheet, const char *text, size_t length) {
    return !memchr(text, '\0', length) ||
           error_set(sheet->error, STATUS_INPUT, "%s is not text; save it as CSV", sheet->name);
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

char *sheet_trim(char *line) {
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

// Appends digits to a whole number, which wraps if they are too many.
static const char *take_digits(const char *text, uint64_t *whole) {
    for (; *text >= '0' && *text <= '9'; text++)
        *whole = 10 * *whole + (uint64_t)(*text - '0');
    return text;
}

// A long double holds both factors exactly, so their product is off by half of its last place at most. That changes
// the nearest double only beside a tie.
static bool scale_exactly(uint64_t whole, long power, double *number) {
    static const long double POWERS[MOST_POWER + 1] = {
        1e0L,  1e1L,  1e2L,  1e3L,  1e4L,  1e5L,  1e6L,  1e7L,  1e8L,  1e9L,  1e10L, 1e11L, 1e12L, 1e13L,
        1e14L, 1e15L, 1e16L, 1e17L, 1e18L, 1e19L, 1e20L, 1e21L, 1e22L, 1e23L, 1e24L, 1e25L, 1e26L, 1e27L};
    if (LDBL_MANT_DIG < 64 || labs(power) > MOST_POWER)
        return false;
    const long double value = power < 0 ? whole / POWERS[-power] : whole * POWERS[power];
    *number = (double)(value * (1 + 0x1p-62L));
    return *number == (double)(value * (1 - 0x1p-62L));
}

// Gives what strtod() does, several times sooner, or fails. `mark` is left alone if there is none.
static bool read_quickly(const char *field, double *number, const char **mark) {
    uint64_t whole = 0, exponent = 0;
    const char *first = field + (*field == '-' || *field == '+'), *at = take_digits(first, &whole);
    long digits = at - first, power = 0;
    if (*at == '.' || *at == ',') {
        *mark = at;
        at = take_digits(at + 1, &whole);
        power = *mark + 1 - at;
        digits -= power;
    }
    for (const char *zero = first; digits > MOST_DIGITS && (*zero == '0' || zero == *mark); zero++)
        digits -= *zero == '0';
    if (*at == 'e' || *at == 'E') {
        const bool is_negative = at[1] == '-';
        first = at + 1 + (is_negative || at[1] == '+');
        at = take_digits(first, &exponent);
        if (at == first || at - first > 3)
            return false;
        power += is_negative ? -(long)exponent : (long)exponent;
    }
    if (*at || !digits || digits > MOST_DIGITS || !scale_exactly(whole, power, number))
        return false;
    *number = *field == '-' ? -*number : *number;
    return true;
}

static bool read_slowly(const char *field, double *number, const char **mark) {
    Text copy = text_format("%s", field);
    char *point = strpbrk(copy.text, ".,"), *end = NULL;
    *mark = strpbrk(field, ".,");
    if (point)
        *point = '.';
    *number = strtod(copy.text, &end);
    return *field && !field[end - copy.text] && isfinite(*number) && !strpbrk(field, "xX");
}

// As 1,000 does, which is one or a thousand.
static bool may_group_thousands(const char *field, const char *mark) {
    field += *field == '-' || *field == '+';
    return *field != '0' && mark > field && mark - field <= 3 && strlen(mark + 1) == 3 &&
           strspn(mark + 1, "0123456789") == 3;
}

// A decimal comma goes with semicolons and a point with any other separator. The other mark must prove itself.
static void note_mark(Sheet *sheet, const char *field, const char *mark) {
    sheet->decimal_mark = *mark;
    if ((*mark == ',') == (sheet->separator == ';') || !may_group_thousands(field, mark)) {
        sheet->doubtful_line = -1;
    } else if (!sheet->doubtful_line) {
        sheet->doubtful_line = sheet->line;
        sheet->doubtful = text_format("%.40s", field);
    }
}

bool sheet_read_number(Sheet *sheet, const char *field, double *number) {
    const char *mark = NULL;
    if (!read_quickly(field, number, &mark) && !read_slowly(field, number, &mark))
        return sheet_refuse(sheet, *field ? text_format("expected a number, found '%.40s'%s", field,
                                                        isfinite(*number) ? "" : ", which is not finite")
                                          : text_format("a number is missing"));
    if (mark && sheet->decimal_mark && *mark != sheet->decimal_mark)
        return sheet_refuse(sheet, text_format("'%.40s' has a '%c' where earlier numbers have a '%c'; use one decimal "
                                               "mark, and none between thousands",
                                               field, *mark, sheet->decimal_mark));
    if (mark)
        note_mark(sheet, field, mark);
    return true;
}

bool sheet_finish(Sheet *sheet) {
    if (sheet->doubtful_line <= 0)
        return true;
    sheet->line = sheet->doubtful_line;
    return sheet_refuse(
        sheet, text_format("the '%c' in '%s' may mark decimals or thousands; add a decimal, or take the mark out",
                           sheet->decimal_mark, sheet->doubtful.text));
}
