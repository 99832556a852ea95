// Builds the tree from libyaml's events, so that limits apply while the text is still being read.
#include "io/case/document.h"

#include "core/notation.h"
#include "core/text.h"

#include <string.h>
#include <yaml.h>

#define QUOTE_HINT "inside brackets, put quotes round an expression with a comma, ? or :, as in [\"max(0, y)\", 0]"

// Text pasted from a web page brings these, and YAML does not take them for spaces.
#define NO_BREAK_SPACE "\xc2\xa0"
#define NO_BREAK_HINT "replace the no-break space (U+00A0) with a plain one"

typedef struct {
    yaml_parser_t parser;
    yaml_event_t event;
    Arena *arena;
    const char *bytes, *source;
    size_t length;
    bool numbered;
    DocumentSize size;
    int flow_depth; // how many brackets are open
    Node anchors;   // a mapping from each anchor to a list that holds its node
    Error *error;
} Reader;

static Node *refuse(Reader *reader, size_t line_index, const char *message) {
    error_set(reader->error, STATUS_INPUT, "%s%s: %s", reader->source,
              reader->numbered ? text_format(":%zu", line_index + 1).text : "", message);
    return NULL;
}

static Node *refuse_event(Reader *reader, const char *message) {
    return refuse(reader, reader->event.start_mark.line, message);
}

static size_t lines_before(const Reader *reader, size_t offset) {
    size_t lines = 0;
    for (size_t i = 0; i < offset && i < reader->length; i++)
        lines += reader->bytes[i] == '\n';
    return lines;
}

// Those in comments do no harm.
static const char *find_no_break_space(const Reader *reader) {
    bool is_comment = false;
    for (size_t i = 0; i + 1 < reader->length; i++) {
        const char *at = reader->bytes + i;
        if (!is_comment && memcmp(at, NO_BREAK_SPACE, 2) == 0)
            return at;
        is_comment = *at == '#' || (is_comment && *at != '\n' && *at != '\r');
    }
    return NULL;
}

static void refuse_syntax(Reader *reader) {
    const yaml_parser_t *parser = &reader->parser;
    Text message = text_format("%s", parser->problem ? parser->problem : "cannot read this");
    size_t line_index = parser->problem_mark.line;
    const char *no_break = find_no_break_space(reader);
    if (parser->error == YAML_READER_ERROR) {
        line_index = lines_before(reader, parser->problem_offset);
        text_append(&message, "; save the file as UTF-8 text");
    } else if (parser->buffer.pointer && *parser->buffer.pointer == '\t') {
        message = text_format("YAML does not allow a tab here; indent with spaces");
    } else if (parser->buffer.pointer && *parser->buffer.pointer == '`') {
        message = text_format("YAML does not allow a ` here; remove any Markdown fence");
    } else if (no_break) {
        line_index = lines_before(reader, (size_t)(no_break - reader->bytes));
        message = text_format(NO_BREAK_HINT);
    } else if (parser->context) {
        text_append(&message, " %s", parser->context);
        if (reader->numbered && parser->context_mark.line != line_index)
            text_append(&message, " that starts on line %zu", parser->context_mark.line + 1);
        if (reader->flow_depth > 0)
            text_append(&message, "; close every bracket, and " QUOTE_HINT);
    }
    refuse(reader, line_index, message.text);
}

static bool advance(Reader *reader) {
    yaml_event_delete(&reader->event);
    if (yaml_parser_parse(&reader->parser, &reader->event))
        return true;
    refuse_syntax(reader);
    return false;
}

static Node *create(Reader *reader, NodeKind kind, const char *text, int depth) {
    const char *limit = document_count(&reader->size, text, depth);
    if (limit)
        return refuse_event(reader, limit);
    Node *node = node_create(reader->arena, kind, NULL, text);
    node->source = reader->source;
    node->line = reader->numbered ? (int)reader->event.start_mark.line + 1 : 0;
    return node;
}

// An alias gets its own copy, because defaults and overrides are written into the tree.
static Node *copy(Reader *reader, const Node *original, int depth) {
    Node *node = create(reader, original->kind, original->text, depth);
    for (const Node *child = original->first; node && child; child = child->next) {
        Node *copied = copy(reader, child, depth + 1);
        if (!copied)
            return NULL;
        const char *limit = child->key ? document_count(&reader->size, child->key, depth) : NULL;
        if (limit)
            return refuse_event(reader, limit);
        copied->key = child->key;
        copied->line = child->line;
        node_append(node, copied);
    }
    return node;
}

static Node *read_alias(Reader *reader, int depth) {
    const char *name = (const char *)reader->event.data.alias.anchor;
    if (!reader->numbered)
        return refuse_event(reader, "aliases belong in the case file");
    const Node *holder = node_find(&reader->anchors, name);
    return holder ? copy(reader, holder->first, depth)
                  : refuse_event(reader, text_format("no anchor &%s comes before this alias", name).text);
}

static Node *remember(Reader *reader, const char *anchor, Node *node) {
    if (!anchor || !node)
        return node;
    if (reader->anchors.count == DOCUMENT_MAX_KEYS)
        return refuse_event(reader, text_format("a case has at most %d anchors", DOCUMENT_MAX_KEYS).text);
    Node *holder = node_find(&reader->anchors, anchor);
    if (!holder)
        node_append(&reader->anchors, holder = node_create(reader->arena, NODE_LIST, anchor, NULL));
    holder->first = node;
    return node;
}

static const char *keep(Reader *reader, const yaml_char_t *text) {
    return text ? arena_copy_text(reader->arena, (const char *)text) : NULL;
}

// YAML cuts an unquoted expression short at a comma or colon, and the rest would pass for further entries.
static bool is_cut_short(const Reader *reader, const char *text) {
    return reader->flow_depth > 0 && reader->event.data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           notation_is_unfinished(text);
}

static Node *read_scalar(Reader *reader, int depth) {
    const char *text = keep(reader, reader->event.data.scalar.value);
    if (strlen(text) != reader->event.data.scalar.length)
        return refuse_event(reader, "a value holds a zero byte");
    if (strstr(text, NO_BREAK_SPACE))
        return refuse_event(reader, NO_BREAK_HINT);
    if (is_cut_short(reader, text))
        return refuse_event(reader, text_format("'%.100s' is not a whole expression; " QUOTE_HINT, text).text);
    return remember(reader, keep(reader, reader->event.data.scalar.anchor), create(reader, NODE_SCALAR, text, depth));
}

static Node *read_node(Reader *reader, int depth);

static Node *read_entry(Reader *reader, const Node *map, int depth) {
    const size_t line_index = reader->event.start_mark.line;
    const Node *key = read_node(reader, depth);
    if (!key)
        return NULL;
    if (key->kind != NODE_SCALAR)
        return refuse(reader, line_index, "a key must be a name");
    if (map->count == DOCUMENT_MAX_KEYS)
        return refuse(reader, line_index, text_format("a section has at most %d keys", DOCUMENT_MAX_KEYS).text);
    const Node *earlier = node_find(map, key->text);
    if (earlier) {
        Text message = text_format("the key '%.100s' is repeated", key->text);
        if (reader->numbered)
            text_append(&message, "; it first appears on line %d", earlier->line);
        return refuse(reader, line_index, message.text);
    }
    Node *value = advance(reader) ? read_node(reader, depth) : NULL;
    if (value) {
        value->key = key->text;
        value->line = key->line;
    }
    return value;
}

static Node *read_collection(Reader *reader, int depth) {
    const yaml_event_t *event = &reader->event;
    const bool is_map = event->type == YAML_MAPPING_START_EVENT;
    const bool is_flow = is_map ? event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE
                                : event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
    const char *anchor = keep(reader, is_map ? event->data.mapping_start.anchor : event->data.sequence_start.anchor);
    Node *node = create(reader, is_map ? NODE_MAP : NODE_LIST, NULL, depth);
    reader->flow_depth += is_flow;
    while (node && advance(reader)) {
        if (event->type == YAML_MAPPING_END_EVENT || event->type == YAML_SEQUENCE_END_EVENT) {
            reader->flow_depth -= is_flow;
            return remember(reader, anchor, node);
        }
        Node *child = is_map ? read_entry(reader, node, depth + 1) : read_node(reader, depth + 1);
        if (!child)
            return NULL;
        node_append(node, child);
    }
    return NULL;
}

// Reads the node that starts at the current event.
static Node *read_node(Reader *reader, int depth) {
    switch (reader->event.type) {
    case YAML_SCALAR_EVENT:
        return read_scalar(reader, depth);
    case YAML_ALIAS_EVENT:
        return read_alias(reader, depth);
    default:
        return read_collection(reader, depth);
    }
}

static Node *read_stream(Reader *reader) {
    Node *root = NULL;
    while (advance(reader)) {
        if (reader->event.type == YAML_STREAM_END_EVENT)
            return root ? root : create(reader, NODE_SCALAR, "", 0);
        if (reader->event.type != YAML_DOCUMENT_START_EVENT)
            continue;
        Node *node = advance(reader) ? read_node(reader, 0) : NULL;
        if (!node)
            return NULL;
        if (node->kind == NODE_SCALAR && !node->text[0])
            continue; // a stray ---
        if (root)
            return refuse(reader, node->line ? (size_t)node->line - 1 : 0,
                          "a case is one YAML document; remove the ---");
        root = node;
    }
    return NULL;
}

Node *document_parse(Arena *arena, const char *bytes, size_t length, const char *source, bool numbered, Error *error) {
    Reader reader = {
        .arena = arena, .bytes = bytes, .length = length, .source = source, .numbered = numbered, .error = error};
    if (!yaml_parser_initialize(&reader.parser))
        error_abort(STATUS_RESOURCE, "out of memory");
    yaml_parser_set_input_string(&reader.parser, (const unsigned char *)bytes, length);
    Node *root = read_stream(&reader);
    yaml_event_delete(&reader.event);
    yaml_parser_delete(&reader.parser);
    return root;
}
