// Greedy colouring. A node with more constraints than there are colours starts a new batch in the last for each further
// one.
#include "solvers/colouring.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

static void free_nodes(const Colouring *colouring) {
    memset(colouring->taken, 0, (colouring->node_count + 1U) * sizeof(uint32_t));
}

void colouring_begin(Colouring *colouring, int32_t node_count, int32_t filler) {
    colouring->taken = memory_reserve(colouring->taken, &colouring->node_capacity, node_count + 1U, sizeof(uint32_t));
    colouring->node_count = node_count;
    colouring->filler = filler;
    colouring->count = 0;
    free_nodes(colouring);
}

static void append(Colouring *colouring, int index, int32_t item) {
    __typeof__(*colouring->open) *open = &colouring->open[index];
    if (open->count == open->capacity)
        open->items = memory_reserve(open->items, &open->capacity, open->count + 1, sizeof item);
    open->items[open->count++] = item;
}

static void fill_batch(Colouring *colouring, int index) {
    while (colouring->open[index].count % LANES)
        append(colouring, index, colouring->filler);
}

void colouring_add(Colouring *colouring, int32_t item, int32_t first_node, int32_t second_node) {
    const int32_t fixed = colouring->node_count;
    const int32_t first = first_node < fixed ? first_node : fixed, second = second_node < fixed ? second_node : fixed;
    uint32_t *taken = colouring->taken;
    const uint32_t unused = ~(taken[first] | taken[second]);
    const int index = unused ? __builtin_ctz(unused) : OPEN_COLOURS - 1;
    if (!unused)
        fill_batch(colouring, index);
    taken[first] |= 1U << index;
    taken[second] |= 1U << index;
    taken[fixed] = 0;
    append(colouring, index, item);
}

void colouring_close(Colouring *colouring) {
    for (int index = 0; index < OPEN_COLOURS; index++) {
        if (!colouring->open[index].count)
            continue;
        fill_batch(colouring, index);
        const size_t count = colouring->open[index].count / LANES;
        colouring->batches = memory_reserve(colouring->batches, &colouring->batch_capacity,
                                            (size_t)colouring->count + count, sizeof(Colour));
        memcpy(colouring->batches + colouring->count, colouring->open[index].items, count * sizeof(Colour));
        colouring->count += (int64_t)count;
        colouring->open[index].count = 0;
    }
    free_nodes(colouring);
}

void colouring_destroy(Colouring *colouring) {
    for (int index = 0; index < OPEN_COLOURS; index++)
        free(colouring->open[index].items);
    free(colouring->batches);
    free(colouring->taken);
}
