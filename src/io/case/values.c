#include "io/case/values.h"

#include "core/notation.h"
#include "io/case/lookup.h"
#include "io/input/table.h"

#include <math.h>
#include <string.h>

static const double LARGEST_EXACT_INTEGER = 0x1p53;

bool value_refuse(Reader *reader, const Value *value, const char *expected) {
    const Node *node = value->node;
    const Text found = node->kind == NODE_MAP    ? text_format("a section of keys")
                       : node->kind == NODE_LIST ? text_format("a list of %d", node->count)
                       : node_is_empty(node)     ? text_format("nothing")
                                                 : text_format("'%.100s'", node->text);
    return error_at_key(reader->error, value->key, "expected %s, found %s", expected, found.text);
}

static Expression *read_expression(Reader *reader, const Value *value, unsigned allowed) {
    if (value->node->kind == NODE_SCALAR && !node_is_empty(value->node))
        return expression_compile(reader->scope, value->node->text, allowed, value->key, reader->error);
    value_refuse(reader, value, "a number or an expression");
    return NULL;
}

static bool in_range(Range range, double number) {
    const bool above = range.low_kind == EXCLUSIVE ? number > range.low : !range.low_kind || number >= range.low;
    const bool below = range.high_kind == EXCLUSIVE ? number < range.high : !range.high_kind || number <= range.high;
    return above && below;
}

// Plain numbers may come by the million, and leave nothing in the scope.
static bool evaluate(Reader *reader, const Value *value, double *number) {
    if (value->node->kind == NODE_SCALAR && notation_is_number(value->node->text, number) && isfinite(*number))
        return true;
    Expression *expression = read_expression(reader, value, 0);
    if (expression)
        *number = expression_evaluate(expression, (double[3]){0}, 0);
    return expression != NULL;
}

static bool read_number(Reader *reader, const Value *value) {
    double *number = value->member;
    const Range range = value->option->range;
    return evaluate(reader, value, number) &&
           (in_range(range, *number) ||
            error_at_key(reader->error, value->key, "must be %s, but is %.15g", lookup_range(range).text, *number));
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
    const Text expected = text_format("one of %s", lookup_choices(option).text);
    if (value->node->kind != NODE_SCALAR || node_is_empty(value->node))
        return value_refuse(reader, value, expected.text);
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
        return value_refuse(reader, value, text_format("a list from %s", lookup_choices(value->option).text).text);
    for (Node *item = value->node->first; item; item = item->next) {
        int index = 0;
        if (!read_choice(reader, &(Value){value->option, item, value->key, &index}))
            return false;
        *(unsigned *)value->member |= 1U << index;
    }
    return true;
}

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
        return value_refuse(reader, value, text_format("a list of %d, one for each axis", reader->dim).text);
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
        return value_refuse(reader, value, text_format("a list of 3, one for each axis, or %s", word).text);
    if (value->option->is_axial && reader->dim == 2)
        return read_formula(reader, &(Value){value->option, value->node, value->key, (Expression **)value->member + 2});
    return read_per_axis(reader, value, read_formula, sizeof(Expression *));
}

static bool read_size(Reader *reader, const Value *value) {
    Size *size = value->member;
    if (value->node->kind != NODE_LIST || value->node->count < 2 || value->node->count > 3)
        return value_refuse(reader, value, "a list of 2 for a 2D case or of 3 for a 3D case");
    reader->dim = size->dim = value->node->count;
    return read_vector(reader, &(Value){value->option, value->node, value->key, size->length});
}

static bool read_numbers(Reader *reader, const Value *value) {
    Numbers *numbers = value->member;
    if (value->node->kind != NODE_LIST || value->node->count == 0)
        return value_refuse(reader, value, "a list of numbers");
    numbers->count = value->node->count;
    numbers->values = arena_allocate(reader->arena, (size_t)numbers->count, sizeof(double));
    return read_each(reader, &(Value){value->option, value->node, value->key, numbers->values}, read_number,
                     sizeof(double));
}

static bool read_horizontal(Reader *reader, const Value *value) {
    if (value->node->kind != NODE_LIST || value->node->count != reader->dim - 1)
        return value_refuse(reader, value,
                            text_format("a list of %d, one for each horizontal axis", reader->dim - 1).text);
    return read_each(reader, value, read_number, sizeof(double));
}

static bool read_points(Reader *reader, const Value *value) {
    static const char *const EXAMPLES[] = {"points, as in [[0]]", "points, as in [[0, 0]]",
                                           "points, as in [[0, 0, 0]]"};
    const bool is_horizontal = value->option->is_horizontal;
    Points *points = value->member;
    if (value->node->kind != NODE_LIST || value->node->count == 0 || value->node->first->kind != NODE_LIST)
        return value_refuse(reader, value, EXAMPLES[(reader->dim == 3) + !is_horizontal]);
    points->count = value->node->count;
    points->positions = arena_allocate(reader->arena, (size_t)points->count, sizeof(double[3]));
    return read_each(reader, &(Value){value->option, value->node, value->key, points->positions},
                     is_horizontal ? read_horizontal : read_vector, sizeof(double[3]));
}

static bool read_boolean(Reader *reader, const Value *value) {
    const char *text = value->node->kind == NODE_SCALAR ? value->node->text : "";
    *(bool *)value->member = strcasecmp(text, "true") == 0;
    return *(bool *)value->member || strcasecmp(text, "false") == 0 || value_refuse(reader, value, "true or false");
}

static bool read_name(Reader *reader, const Value *value) {
    *(const char **)value->member = value->node->text;
    return value->node->kind == NODE_SCALAR || value_refuse(reader, value, "a name");
}

static bool read_names(Reader *reader, const Value *value) {
    Named *named = value->member;
    if (value->node->kind != NODE_LIST || value->node->count == 0)
        return value_refuse(reader, value, "a list of at least one name");
    named->count = value->node->count;
    named->names = arena_allocate(reader->arena, (size_t)named->count, sizeof(char *));
    return read_each(reader, &(Value){value->option, value->node, value->key, named->names}, read_name, sizeof(char *));
}

static bool read_path(Reader *reader, const Value *value) {
    Node *node = value->node;
    if (node->kind != NODE_SCALAR || node_is_empty(node))
        return value_refuse(reader, value, "a path");
    if (node->text[0] != '/')
        node->text = arena_copy_text(reader->arena, path_format("%s/%s", reader->files.folder, node->text).text);
    node->is_path = true;
    *(const char **)value->member = node->text;
    return true;
}

// An input is named by its copy, but this path goes into the filled-in case as it is.
static bool read_lasting_path(Reader *reader, const Value *value) {
    return read_path(reader, value) &&
           (document_can_hold(value->node->text) ||
            error_at_key(reader->error, value->key, "a folder in %s has a name that is not UTF-8; rename it",
                         value->node->text));
}

static bool read_file(Reader *reader, const Value *value) {
    InputFile *file = value->member;
    *file = (InputFile){.is_streamed = value->option->is_streamed};
    value->node->is_input = true;
    return read_path(reader, &(Value){value->option, value->node, value->key, &file->path}) &&
           reader->files.read(reader->files.context, value->node, arena_copy_text(reader->arena, value->key), file,
                              reader->error);
}

bool value_expect_map(Reader *reader, const Value *value) {
    if (node_is_empty(value->node))
        value->node->kind = NODE_MAP;
    return value->node->kind == NODE_MAP ||
           value_refuse(reader, value, value->option->may_be_none ? "a section of keys, or none" : "a section of keys");
}

static bool read_constants(Reader *reader, const Value *value) {
    if (!value_expect_map(reader, value))
        return false;
    reader->constants = value->node;
    for (Node *child = value->node->first; child; child = child->next) {
        const char *key = arena_copy_text(reader->arena, key_within(value->key, child->key).text);
        if (child->kind != NODE_SCALAR || node_is_empty(child))
            return value_refuse(reader, &(Value){value->option, child, key, NULL}, "a number or an expression");
        if (!scope_declare(reader->scope, child->key, child->text, key, reader->error))
            return false;
    }
    return scope_resolve(reader->scope, reader->error);
}

static double look_up(void *table, double argument) {
    return table_value(table, argument);
}

static bool read_tables(Reader *reader, const Value *value) {
    if (!value_expect_map(reader, value))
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

bool value_read(Reader *reader, const Value *value) {
    static Read *const readers[] = {
        [OPTION_NUMBER] = read_number,       [OPTION_NUMBERS] = read_numbers,   [OPTION_INTEGER] = read_integer,
        [OPTION_CHOICE] = read_choice,       [OPTION_CHOICES] = read_choices,   [OPTION_VARIANT] = read_choice,
        [OPTION_SIZE] = read_size,           [OPTION_VECTOR] = read_vector,     [OPTION_COUNTS] = read_counts,
        [OPTION_FORMULA] = read_formula,     [OPTION_FORMULAS] = read_formulas, [OPTION_POINTS] = read_points,
        [OPTION_NAME] = read_name,           [OPTION_NAMES] = read_names,       [OPTION_BOOLEAN] = read_boolean,
        [OPTION_PATH] = read_lasting_path,   [OPTION_FILE] = read_file,         [OPTION_TABLES] = read_tables,
        [OPTION_CONSTANTS] = read_constants,
    };
    return readers[value->option->type](reader, value);
}
