// YAML, which must come back as the same tree once it has been written out, as in a run's case.yaml.
#include "fuzz.h"

#include "io/case/document.h"

static bool is_same_text(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

static bool is_same_tree(const Node *a, const Node *b) {
    bool is_same =
        a->kind == b->kind && a->count == b->count && is_same_text(a->key, b->key) && is_same_text(a->text, b->text);
    for (a = a->first, b = b->first; is_same && a; a = a->next, b = b->next)
        is_same = is_same_tree(a, b);
    return is_same;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    Arena arena = {0};
    Error error = {0};
    const Node *root = document_parse(&arena, (const char *)bytes, length, "case", true, &error);
    if (judge(root != NULL, &error) && root->kind == NODE_MAP) {
        Buffer written = {0};
        document_emit(root, &written);
        const Node *again = document_parse(&arena, written.bytes, written.length, "written", true, &error);
        require(again && is_same_tree(root, again), "a document reads back as it was written");
        free(written.bytes);
    }
    arena_free(&arena);
    return 0;
}
