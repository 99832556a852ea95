#include "io/case/reference.h"

#include "io/case/lookup.h"

#include <string.h>

static Text describe_value(const Option *option) {
    static const char *const types[] = {
        [OPTION_NUMBER] = "number",
        [OPTION_INTEGER] = "whole number",
        [OPTION_CHOICE] = "one of ",
        [OPTION_VARIANT] = "one of ",
        [OPTION_CHOICES] = "list from ",
        [OPTION_SIZE] = "2 or 3 numbers",
        [OPTION_VECTOR] = "number per axis",
        [OPTION_COUNTS] = "whole number per axis",
        [OPTION_FORMULAS] = "expression per axis",
        [OPTION_FORMULA] = "expression",
        [OPTION_BOOLEAN] = "true or false",
        [OPTION_NAME] = "name",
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
    const Text range = lookup_range(option->range);
    Text text = text_format("%s%s", types[option->type], option->choice ? lookup_choices(option).text : "");
    if (option->one_of)
        text_append(&text, " with one key");
    if (option->shorthand)
        text_append(&text, ", or just the %s", option->shorthand);
    if (option->word)
        text_append(&text, ", or %s", option->word);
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

typedef struct {
    FILE *stream;
    ReferenceStyle style;
    const char *section;    // the dotted key that was asked for
    const Variant *variant; // the one that it names; NULL for all
    Error *error;
} Printer;

static bool shows(const Printer *printer, const Variant *variant) {
    return !printer->variant || printer->variant == variant;
}

static void print_variant_heading(const Printer *printer, const Option *table, const Variant *variant) {
    fprintf(printer->stream,
            printer->style == REFERENCE_MARKDOWN ? "| **With `%s: %s`** | | | | |\n" : "\nWith %s: %s\n\n",
            lookup_switch(table)->key, variant->name);
}

static void print_tree(const Printer *printer, const char *prefix, const Option *option);

// Siblings that share a table, as the six faces do, list it once.
static void print_table(const Printer *printer, const char *prefix, const Option *parent, const Option *table) {
    const Option *model = NULL;
    for (const Option *child = table; child && child->key; child++) {
        const Option *alike = child->table == table ? parent : model;
        if (alike && child->table && child->table == alike->table) {
            const Text help = text_format("%s Its keys are those of %s.", child->help, alike->key);
            print_option(printer->stream, text_format("%s%s", prefix, child->key).text, child, help.text,
                         printer->style);
        } else {
            print_tree(printer, prefix, child);
            model = child;
        }
    }
}

static void print_tree(const Printer *printer, const char *prefix, const Option *option) {
    print_option(printer->stream, text_format("%s%s", prefix, option->key).text, option, option->help, printer->style);
    const Text inner = lookup_inner_prefix(prefix, option);
    print_table(printer, inner.text, option, option->table);
    const Variant *variant = NULL;
    for (int index = 0; (variant = lookup_variant(option->table, index)); index++)
        if (shows(printer, variant)) {
            print_variant_heading(printer, option->table, variant);
            print_table(printer, inner.text, option, variant->table);
        }
    if (lookup_switch(option->table) && printer->style == REFERENCE_TEXT)
        fputc('\n', printer->stream);
}

// What a dotted key leads to: one option, or one in each variant that has it.
typedef struct {
    const Option *option;
    Text prefix;
    const Option *table; // that the variant belongs to
    const Variant *variant;
} Finding;

enum { MOST_FINDINGS = 16 };

typedef struct {
    Finding items[MOST_FINDINGS];
    int count;
} Findings;

static void refuse_word(const Printer *printer, const Option *option, const char *word) {
    Spelling spelling = {.word = word};
    lookup_consider_keys(&spelling, option->table, printer->variant);
    error_set(printer->error, STATUS_INPUT, "there is no key '%s'; the nearest is '%s'", printer->section,
              spelling.nearest ? spelling.nearest : option->key);
}

// Follows the rest of a dotted key down the tables. A variant's name may stand for the user's own name of a section.
static void descend(Printer *printer, Finding at, const char *rest, bool is_named, Findings *findings) {
    rest += strspn(rest, ".");
    if (!rest[0] && findings->count < MOST_FINDINGS)
        findings->items[findings->count++] = at;
    if (!rest[0])
        return;
    const Option *table = at.option->table;
    const Text word = text_format("%.*s", (int)strcspn(rest, ".["), rest); // any item of a list
    rest += strcspn(rest, ".");
    const Text prefix = at.option->key ? lookup_inner_prefix(at.prefix.text, at.option) : at.prefix;
    const Option *inner = lookup_option(table, word.text);
    if (inner)
        descend(printer, (Finding){inner, prefix, at.table, at.variant}, rest, false, findings);
    const Variant *variant = NULL;
    for (int index = 0; (variant = lookup_variant(table, index)); index++) {
        const Option *own = shows(printer, variant) ? lookup_option(variant->table, word.text) : NULL;
        if (own)
            descend(printer, (Finding){inner = own, prefix, table, variant}, rest, false, findings);
    }
    if (!inner && at.option->type == OPTION_NAMED && !is_named) {
        if (lookup_switch(table))
            printer->variant = lookup_variant_named(table, word.text);
        descend(printer, at, rest, true, findings);
    } else if (!inner) {
        refuse_word(printer, at.option, word.text);
    }
}

bool reference_print(FILE *stream, const Option *table, const char *section, ReferenceStyle style, Error *error) {
    const Option whole = {.type = OPTION_SECTION, .table = table, .help = "A Slurry case."};
    Error miss = {0}; // in one variant, which does not matter if another has the key
    Printer printer = {stream, style, section, .error = &miss};
    Findings findings = {0};
    descend(&printer, (Finding){&whole}, section, false, &findings);
    if (!findings.count)
        return error_set(error, miss.status, "%s", miss.message);
    if (style == REFERENCE_JSON_SCHEMA) {
        schema_print(stream, findings.items->option);
        return true;
    }
    if (style == REFERENCE_MARKDOWN)
        fputs("| Key | Value | Default | Unit | Meaning |\n|---|---|---|---|---|\n", stream);
    for (const Finding *found = findings.items; found < findings.items + findings.count; found++) {
        if (found->variant)
            print_variant_heading(&printer, found->table, found->variant);
        if (found->option == &whole)
            print_table(&printer, "", &whole, table);
        else
            print_tree(&printer, found->prefix.text, found->option);
    }
    return true;
}
