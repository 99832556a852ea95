#include "io/case/settings.h"

#include "io/case/lookup.h"
#include "io/case/values.h"

#include <math.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 100 };

// NULL unless the section names one of its table's variants.
static const Variant *named_variant(const Value *section) {
    const Option *table = section->option->table, *chooser = lookup_switch(table);
    const Node *name = chooser ? node_find(section->node, chooser->key) : NULL;
    return name && name->kind == NODE_SCALAR ? lookup_variant_named(table, name->text) : NULL;
}

static bool refuse_unknown_key(Reader *reader, const Value *value, const char *word) {
    const Option *table = value->option->table;
    const Variant *variant = named_variant(value);
    const char *section = value->key;
    const Text key = key_within(section, word);
    Spelling spelling = {.word = word};
    lookup_consider_keys(&spelling, table, variant);
    if (strcmp(word, "<<") == 0)
        return error_at_key(reader->error, key.text, "sections cannot be merged; an alias stands for a whole one");
    if (strchr(word, ':'))
        return error_at_key(reader->error, key.text, "unknown key; YAML needs a space after a colon");
    const Text below = lookup_dotted_key(table, word);
    const Text elsewhere =
        below.text[0] ? key_within(section, below.text) : lookup_dotted_key(reader->root_table, word);
    if (elsewhere.text[0] && spelling.distance > 0.25)
        return error_at_key(reader->error, key.text, "unknown key here; did you mean '%s'?", elsewhere.text);
    if (spelling_is_close(&spelling))
        return error_at_key(reader->error, key.text, "unknown key; did you mean '%s'?", spelling.nearest);
    return error_at_key(reader->error, key.text, "unknown key; the nearest is '%s', of %s%s%s", spelling.nearest,
                        lookup_keys(table).text, variant ? ", " : "", variant ? lookup_keys(variant->table).text : "");
}

// The variants that have a key, as in "grain or inertial".
static Text variants_with(const Option *table, const char *key) {
    Text names = {""};
    const Variant *variant = NULL;
    for (int index = 0; (variant = lookup_variant(table, index)); index++)
        if (lookup_option(variant->table, key))
            text_append(&names, "%s%s", names.text[0] ? " or " : "", variant->name);
    return names;
}

static bool has_only_known_keys(Reader *reader, const Value *section) {
    const Option *table = section->option->table;
    for (const Node *child = section->node->first; child; child = child->next)
        if (!lookup_option(table, child->key) && !variants_with(table, child->key).text[0])
            return refuse_unknown_key(reader, section, child->key);
    return true;
}

static Node *default_node(Reader *reader, const Option *option) {
    if (option->type == OPTION_SECTION && !option->optional)
        return node_create(reader->arena, NODE_MAP, option->key, NULL);
    if (!option->fallback)
        return NULL;
    if (lookup_is_per_axis(option)) {
        Node *list = node_create(reader->arena, NODE_LIST, option->key, NULL);
        for (int axis = 0; axis < reader->dim; axis++)
            node_append(list, node_create(reader->arena, NODE_SCALAR, NULL, option->fallback));
        return list;
    }
    Node *node = document_parse(reader->arena, option->fallback, strlen(option->fallback), NULL, false, reader->error);
    node->key = option->key;
    return node;
}

static void mark_absent(const Value *value) {
    const OptionType type = value->option->type;
    if (type == OPTION_NUMBER || type == OPTION_VECTOR)
        *(double *)value->member = NAN;
    if (type == OPTION_INTEGER || type == OPTION_COUNTS)
        *(int64_t *)value->member = -1;
}

static bool read_value(Reader *reader, const Value *value);
static bool read_variant(Reader *reader, const Value *section, const Value *value);

// A default that a filled-in case spells out gives way to a --set in its section.
static bool gives_way(const Node *section, const Value *value) {
    const Node *node = value->node;
    bool is_overridden = false;
    for (const Node *sibling = section->first; sibling; sibling = sibling->next)
        is_overridden |= sibling->source && !sibling->line;
    return is_overridden && node->line && node->kind == NODE_SCALAR && value->option->fallback &&
           strcmp(node->text, value->option->fallback) == 0;
}

static bool read_option(Reader *reader, const Value *section, const Option *option) {
    Option settled;
    if (option->fallback_for) {
        settled = *option;
        settled.fallback = option->fallback_for(section->member);
        option = &settled;
    }
    const Text key = key_within(section->key, option->key);
    Value value = {option, node_find(section->node, option->key), key.text, (char *)section->member + option->offset};
    const char *conflict = option->conflict ? option->conflict(section->member, option) : NULL;
    if (conflict && value.node && gives_way(section->node, &value)) {
        node_remove(section->node, value.node);
        value.node = NULL;
    }
    if (conflict && value.node)
        return error_at_key(reader->error, key.text, "%s", conflict);
    if (!conflict && !value.node && option->required)
        return error_at_key(reader->error, key.text, "this key is missing. %s", option->help);
    const char *demand = !conflict && !value.node && option->demand ? option->demand(section->member) : NULL;
    if (demand)
        return error_at_key(reader->error, key.text, "this key is missing; %s", demand);
    if (!conflict && !value.node && (value.node = default_node(reader, option)))
        node_append(section->node, value.node);
    if (value.node)
        return option->variant ? read_variant(reader, section, &value) : read_value(reader, &value);
    mark_absent(&value);
    return true;
}

static bool read_all_keys(Reader *reader, const Value *section) {
    for (const Option *option = section->option->table; option->key; option++)
        if (!read_option(reader, section, option))
            return false;
    return true;
}

static bool read_variant(Reader *reader, const Value *section, const Value *value) {
    int index = 0;
    if (!value_read(reader, &(Value){value->option, value->node, value->key, &index}))
        return false;
    const Option *common = section->option->table;
    const Variant *variant = value->option->variant(index);
    for (const Node *child = section->node->first; child; child = child->next)
        if (!lookup_option(common, child->key) && !lookup_option(variant->table, child->key))
            return error_at_key(reader->error, key_within(section->key, child->key).text, "is for the %s %s, not %s",
                                value->option->key, variants_with(common, child->key).text, variant->name);
    void *own = arena_allocate(reader->arena, 1, variant->size);
    *(Chosen *)value->member = (Chosen){variant, own};
    return read_all_keys(reader, &(Value){&(Option){.table = variant->table}, section->node, section->key, own}) &&
           (!variant->finish || variant->finish(own, section->key, reader->dim, reader->error));
}

static bool read_one_key(Reader *reader, const Value *section) {
    const Node *first = section->node->first;
    if (!first)
        return error_at_key(reader->error, section->key, "needs one of %s", lookup_keys(section->option->table).text);
    if (first->next)
        return error_at_key(reader->error, key_within(section->key, first->next->key).text,
                            "only one of %s and %s can be given here", first->key, first->next->key);
    const Option *chosen = lookup_option(section->option->table, first->key);
    *(const Option **)section->member = chosen;
    return read_option(reader, section, chosen);
}

static void spell_out(Reader *reader, Node *node, const char *key) {
    Node *inner = node_create(reader->arena, NODE_SCALAR, key, node->text);
    inner->source = node->source;
    inner->line = node->line;
    node->kind = NODE_MAP;
    node_append(node, inner);
}

static bool read_section(Reader *reader, const Value *value) {
    const Option *option = value->option;
    Node *node = value->node;
    if (option->may_be_none || option->optional) {
        const bool is_none = option->may_be_none && node->kind == NODE_SCALAR && strcmp(node->text, "none") == 0;
        *(bool *)value->member = !is_none;
        if (is_none)
            return true;
    }
    if (option->shorthand && node->kind == NODE_SCALAR && !node_is_empty(node))
        spell_out(reader, node, option->shorthand);
    return value_expect_map(reader, value) && has_only_known_keys(reader, value) &&
           (option->one_of ? read_one_key : read_all_keys)(reader, value) &&
           (!option->finish || option->finish(value->member, value->key, reader->dim, reader->error));
}

static bool read_indirect(Reader *reader, const Value *value) {
    void *item = arena_allocate(reader->arena, 1, value->option->item_size);
    *(void **)value->member = item;
    return read_section(reader, &(Value){value->option, value->node, value->key, item});
}

static bool read_list(Reader *reader, const Value *value) {
    if (value->node->kind != NODE_LIST || value->node->count == 0)
        return value_refuse(reader, value, "a list of sections, each after a dash or in braces");
    List *list = value->member;
    list->items = arena_allocate(reader->arena, (size_t)value->node->count, value->option->item_size);
    for (Node *child = value->node->first; child; child = child->next) {
        const Text key = text_format("%s[%d]", value->key, list->count);
        void *item = (char *)list->items + (size_t)list->count++ * value->option->item_size;
        if (!read_section(reader, &(Value){value->option, child, key.text, item}))
            return false;
    }
    return true;
}

static bool is_name(const char *text) {
    const size_t length = strspn(text, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-");
    return length > 0 && length <= MAX_NAME_LENGTH && text[length] == '\0';
}

static bool read_named(Reader *reader, const Value *value) {
    if (!value_expect_map(reader, value))
        return false;
    Named *named = value->member;
    named->names = arena_allocate(reader->arena, (size_t)value->node->count, sizeof(char *));
    named->items = arena_allocate(reader->arena, (size_t)value->node->count, value->option->item_size);
    for (Node *child = value->node->first; child; child = child->next) {
        const Text key = key_within(value->key, child->key);
        if (!is_name(child->key))
            return error_at_key(reader->error, key.text,
                                "a name has at most %d letters without accents, digits, _ and -", MAX_NAME_LENGTH);
        void *item = (char *)named->items + (size_t)named->count * value->option->item_size;
        named->names[named->count++] = child->key;
        if (!read_section(reader, &(Value){value->option, child, key.text, item}))
            return false;
    }
    return true;
}

static bool read_value(Reader *reader, const Value *value) {
    const OptionType type = value->option->type;
    Read *read = type == OPTION_SECTION    ? read_section
                 : type == OPTION_INDIRECT ? read_indirect
                 : type == OPTION_LIST     ? read_list
                 : type == OPTION_NAMED    ? read_named
                                           : value_read;
    return read(reader, value);
}

// A misspelt `--set constants.RE=400` would otherwise run the unchanged case.
static bool overridden_constants_are_used(Reader *reader) {
    for (const Node *node = reader->constants ? reader->constants->first : NULL; node; node = node->next) {
        if (node->line || scope_is_used(reader->scope, node->key))
            continue;
        const char *nearest = scope_nearest(reader->scope, node->key);
        return error_at_key(reader->error, key_within(reader->constants->key, node->key).text,
                            "nothing in the case uses this constant%s",
                            nearest ? text_format("; did you mean '%s'?", nearest).text : "");
    }
    return true;
}

bool settings_read(Node *root, FileSource files, const Option *table, void *settings, Arena *arena, Scope *scope,
                   Error *error) {
    Reader reader = {.arena = arena, .scope = scope, .root_table = table, .files = files, .error = error};
    const Option whole = {.type = OPTION_SECTION, .table = table};
    return read_section(&reader, &(Value){&whole, root, "", settings}) && overridden_constants_are_used(&reader) &&
           document_check_size(root, error);
}
