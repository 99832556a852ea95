#include "io/input/numeral.h"

#include "core/text.h"

#include <float.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DIGITS = 19, MOST_POWER = 27 };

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
static bool read_quickly(const char *text, double *number, const char **mark) {
    uint64_t whole = 0, exponent = 0;
    const char *first = text + (*text == '-' || *text == '+'), *at = take_digits(first, &whole);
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
    *number = *text == '-' ? -*number : *number;
    return true;
}

static bool read_slowly(const char *text, double *number, const char **mark) {
    Text copy = text_format("%s", text);
    char *point = strpbrk(copy.text, ".,"), *end = NULL;
    *mark = strpbrk(text, ".,");
    if (point)
        *point = '.';
    *number = strtod(copy.text, &end);
    return *text && !text[end - copy.text] && !strpbrk(text, "xX");
}

bool numeral_read(const char *text, double *number, const char **mark) {
    *mark = NULL;
    return read_quickly(text, number, mark) || read_slowly(text, number, mark);
}
