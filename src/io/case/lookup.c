#include "io/case/lookup.h"

#include <string.h>

const Option *lookup_option(const Option *table, const char *key) {
    for (const Option *option = table; option && option->key; option++)
        if (strcmp(option->key, key) == 0)
            return option;
    return NULL;
}

const Option *lookup_switch(const Option *table) {
    for (const Option *option = table; option && option->key; option++)
        if (option->variant)
            return option;
    return NULL;
}

const Variant *lookup_variant(const Option *table, int index) {
    const Option *chooser = lookup_switch(table);
    return chooser ? chooser->variant(index) : NULL;
}

const Variant *lookup_variant_named(const Option *table, const char *name) {
    for (int index = 0; lookup_variant(table, index); index++)
        if (strcmp(lookup_variant(table, index)->name, name) == 0)
            return lookup_variant(table, index);
    return NULL;
}

Text lookup_inner_prefix(const char *prefix, const Option *option) {
    return text_format("%s%s%s.", prefix, option->key,
                       option->type == OPTION_NAMED  ? ".NAME"
                       : option->type == OPTION_LIST ? "[N]"
                                                     : "");
}

Text lookup_dotted_key(const Option *table, const char *word) {
    if (lookup_option(table, word))
        return text_format("%s", word);
    for (const Option *option = table; option && option->key; option++) {
        const Text inner = lookup_dotted_key(option->table == table ? NULL : option->table, word);
        if (inner.text[0])
            return text_format("%s%s", lookup_inner_prefix("", option).text, inner.text);
    }
    Text found = {""};
    for (int index = 0; !found.text[0] && lookup_variant(table, index); index++)
        found = lookup_dotted_key(lookup_variant(table, index)->table, word);
    return found;
}

bool lookup_is_recursive(const Option *option) {
    for (const Option *child = option->table; child && child->key; child++)
        if (child->table == option->table)
            return true;
    return false;
}

bool lookup_is_per_axis(const Option *option) {
    return option->type == OPTION_VECTOR || option->type == OPTION_COUNTS || option->type == OPTION_FORMULAS;
}

Text lookup_range(Range range) {
    Text text = {""};
    if (range.low_kind)
        text_append(&text, "%s %.15g", range.low_kind == INCLUSIVE ? "at least" : "above", range.low);
    if (range.high_kind)
        text_append(&text, "%s%s %.15g", range.low_kind ? " and " : "",
                    range.high_kind == INCLUSIVE ? "at most" : "below", range.high);
    return text;
}

Text lookup_choices(const Option *option) {
    Text text = {""};
    for (int index = 0; option->choice(index); index++)
        if (option_offers(option, index))
            text_append(&text, "%s%s", text.text[0] ? ", " : "", option->choice(index));
    return text;
}

Text lookup_keys(const Option *table) {
    Text text = {""};
    for (const Option *option = table; option->key; option++)
        text_append(&text, "%s%s", option == table ? "" : ", ", option->key);
    return text;
}

void lookup_consider_keys(Spelling *spelling, const Option *table, const Variant *variant) {
    for (const Option *option = table; option && option->key; option++)
        spelling_consider(spelling, option->key);
    for (int index = 0; lookup_variant(table, index); index++)
        if (!variant || variant == lookup_variant(table, index))
            lookup_consider_keys(spelling, lookup_variant(table, index)->table, NULL);
}
