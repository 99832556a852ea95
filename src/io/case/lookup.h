// Finds keys in option tables, and puts what they allow into words.
#pragma once

#include "core/option.h"
#include "core/text.h"

const Option *lookup_option(const Option *table, const char *key);
// The row that chooses among a table's variants, and those variants. Each is NULL if there is none.
const Option *lookup_switch(const Option *table);
const Variant *lookup_variant(const Option *table, int index);
const Variant *lookup_variant_named(const Option *table, const char *name);
// The table's keys, and those of one of its variants or, given NULL, of all.
void lookup_consider_keys(Spelling *spelling, const Option *table, const Variant *variant);
// What a key of the option's table is prefixed with.
Text lookup_inner_prefix(const char *prefix, const Option *option);
// The dotted key of the first option called `word` at any depth; empty if there is none.
Text lookup_dotted_key(const Option *table, const char *word);
// Whether the option's table holds options with that same table, as the parts of a shape are shapes.
bool lookup_is_recursive(const Option *option);
bool lookup_is_per_axis(const Option *option);

Text lookup_range(Range range);            // "above 0 and at most 1"
Text lookup_choices(const Option *option); // "wall, slip, sticky"
Text lookup_keys(const Option *table);     // "center, radius"
