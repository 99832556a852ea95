#include "io/case/document.h"

#include "core/notation.h"
#include "core/text.h"

#include <stdlib.h>
#include <string.h>
#include <yaml.h>

Node *node_create(Arena *arena, NodeKind kind, const char *key, const char *text) {
    Node *node = arena_allocate(arena, 1, sizeof(Node));
    *node = (Node){.kind = kind, .key = key, .text = text};
    return node;
}

void node_append(Node *parent, Node *child) {
    *(parent->last ? &parent->last->next : &parent->first) = child;
    parent->last = child;
    parent->count++;
}

Node *node_find(const Node *map, const char *key) {
    for (Node *child = map->first; child; child = child->next)
        if (child->key && strcmp(child->key, key) == 0)
            return child;
    return NULL;
}

bool node_is_empty(const Node *node) {
    return node->kind == NODE_SCALAR && (!node->text[0] || !strcmp(node->text, "~") || !strcmp(node->text, "null"));
}

void node_remove(Node *parent, const Node *removed) {
    Node *child = parent->first;
    parent->first = parent->last = NULL;
    parent->count = 0;
    for (Node *next; child; child = next) {
        next = child->next;
        child->next = NULL;
        if (child != removed)
            node_append(parent, child);
    }
}

// Puts `value` under `key`, in the place of what was there.
static Node *node_put(Node *map, const char *key, Node *value) {
    Node *old = node_find(map, key);
    value->key = key;
    if (!old) {
        node_append(map, value);
        return value;
    }
    value->next = old->next;
    *old = *value;
    return old;
}

// The section that holds the last part of a dotted key, which `*key` becomes. Sections on the way are made as needed.
static Node *open_sections(Arena *arena, Node *map, char **key, const char *source, Error *error) {
    for (int depth = 1;; depth++) {
        char *name = strsep(key, ".");
        Node *inner = node_find(map, name);
        if (!inner && map->count == DOCUMENT_MAX_KEYS)
            error_set(error, STATUS_INPUT, "%s: a section has at most %d keys", source, DOCUMENT_MAX_KEYS);
        else if (depth > DOCUMENT_MAX_DEPTH)
            error_set(error, STATUS_INPUT, "%s: a case nests at most %d deep", source, DOCUMENT_MAX_DEPTH);
        else if (*key && inner && inner->kind == NODE_LIST)
            error_set(error, STATUS_INPUT, "%s: %s is a list; set it whole, as in %s=[1,2]", source, name, name);
        if (error->status)
            return NULL;
        if (!*key) {
            *key = name;
            return map;
        }
        if (!inner || inner->kind == NODE_SCALAR) {
            inner = node_put(map, name, node_create(arena, NODE_MAP, NULL, NULL));
            inner->source = source;
        }
        map = inner;
    }
}

bool document_override(Arena *arena, Node *root, const char *assignment, Error *error) {
    const char *source = arena_copy_text(arena, text_format("--set %.200s", assignment).text);
    char *key = arena_copy_text(arena, assignment), *text = strchr(key, '=');
    if (!text || text == key || text[1] == '\0')
        return error_set(error, STATUS_INPUT, "%s: expected KEY=VALUE, as in --set time.end=10", source);
    *text++ = '\0';
    Node *map = open_sections(arena, root, &key, source, error);
    if (!map)
        return false;
    if (strcmp(text, "null") != 0) {
        Node *value = document_parse(arena, text, strlen(text), source, false, error);
        return value && node_put(map, key, value);
    }
    if (!node_find(map, key))
        return error_set(error, STATUS_INPUT, "%s: the case has no such key to remove", source);
    node_remove(map, node_find(map, key));
    return true;
}

// The deepest node on the way to a dotted key that the user wrote.
static const Node *nearest_written(const Node *node, const char *key) {
    if (key[0] == '[') {
        char *end = NULL;
        const Node *item = node->first;
        for (long index = strtol(key + 1, &end, 10); item && index > 0; index--)
            item = item->next;
        return item && *end == ']' ? nearest_written(item, end + 1 + (end[1] == '.')) : node;
    }
    for (const Node *child = node->first; child; child = child->next) {
        const size_t length = child->key ? strlen(child->key) : 0;
        if (!length || !child->source || strncmp(child->key, key, length) != 0)
            continue;
        if (key[length] == '\0')
            return child;
        if (key[length] == '.' || key[length] == '[')
            return nearest_written(child, key + length + (key[length] == '.'));
    }
    return node;
}

void document_locate(const Node *root, Error *error) {
    if (!error->key[0])
        return;
    const Node *node = nearest_written(root, error->key);
    error_prefix(error, "%s%s: %s: ", node->source, node->line ? text_format(":%d", node->line).text : "", error->key);
    error->key[0] = '\0';
}

const char *document_count(DocumentSize *size, const char *text, int depth) {
    _Static_assert(DOCUMENT_MAX_NODES == 1000000 && DOCUMENT_MAX_TEXT == 16000000 && DOCUMENT_MAX_DEPTH == 64,
                   "see below");
    size->bytes += text ? strlen(text) : 0;
    return ++size->nodes > DOCUMENT_MAX_NODES
               ? "a case has at most 1000000 keys and values, with aliases expanded; a file can hold more particles"
           : size->bytes > DOCUMENT_MAX_TEXT ? "a case has at most 16 MB of keys and values, with aliases expanded"
           : depth > DOCUMENT_MAX_DEPTH      ? "a case nests at most 64 deep"
                                             : NULL;
}

static const char *count_tree(DocumentSize *size, const Node *node, int depth) {
    const char *limit = node->key ? document_count(size, node->key, depth) : NULL;
    limit = limit ? limit : document_count(size, node->text, depth);
    for (const Node *child = node->first; child && !limit; child = child->next)
        limit = count_tree(size, child, depth + 1);
    return limit;
}

bool document_check_size(const Node *root, Error *error) {
    const char *limit = count_tree(&(DocumentSize){0}, root, 0);
    return !limit || error_set(error, STATUS_INPUT, "%s: once the defaults are filled in, %s", root->source, limit);
}

bool document_can_hold(const char *text) {
    yaml_event_t event;
    const bool is_valid = yaml_scalar_event_initialize(&event, NULL, NULL, (const yaml_char_t *)text, -1, true, true,
                                                       YAML_ANY_SCALAR_STYLE);
    if (is_valid)
        yaml_event_delete(&event);
    return is_valid;
}

static int collect(void *buffer, unsigned char *bytes, size_t length) {
    buffer_append(buffer, (const char *)bytes, length);
    return 1;
}

static int add_scalar(yaml_document_t *document, const char *text) {
    const yaml_scalar_style_t style =
        notation_is_unfinished(text) ? YAML_SINGLE_QUOTED_SCALAR_STYLE : YAML_ANY_SCALAR_STYLE;
    return yaml_document_add_scalar(document, NULL, (const yaml_char_t *)text, -1, style);
}

static int add_node(yaml_document_t *document, const Node *node) {
    if (node->kind == NODE_SCALAR)
        return add_scalar(document, node->text);
    const bool lists_sections = node->first && node->first->kind == NODE_MAP;
    const yaml_sequence_style_t list_style = lists_sections ? YAML_BLOCK_SEQUENCE_STYLE : YAML_FLOW_SEQUENCE_STYLE;
    const int id = node->kind == NODE_MAP ? yaml_document_add_mapping(document, NULL, YAML_BLOCK_MAPPING_STYLE)
                                          : yaml_document_add_sequence(document, NULL, list_style);
    for (const Node *child = node->first; child; child = child->next) {
        const int value = add_node(document, child);
        if (node->kind == NODE_MAP)
            yaml_document_append_mapping_pair(document, id, add_scalar(document, child->key), value);
        else
            yaml_document_append_sequence_item(document, id, value);
    }
    return id;
}

void document_emit(const Node *root, Buffer *buffer) {
    yaml_document_t document;
    yaml_emitter_t emitter;
    if (!yaml_document_initialize(&document, NULL, NULL, NULL, 1, 1) || !yaml_emitter_initialize(&emitter))
        error_abort(STATUS_RESOURCE, "out of memory");
    add_node(&document, root);
    yaml_emitter_set_output(&emitter, collect, buffer);
    yaml_emitter_set_width(&emitter, 120);
    yaml_emitter_set_unicode(&emitter, true);
    if (!yaml_emitter_dump(&emitter, &document))
        error_abort(STATUS_RESOURCE, "cannot write the case: %s", emitter.problem);
    yaml_emitter_delete(&emitter);
}
