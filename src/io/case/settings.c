#include "io/case/settings.h"

#include "io/case/reference.h"
#include "io/input/table.h"

#include <math.h>
#include <string.h>

enum { MAX_NAME_LENGTH = 100 };

static const double LARGEST_EXACT_INTEGER = 0x1p53;

typedef struct {
    Arena *arena;
    Scope *scope;
    const Option *root_table;
    FileSource files;
    const Node *constants;
    int dim;
    Error *error;
} Reader;

// One value on its way from the tree to a struct member.
typedef struct {
    const Option *option;
    Node *node;
    const char *key; // dotted
    void *member;
} Value;

static Text key_within(const char *section, const char *key) {
    return text_format("%s%s%s", section, section[0] ? "." : "", key);
}

static bool is_empty(const Node *node) {
    return node->kind == NODE_SCALAR && (!node->text[0] || !strcmp(node->text, "~") || !strcmp(node->text, "null"));
}

static bool refuse(Reader *reader, const Value *value, const char *expected) {
    const Node *node = value->node;
    const Text found = node->kind == NODE_MAP    ? text_format("a section of keys")
                       : node->kind == NODE_LIST ? text_format("a list of %d", node->count)
                       : is_empty(node)          ? text_format("nothing")
                                                 : text_format("'%.100s'", node->text);
    return error_at_key(reader->error, value->key, "expected %s, found %s", expected, found.text);
}

static Expression *read_expression(Reader *reader, const Value *value, unsigned allowed) {
    if (value->node->kind == NODE_SCALAR && !is_empty(value->node))
        return expression_compile(reader->scope, value->node->text, allowed, value->key, reader->error);
    refuse(reader, value, "a number or an expression");
    return NULL;
}

static bool in_range(Range range, double number) {
    const bool above = range.low_kind == EXCLUSIVE ? number > range.low : !range.low_kind || number >= range.low;
    const bool below = range.high_kind == EXCLUSIVE ? number < range.high : !range.high_kind || number <= range.high;
    return above && below;
}

static bool read_number(Reader *reader, const Value *value) {
    Expression *expression = read_expression(reader, value, 0);
    if (!expression)
        return false;
    const double number = expression_evaluate(expression, (double[3]){0}, 0);
    *(double *)value->member = number;
    return in_range(value->option->range, number) || error_at_key(reader->error, value->key, "must be %s, but is %.15g",
                                                                  reference_range(value->option->range).text, number);
}

static bool read_integer(Reader *reader, const Value *value) {
    double number = 0;
    if (!read_number(reader, &(Value){value->option, value->node, value->key, &number}))
        return false;
    // 0.3/0.1 is meant to be whole.
    if (fabs(number - round(number)) > 1e-12 * fabs(number) || fabs(number) > LARGEST_EXACT_INTEGER)
        return error_at_key(reader->error, value->key, "must be a whole number below 2^53, but is %.15g", number);
    *(int64_t *)value->member = llround(number);
    return true;
}

static bool read_formula(Reader *reader, const Value *value) {
    Expression **expression = value->member;
    const unsigned allowed = value->option->variables ? value->option->variables : USES_ALL;
    *expression = read_expression(reader, value, reader->dim == 3 ? allowed : allowed & ~(USES_Z | USES_VZ));
    return *expression != NULL;
}

static bool read_choice(Reader *reader, const Value *value) {
    const Option *option = value->option;
    const Text expected = text_format("one of %s", reference_choices(option).text);
    if (value->node->kind != NODE_SCALAR || is_empty(value->node))
        return refuse(reader, value, expected.text);
    Spelling spelling = {.word = value->node->text};
    for (int index = 0; option->choice(index); index++) {
        if (strcmp(option->choice(index), spelling.word) == 0) {
            *(int *)value->member = index;
            return option_offers(option, index) ||
                   error_at_key(reader->error, value->key, "%s does not apply here%s%s; expected %s", spelling.word,
                                option->why_only ? ": " : "", option->why_only ? option->why_only : "", expected.text);
        }
        if (option_offers(option, index))
            spelling_consider(&spelling, option->choice(index));
    }
    const Text hint = spelling_is_close(&spelling) ? text_format("; did you mean '%s'?", spelling.nearest) : (Text){""};
    return error_at_key(reader->error, value->key, "expected %s, found '%.100s'%s", expected.text, spelling.word,
                        hint.text);
}

static bool read_choices(Reader *reader, const Value *value) {
    if (value->node->kind != NODE_LIST)
        return refuse(reader, value, text_format("a list from %s", reference_choices(value->option).text).text);
    for (Node *item = value->node->first; item; item = item->next) {
        int index = 0;
        if (!read_choice(reader, &(Value){value->option, item, value->key, &index}))
            return false;
        *(unsigned *)value->member |= 1U << index;
    }
    return true;
}

typedef bool Read(Reader *reader, const Value *value);

// Reads each entry of a list into consecutive members.
static bool read_each(Reader *reader, const Value *value, Read *read, size_t member_size) {
    Value entry = *value;
    for (entry.node = value->node->first; entry.node; entry.node = entry.node->next) {
        if (!read(reader, &entry))
            return false;
        entry.member = (char *)entry.member + member_size;
    }
    return true;
}

static bool read_per_axis(Reader *reader, const Value *value, Read *read, size_t member_size) {
    if (value->node->kind != NODE_LIST || value->node->count != reader->dim)
        return refuse(reader, value, text_format("a list of %d, one for each axis", reader->dim).text);
    return read_each(reader, value, read, member_size);
}

static bool read_vector(Reader *reader, const Value *value) {
    Node *node = value->node;
    if (value->option->may_be_uniform && node->kind == NODE_SCALAR) {
        node->kind = NODE_LIST;
        for (int axis = 0; axis < reader->dim; axis++)
            node_append(node, node_create(reader->arena, NODE_SCALAR, NULL, node->text));
    }
    return read_per_axis(reader, value, read_number, sizeof(double));
}

static bool read_counts(Reader *reader, const Value *value) {
    return read_per_axis(reader, value, read_integer, sizeof(int64_t));
}

static bool read_formulas(Reader *reader, const Value *value) {
    const char *word = value->option->word;
    if (word && value->node->kind == NODE_SCALAR && strcmp(value->node->text, word) == 0)
        return ((FormulasOrWord *)value->member)->is_word = true;
    if (word && value->node->kind != NODE_LIST && reader->dim == 3)
        return refuse(reader, value, text_format("a list of 3, one for each axis, or %s", word).text);
    if (value->option->is_axial && reader->dim == 2)
        return read_formula(reader, &(Value){value->option, value->node, value->key, (Expression **)value->member + 2});
    return read_per_axis(reader, value, read_formula, sizeof(Expression *));
}

static bool read_size(Reader *reader, const Value *value) {
    Size *size = value->member;
    if (value->node->kind != NODE_LIST || value->node->count < 2 || value->node->count > 3)
        return refuse(reader, value, "a list of 2 for a 2D case or of 3 for a 3D case");
    reader->dim = size->dim = value->node->count;
    return read_vector(reader, &(Value){value->option, value->node, value->key, size->length});
}

static bool read_numbers(Reader *reader, const Value *value) {
    Numbers *numbers = value->member;
    if (value->node->kind != NODE_LIST || value->node->count == 0)
        return refuse(reader, value, "a list of numbers");
    numbers->count = value->node->count;
    numbers->values = arena_allocate(reader->arena, (size_t)numbers->count, sizeof(double));
    return read_each(reader, &(Value){value->option, value->node, value->key, numbers->values}, read_number,
                     sizeof(double));
}

static bool read_horizontal(Reader *reader, const Value *value) {
    if (value->node->kind != NODE_LIST || value->node->count != reader->dim - 1)
        return refuse(reader, value, text_format("a list of %d, one for each horizontal axis", reader->dim - 1).text);
    return read_each(reader, value, read_number, sizeof(double));
}

static bool read_points(Reader *reader, const Value *value) {
    static const char *const EXAMPLES[] = {"points, as in [[0]]", "points, as in [[0, 0]]",
                                           "points, as in [[0, 0, 0]]"};
    const bool is_horizontal = value->option->is_horizontal;
    Points *points = value->member;
    if (value->node->kind != NODE_LIST || value->node->count == 0 || value->node->first->kind != NODE_LIST)
        return refuse(reader, value, EXAMPLES[(reader->dim == 3) + !is_horizontal]);
    points->count = value->node->count;
    points->positions = arena_allocate(reader->arena, (size_t)points->count, sizeof(double[3]));
    return read_each(reader, &(Value){value->option, value->node, value->key, points->positions},
                     is_horizontal ? read_horizontal : read_vector, sizeof(double[3]));
}

static bool read_boolean(Reader *reader, const Value *value) {
    const char *text = value->node->kind == NODE_SCALAR ? value->node->text : "";
    *(bool *)value->member = strcasecmp(text, "true") == 0;
    return *(bool *)value->member || strcasecmp(text, "false") == 0 || refuse(reader, value, "true or false");
}

static bool read_name(Reader *reader, const Value *value) {
    *(const char **)value->member = value->node->text;
    return value->node->kind == NODE_SCALAR || refuse(reader, value, "a name");
}

static bool read_names(Reader *reader, const Value *value) {
    Named *named = value->member;
    if (value->node->kind != NODE_LIST || value->node->count == 0)
        return refuse(reader, value, "a list of at least one name");
    named->count = value->node->count;
    named->names = arena_allocate(reader->arena, (size_t)named->count, sizeof(char *));
    return read_each(reader, &(Value){value->option, value->node, value->key, named->names}, read_name, sizeof(char *));
}

static bool read_path(Reader *reader, const Value *value) {
    Node *node = value->node;
    if (node->kind != NODE_SCALAR || is_empty(node))
        return refuse(reader, value, "a path");
    if (node->text[0] != '/')
        node->text = arena_copy_text(reader->arena, path_format("%s/%s", reader->files.folder, node->text).text);
    node->is_path = true;
    *(const char **)value->member = node->text;
    return true;
}

static bool read_file(Reader *reader, const Value *value) {
    InputFile *file = value->member;
    *file = (InputFile){.is_streamed = value->option->is_streamed};
    value->node->is_input = true;
    return read_path(reader, &(Value){value->option, value->node, value->key, &file->path}) &&
           reader->files.read(reader->files.context, value->node, arena_copy_text(reader->arena, value->key), file,
                              reader->error);
}

// A heading with nothing under it is an empty section.
static bool expect_map(Reader *reader, const Value *value) {
    if (is_empty(value->node))
        value->node->kind = NODE_MAP;
    return value->node->kind == NODE_MAP ||
           refuse(reader, value, value->option->may_be_none ? "a section of keys, or none" : "a section of keys");
}

static bool read_constants(Reader *reader, const Value *value) {
    if (!expect_map(reader, value))
        return false;
    reader->constants = value->node;
    for (Node *child = value->node->first; child; child = child->next) {
        const char *key = arena_copy_text(reader->arena, key_within(value->key, child->key).text);
        if (child->kind != NODE_SCALAR || is_empty(child))
            return refuse(reader, &(Value){value->option, child, key, NULL}, "a number or an expression");
        if (!scope_declare(reader->scope, child->key, child->text, key, reader->error))
            return false;
    }
    return scope_resolve(reader->scope, reader->error);
}

static double look_up(void *table, double argument) {
    return table_value(table, argument);
}

static bool read_tables(Reader *reader, const Value *value) {
    if (!expect_map(reader, value))
        return false;
    for (Node *child = value->node->first; child; child = child->next) {
        const char *key = arena_copy_text(reader->arena, key_within(value->key, child->key).text);
        Table *table = arena_allocate(reader->arena, 1, sizeof(Table));
        InputFile file;
        if (!scope_declare_function(reader->scope, child->key, look_up, table, key, reader->error) ||
            !read_file(reader, &(Value){value->option, child, key, &file}))
            return false;
        Error cause = {0};
        if (!table_parse(file.path, file.bytes, file.length, reader->arena, table, &cause))
            return error_at_key(reader->error, key, "%s", cause.message);
    }
    return true;
}

// NULL unless the section names one of its table's variants.
static const Variant *named_variant(const Value *section) {
    const Option *table = section->option->table, *chooser = reference_find_switch(table);
    const Node *name = chooser ? node_find(section->node, chooser->key) : NULL;
    return name && name->kind == NODE_SCALAR ? reference_find_variant(table, name->text) : NULL;
}

static bool refuse_unknown_key(Reader *reader, const Value *value, const char *word) {
    const Option *table = value->option->table;
    const Variant *variant = named_variant(value);
    const char *section = value->key;
    const Text key = key_within(section, word);
    Spelling spelling = {.word = word};
    reference_consider_keys(&spelling, table, variant);
    if (strchr(word, ':'))
        return error_at_key(reader->error, key.text, "unknown key; YAML needs a space after a colon");
    const Text below = reference_find_key(table, word);
    const Text elsewhere =
        below.text[0] ? key_within(section, below.text) : reference_find_key(reader->root_table, word);
    if (elsewhere.text[0] && spelling.distance > 0.25)
        return error_at_key(reader->error, key.text, "unknown key here; did you mean '%s'?", elsewhere.text);
    if (spelling_is_close(&spelling))
        return error_at_key(reader->error, key.text, "unknown key; did you mean '%s'?", spelling.nearest);
    return error_at_key(reader->error, key.text, "unknown key; the nearest is '%s', of %s%s%s", spelling.nearest,
                        reference_keys(table).text, variant ? ", " : "",
                        variant ? reference_keys(variant->table).text : "");
}

// The variants that have a key, as in "grain or inertial".
static Text variants_with(const Option *table, const char *key) {
    Text names = {""};
    const Variant *variant = NULL;
    for (int index = 0; (variant = reference_variant(table, index)); index++)
        if (reference_find_option(variant->table, key))
            text_append(&names, "%s%s", names.text[0] ? " or " : "", variant->name);
    return names;
}

static bool has_only_known_keys(Reader *reader, const Value *section) {
    const Option *table = section->option->table;
    for (const Node *child = section->node->first; child; child = child->next)
        if (!reference_find_option(table, child->key) && !variants_with(table, child->key).text[0])
            return refuse_unknown_key(reader, section, child->key);
    return true;
}

static Node *default_node(Reader *reader, const Option *option) {
    if (option->type == OPTION_SECTION && !option->optional)
        return node_create(reader->arena, NODE_MAP, option->key, NULL);
    if (!option->fallback)
        return NULL;
    if (reference_is_per_axis(option)) {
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
    if (!read_choice(reader, &(Value){value->option, value->node, value->key, &index}))
        return false;
    const Option *common = section->option->table;
    const Variant *variant = value->option->variant(index);
    for (const Node *child = section->node->first; child; child = child->next)
        if (!reference_find_option(common, child->key) && !reference_find_option(variant->table, child->key))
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
        return error_at_key(reader->error, section->key, "needs one of %s",
                            reference_keys(section->option->table).text);
    if (first->next)
        return error_at_key(reader->error, key_within(section->key, first->next->key).text,
                            "only one of %s and %s can be given here", first->key, first->next->key);
    const Option *chosen = reference_find_option(section->option->table, first->key);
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
    if (option->shorthand && node->kind == NODE_SCALAR && !is_empty(node))
        spell_out(reader, node, option->shorthand);
    return expect_map(reader, value) && has_only_known_keys(reader, value) &&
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
        return refuse(reader, value, "a list of sections, each after a dash or in braces");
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
    if (!expect_map(reader, value))
        return false;
    Named *named = value->member;
    named->names = arena_allocate(reader->arena, (size_t)value->node->count, sizeof(char *));
    named->items = arena_allocate(reader->arena, (size_t)value->node->count, value->option->item_size);
    for (Node *child = value->node->first; child; child = child->next) {
        const Text key = key_within(value->key, child->key);
        if (!is_name(child->key))
            return error_at_key(reader->error, key.text, "a name has up to %d letters, digits, _ and -",
                                MAX_NAME_LENGTH);
        void *item = (char *)named->items + (size_t)named->count * value->option->item_size;
        named->names[named->count++] = child->key;
        if (!read_section(reader, &(Value){value->option, child, key.text, item}))
            return false;
    }
    return true;
}

static bool read_value(Reader *reader, const Value *value) {
    static Read *const readers[] = {
        [OPTION_NUMBER] = read_number,       [OPTION_INTEGER] = read_integer,   [OPTION_CHOICE] = read_choice,
        [OPTION_CHOICES] = read_choices,     [OPTION_SIZE] = read_size,         [OPTION_VECTOR] = read_vector,
        [OPTION_COUNTS] = read_counts,       [OPTION_FORMULAS] = read_formulas, [OPTION_POINTS] = read_points,
        [OPTION_CONSTANTS] = read_constants, [OPTION_SECTION] = read_section,   [OPTION_NAMED] = read_named,
        [OPTION_PATH] = read_path,           [OPTION_FORMULA] = read_formula,   [OPTION_BOOLEAN] = read_boolean,
        [OPTION_NAMES] = read_names,         [OPTION_FILE] = read_file,         [OPTION_TABLES] = read_tables,
        [OPTION_INDIRECT] = read_indirect,   [OPTION_LIST] = read_list,         [OPTION_NAME] = read_name,
        [OPTION_NUMBERS] = read_numbers,
    };
    return readers[value->option->type](reader, value);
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
    return read_section(&reader, &(Value){&whole, root, "", settings}) && overridden_constants_are_used(&reader);
}
