// Small pieces of text for messages, returned by value so that they can go straight into a printf call.
#pragma once

#include "core/error.h"

#include <stdint.h>

typedef struct {
    char text[512];
} Text;

Text text_format(const char *format, ...) PRINTF_LIKE(1);
void text_append(Text *text, const char *format, ...) PRINTF_LIKE(2);

Text text_exact(double number);                     // reads back as the same double
Text text_bytes(double bytes);                      // "1.5 GB"
Text text_point(const double point[3], int dim);    // "(0.5, 1)"
Text text_extent(const int64_t extent[3], int dim); // "128 x 64"

// Finds the candidate that a mistyped word was most likely meant to be.
typedef struct {
    const char *word;
    const char *nearest; // NULL until a candidate is considered
    double distance;
} Spelling;

void spelling_consider(Spelling *spelling, const char *candidate);
// Whether the nearest candidate is near enough to be a slip of the pen.
bool spelling_is_close(const Spelling *spelling);
