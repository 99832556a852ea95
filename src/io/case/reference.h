// Prints option tables: for `slurry keys` and the reference page, and as an editor's schema.
#pragma once

#include "core/option.h"

#include <stdio.h>

typedef enum { REFERENCE_TEXT, REFERENCE_MARKDOWN, REFERENCE_JSON_SCHEMA } ReferenceStyle;

// Prints the keys under the dotted key `section`, or all of them if it is empty.
bool reference_print(FILE *stream, const Option *table, const char *section, ReferenceStyle style, Error *error);

void schema_print(FILE *stream, const Option *option);
