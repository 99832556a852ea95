#include "io/case/reference.h"

#include <string.h>

const Option *reference_find_option(const Option *table, const char *key) {
    for (const Option *option = table; option && option->key; option++)
        if (strcmp(option->key, key) == 0)
            return option;
    return NULL;
}

// What a key of the option's table is prefixed with.
static Text inner_prefix(const char *prefix, const Option *option) {
    return text_format("%s%s%s.", prefix, option->key,
                       option->type == OPTION_NAMED  ? ".NAME"
                       : option->type == OPTION_LIST ? "[N]"
                                                     : "");
}

Text reference_find_key(const Option *table, const char *word) {
    if (reference_find_option(table, word))
        return text_format("%s", word);
    for (const Option *option = table; option && option->key; option++) {
        const Text inner = reference_find_key(option->table == table ? NULL : option->table, word);
        if (inner.text[0])
            return text_format("%s%s", inner_prefix("", option).text, inner.text);
    }
    return (Text){""};
}

bool reference_is_recursive(const Option *option) {
    for (const Option *child = option->table; child && child->key; child++)
        if (child->table == option->table)
            return true;
    return false;
}

bool reference_is_per_axis(const Option *option) {
    return option->type == OPTION_VECTOR || option->type == OPTION_COUNTS || option->type == OPTION_FORMULAS;
}

Text reference_range(Range range) {
    Text text = {""};
    if (range.low_kind)
        text_append(&text, "%s %.15g", range.low_kind == INCLUSIVE ? "at least" : "above", range.low);
    if (range.high_kind)
        text_append(&text, "%s%s %.15g", range.low_kind ? " and " : "",
                    range.high_kind == INCLUSIVE ? "at most" : "below", range.high);
    return text;
}

Text reference_choices(const Option *option) {
    Text text = {""};
    for (int index = 0; option->choice(index); index++)
        if (option_offers(option, index))
            text_append(&text, "%s%s", text.text[0] ? ", " : "", option->choice(index));
    return text;
}

Text reference_keys(const Option *table) {
    Text text = {""};
    for (const Option *option = table; option->key; option++)
        text_append(&text, "%s%s", option == table ? "" : ", ", option->key);
    return text;
}

static Text describe_value(const Option *option) {
    static const char *const types[] = {
        [OPTION_NUMBER] = "number",
        [OPTION_INTEGER] = "whole number",
        [OPTION_CHOICE] = "one of ",
        [OPTION_CHOICES] = "list from ",
        [OPTION_SIZE] = "2 or 3 numbers",
        [OPTION_VECTOR] = "number per axis",
        [OPTION_COUNTS] = "whole number per axis",
        [OPTION_FORMULAS] = "expression per axis",
        [OPTION_FORMULA] = "expression",
        [OPTION_BOOLEAN] = "true or false",
        [OPTION_NAMES] = "list of names",
        [OPTION_NUMBERS] = "list of numbers",
        [OPTION_POINTS] = "list of points",
        [OPTION_PATH] = "path",
        [OPTION_CONSTANTS] = "named numbers",
        [OPTION_SECTION] = "section",
        [OPTION_NAMED] = "named sections",
        [OPTION_FILE] = "path",
        [OPTION_TABLES] = "named paths",
        [OPTION_INDIRECT] = "section",
        [OPTION_LIST] = "list of sections",
    };
    const Text range = reference_range(option->range);
    Text text = text_format("%s%s", types[option->type], option->choice ? reference_choices(option).text : "");
    if (option->one_of)
        text_append(&text, " with one key");
    if (option->shorthand)
        text_append(&text, ", or just the %s", option->shorthand);
    if (option->may_be_uniform)
        text_append(&text, ", or one for all");
    if (option->optional || option->may_be_none)
        text_append(&text, "%s", option->optional ? ", off unless given" : ", or none");
    if (range.text[0])
        text_append(&text, ", %s", range.text);
    return text;
}

static void print_option(FILE *stream, const char *key, const Option *option, const char *help, ReferenceStyle style) {
    const Text value = describe_value(option);
    const char *fallback =
        option->required ? (option->conflict ? "required where it applies" : "required") : option->fallback;
    if (style == REFERENCE_MARKDOWN) {
        fprintf(stream, "| `%s` | %s | %s | %s | %s |\n", key, value.text, fallback ? fallback : "",
                option->unit ? option->unit : "", help);
        return;
    }
    fprintf(stream, "%s\n    %s\n    %s", key, help, value.text);
    if (option->unit)
        fprintf(stream, "; unit: %s", option->unit);
    if (fallback)
        fprintf(stream, "; %s%s", option->required ? "" : "default: ", fallback);
    fputc('\n', stream);
}

static void print_tree(FILE *stream, const char *prefix, const Option *option, ReferenceStyle style) {
    print_option(stream, text_format("%s%s", prefix, option->key).text, option, option->help, style);
    const Text inner = inner_prefix(prefix, option);
    const Option *model = NULL; // siblings that share a table, as the six faces do, list it once
    for (const Option *child = option->table; child && child->key; child++) {
        const Option *alike = child->table == option->table ? option : model;
        if (alike && child->table && child->table == alike->table) {
            const Text help = text_format("%s Its keys are those of %s.", child->help, alike->key);
            print_option(stream, text_format("%s%s", inner.text, child->key).text, child, help.text, style);
        } else {
            print_tree(stream, inner.text, child, style);
            model = child;
        }
    }
}

// Follows a dotted key down the tables, collecting the prefix of the option that it ends at.
static const Option *descend(const Option *option, const char *section, Text *prefix, Error *error) {
    Text path = text_format("%s", section);
    char *rest = NULL;
    for (char *word = strtok_r(path.text, ".", &rest); word; word = strtok_r(NULL, ".", &rest)) {
        word[strcspn(word, "[")] = '\0'; // any item of a list
        const Option *inner = reference_find_option(option->table, word);
        if (!inner && option->type == OPTION_NAMED)
            continue; // the user's own name
        if (!inner) {
            Spelling spelling = {.word = word};
            for (const Option *other = option->table; other && other->key; other++)
                spelling_consider(&spelling, other->key);
            error_set(error, STATUS_INPUT, "there is no key '%s'; the nearest is '%s'", section,
                      spelling.nearest ? spelling.nearest : option->key);
            return NULL;
        }
        *prefix = option->key ? inner_prefix(prefix->text, option) : *prefix;
        option = inner;
    }
    return option;
}

bool reference_print(FILE *stream, const Option *table, const char *section, ReferenceStyle style, Error *error) {
    const Option whole = {.type = OPTION_SECTION, .table = table, .help = "A Slurry case."};
    Text prefix = {""};
    const Option *option = descend(&whole, section, &prefix, error);
    if (!option)
        return false;
    if (style == REFERENCE_JSON_SCHEMA) {
        schema_print(stream, option);
        return true;
    }
    if (style == REFERENCE_MARKDOWN)
        fputs("| Key | Value | Default | Unit | Meaning |\n|---|---|---|---|---|\n", stream);
    if (option != &whole)
        print_tree(stream, prefix.text, option, style);
    for (const Option *top = table; option == &whole && top->key; top++)
        print_tree(stream, "", top, style);
    return true;
}
