#include "sim/resume.h"

#include "rigid/joints/settings.h"
#include "sim/callbacks.h"

#include <stdlib.h>
#include <string.h>

static bool may_change(const char *key) {
    const char *sections[] = {"time", "pressure", "output", "checkpoint"};
    const char *last = strrchr(key, '.');
    return named_has(&(Named){LENGTH(sections), sections}, key) ||
           (!strncmp(key, "particles.", strlen("particles.")) && last > strchr(key, '.') &&
            !strcmp(last, ".passes_through")); // which changes no result
}

static bool same_apart_from_spaces(const char *a, const char *b) {
    for (;; a++, b++) {
        a += strspn(a, " ");
        b += strspn(b, " ");
        if (*a != *b || !*a)
            return *a == *b;
    }
}

// A project's folder may have moved, so of a path only the last name counts. An input is known by its contents.
static bool same_scalar(const Node *present, const char *earlier) {
    if (present->is_input)
        return true;
    if (present->is_path)
        return strcmp(path_last_name(present->text).text, path_last_name(earlier).text) == 0;
    char *present_end, *earlier_end;
    const bool same_number = strtod(present->text, &present_end) == strtod(earlier, &earlier_end);
    return (same_number && !*present_end && !*earlier_end) || same_apart_from_spaces(present->text, earlier);
}

static Text describe(const Node *node) {
    if (!node || node->kind == NODE_MAP)
        return text_format(node ? "set" : "absent");
    Text text = text_format("%.100s", node->kind == NODE_SCALAR ? node->text : "[");
    for (const Node *item = node->first; item; item = item->next)
        text_append(&text, "%s%s", describe(item).text, item->next ? ", " : "");
    text_append(&text, "%s", node->kind == NODE_LIST ? "]" : "");
    return text;
}

static const char ADVICE[] = "--resume takes changes only in time, pressure, output and checkpoint; for others, use "
                             "--overwrite, or initial.from with another folder";

static bool refuse_change(const char *key, const Node *present, const Node *earlier, Error *error) {
    return error_at_key(error, key, "was %s and is now %s. %s", describe(earlier).text, describe(present).text, ADVICE);
}

static bool compare(const char *key, const Node *present, const Node *earlier, Error *error);

// Sets take their turns, and their rows in a shared table, in the order of the case. Joints are solved in it.
static bool is_ordered(const char *key) {
    const char *sections[] = {"particles", MPM_BODIES, RIGID_BODIES, JOINTS_KEY, CHAINS_KEY};
    return named_has(&(Named){LENGTH(sections), sections}, key);
}

static bool has_same_order(const char *key, const Node *present, const Node *earlier, Error *error) {
    for (const Node *a = present->first, *b = earlier->first; a && b; a = a->next, b = b->next)
        if (strcmp(a->key, b->key) != 0)
            return error_at_key(error, key, "%s came before %s, and the results depend on the order; put it back",
                                b->key, a->key);
    return true;
}

static bool compare_maps(const char *key, const Node *present, const Node *earlier, Error *error) {
    const Node *const sides[] = {present, earlier};
    for (int side = 0; side < 2; side++)
        for (const Node *child = sides[side]->first; child; child = child->next) {
            const Text inner = text_format("%s%s%s", key, key[0] ? "." : "", child->key);
            if (!may_change(inner.text) && (side == 0 || !node_find(present, child->key)) &&
                !compare(inner.text, node_find(present, child->key), node_find(earlier, child->key), error))
                return false;
        }
    return !is_ordered(key) || has_same_order(key, present, earlier, error);
}

// The tolerance of xpbd was once looser. A run that began with that default goes on with the present one.
static bool has_new_default(const char *key, const Node *present, const Node *earlier) {
    return present && earlier && !present->source && earlier->kind == NODE_SCALAR &&
           strncmp(key, "particles.", strlen("particles.")) == 0 &&
           strcmp(present->key ? present->key : "", "tolerance") == 0 && strtod(present->text, NULL) == 5e-5 &&
           strtod(earlier->text, NULL) == 1e-3;
}

static bool compare(const char *key, const Node *present, const Node *earlier, Error *error) {
    if (has_new_default(key, present, earlier))
        return true;
    if (present && !earlier && !present->source) // the default of a key that is newer than the earlier run
        return true;
    if (!present || !earlier || present->kind != earlier->kind)
        return refuse_change(key, present, earlier, error);
    if (present->kind == NODE_MAP)
        return compare_maps(key, present, earlier, error);
    bool same = present->kind == NODE_SCALAR ? same_scalar(present, earlier->text) : present->count == earlier->count;
    int index = 0;
    for (const Node *a = present->first, *b = earlier->first; same && a; a = a->next, b = b->next)
        same = compare(text_format("%s[%d]", key, index++).text, a, b, a->kind == NODE_MAP ? error : &(Error){0});
    return same || refuse_change(key, present, earlier, error);
}

bool resume_check_case(const Case *present, const char *earlier, const char *source, Error *error) {
    Arena arena = {0};
    const Node *root = document_parse(&arena, earlier, strlen(earlier), source, true, error);
    const bool same = root && compare("", present->root, root, error);
    arena_free(&arena);
    const Input *changed = same ? inputs_find_changed(&present->inputs, earlier) : NULL;
    if (changed)
        return error_at_key(error, changed->key, "%s has other contents than the run began with. %s",
                            changed->file.path, ADVICE);
    return same && callbacks_check_same(present, earlier, error);
}

bool resume_check_end(const Clock *clock, Error *error) {
    if (clock->last.end > clock->settings->end)
        return error_at_key(error, "time.end", "the run has already reached t = %s", text_exact(clock->last.end).text);
    return clock->settings->steps < 0 || clock->steps <= clock->settings->steps ||
           error_at_key(error, "time.steps", "the run has already taken %lld steps", (long long)clock->steps);
}
