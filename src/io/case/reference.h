// Option tables put into words: for messages, for `slurry keys` and the reference page, and as an editor's schema.
#pragma once

#include "core/option.h"
#include "core/text.h"

#include <stdio.h>

const Option *reference_find_option(const Option *table, const char *key);
// The row that chooses among a table's variants, and those variants. Each is NULL if there is none.
const Option *reference_find_switch(const Option *table);
const Variant *reference_variant(const Option *table, int index);
const Variant *reference_find_variant(const Option *table, const char *name);
// The table's keys, and those of one of its variants or, given NULL, of all.
void reference_consider_keys(Spelling *spelling, const Option *table, const Variant *variant);
// The dotted key of the first option called `word` at any depth; empty if there is none.
Text reference_find_key(const Option *table, const char *word);
// Whether the option's table holds options with that same table, as the parts of a shape are shapes.
bool reference_is_recursive(const Option *option);
bool reference_is_per_axis(const Option *option);

Text reference_range(Range range);            // "above 0 and at most 1"
Text reference_choices(const Option *option); // "wall, slip, sticky"
Text reference_keys(const Option *table);     // "center, radius"

typedef enum { REFERENCE_TEXT, REFERENCE_MARKDOWN, REFERENCE_JSON_SCHEMA } ReferenceStyle;

// Prints the keys under the dotted key `section`, or all of them if it is empty.
bool reference_print(FILE *stream, const Option *table, const char *section, ReferenceStyle style, Error *error);

void schema_print(FILE *stream, const Option *option);
