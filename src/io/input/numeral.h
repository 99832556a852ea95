// A number as text, with a decimal point or a decimal comma.
#pragma once

#include <stdbool.h>

// Whether all of the text is a number, which may be infinite or NaN. `mark` gets its decimal mark, or NULL.
bool numeral_read(const char *text, double *number, const char **mark);
