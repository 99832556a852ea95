#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

Text text_format(const char *format, ...) {
    Text text;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text.text, sizeof text.text, format, arguments);
    va_end(arguments);
    return text;
}

void text_append(Text *text, const char *format, ...) {
    const size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

Text text_exact(double number) {
    const Text brief = text_format("%.15g", number);
    return strtod(brief.text, NULL) == number ? brief : text_format("%.17g", number);
}

Text text_bytes(double bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB", "EB"};
    int unit = 0;
    for (; bytes >= 999.5 && unit < 6; unit++)
        bytes /= 1000;
    return text_format("%.3g %s", bytes, units[unit]);
}

Text text_point(const double point[3], int dim) {
    Text text = text_format("(%g", point[0]);
    for (int axis = 1; axis < dim; axis++)
        text_append(&text, ", %g", point[axis]);
    text_append(&text, ")");
    return text;
}

Text text_extent(const int64_t extent[3], int dim) {
    Text text = text_format("%lld", (long long)extent[0]);
    for (int axis = 1; axis < dim; axis++)
        text_append(&text, " x %lld", (long long)extent[axis]);
    return text;
}

// Edits between the starts of two words, ignoring case. Swapping two neighbours is one edit.
static double edit_distance(const char *a, const char *b) {
    enum { LONGEST = 48 };
    const size_t rows = strnlen(a, LONGEST), columns = strnlen(b, LONGEST);
    double edits[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= rows; i++)
        for (size_t j = 0; j <= columns; j++) {
            if (i == 0 || j == 0) {
                edits[i][j] = (double)(i + j);
                continue;
            }
            const bool differ = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            edits[i][j] = fmin(edits[i - 1][j - 1] + differ, fmin(edits[i - 1][j], edits[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                edits[i][j] = fmin(edits[i][j], edits[i - 2][j - 2] + 1);
        }
    return edits[rows][columns];
}

void spelling_consider(Spelling *spelling, const char *candidate) {
    const char *word = spelling->word;
    double distance = edit_distance(word, candidate) / fmax((double)strlen(word), (double)strlen(candidate));
    // `viscosity` for `kinematic_viscosity` is many edits but a clear intent.
    const bool long_enough = strlen(word) >= 3 && strlen(candidate) >= 3;
    if (long_enough && (strstr(candidate, word) || strstr(word, candidate)))
        distance /= 2;
    if (!spelling->nearest || distance < spelling->distance) {
        spelling->nearest = candidate;
        spelling->distance = distance;
    }
}

bool spelling_is_close(const Spelling *spelling) {
    return spelling->nearest && spelling->distance <= 0.5;
}
