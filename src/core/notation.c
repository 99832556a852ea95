#include "core/notation.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool notation_is_number(const char *text, double *number) {
    char *end;
    *number = strtod(text, &end);
    return end > text && *end == '\0' && !isalpha((unsigned char)*text);
}

bool notation_is_unfinished(const char *text) {
    int open = 0;
    for (const char *character = text; *character; character++)
        open += (*character == '(') - (*character == ')');
    return open > 0 || (strchr(text, '?') && !strchr(text, ':'));
}

// muParser would quietly assign to the variable.
static bool has_assignment(const char *text) {
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '='))
        if (sign[1] != '=' && (sign == text || !strchr("<>!=", sign[-1])))
            return true;
    return false;
}

// muParser would read a < x < b as (a < x) < b. Reads to the end of the bracket that `*text` is in.
static bool has_chained_comparison(const char **text) {
    for (bool compared = false; **text && **text != ')'; ++*text) {
        if (**text == '(') {
            ++*text;
            if (has_chained_comparison(text))
                return true;
            *text -= **text == '\0';
        } else if (strchr("<>=!", **text)) {
            if (compared)
                return true;
            compared = true;
            *text += (*text)[1] == '=';
        } else if (strchr("&|?:,", **text)) {
            compared = false;
        }
    }
    return false;
}

static bool is_ascii(const char *text) {
    while (*text && isascii((unsigned char)*text))
        text++;
    return !*text;
}

const char *notation_find_fault(const char *text) {
    if (!is_ascii(text))
        return "has a character beyond ASCII; type minus signs, quotes, pi and powers plainly, and leave out units";
    if (has_assignment(text))
        return "has a single =; compare with ==";
    return has_chained_comparison(&text) ? "chains comparisons; write a < x && x < b" : NULL;
}

// muParser knows neither `**` nor a space between a function and its bracket.
void notation_respell(const char *text, char *respelt) {
    while (*text) {
        const size_t blanks = strspn(text, " \t\r\n");
        if (blanks) {
            text += blanks;
            if (*text && *text != '(')
                *respelt++ = ' ';
        } else if (strncmp(text, "**", 2) == 0) {
            *respelt++ = '^';
            text += 2;
        } else {
            *respelt++ = *text++;
        }
    }
    *respelt = '\0';
}
