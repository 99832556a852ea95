// Greedy colouring in which a colour is given out again as soon as its batch is full. So a node may have any number of
// constraints.
#include "solvers/colouring.h"

#include "core/memory.h"

#include <stdlib.h>
#include <string.h>

void colouring_begin(Colouring *colouring, int32_t node_count, int32_t filler) {
    colouring->taken = memory_reserve(colouring->taken, &colouring->node_capacity, node_count + 1U, sizeof(uint32_t));
    memset(colouring->taken, 0, (node_count + 1U) * sizeof(uint32_t));
    colouring->node_count = node_count;
    colouring->filler = filler;
    colouring->count = 0;
}

static void close_colour(Colouring *colouring, int index) {
    struct OpenColour *open = &colouring->open[index];
    for (int lane = 0; lane < open->count; lane++)
        for (int end = 0; end < 2; end++)
            colouring->taken[open->nodes[lane][end]] &= ~(1U << index);
    for (int lane = open->count; lane < LANES; lane++)
        open->colour.items[lane] = colouring->filler;
    open->count = 0;
    colouring->batches =
        memory_reserve(colouring->batches, &colouring->batch_capacity, (size_t)colouring->count + 1, sizeof(Colour));
    colouring->batches[colouring->count++] = open->colour;
}

// Where a node is in every colour.
static int make_room(Colouring *colouring) {
    int fullest = 0;
    for (int index = 1; index < OPEN_COLOURS; index++)
        if (colouring->open[index].count > colouring->open[fullest].count)
            fullest = index;
    close_colour(colouring, fullest);
    return fullest;
}

void colouring_add(Colouring *colouring, int32_t item, int32_t first_node, int32_t second_node) {
    const int32_t fixed = colouring->node_count;
    const int32_t first = first_node < fixed ? first_node : fixed, second = second_node < fixed ? second_node : fixed;
    uint32_t *taken = colouring->taken;
    const uint32_t unused = ~(taken[first] | taken[second]);
    const int index = unused ? __builtin_ctz(unused) : make_room(colouring);
    taken[first] |= 1U << index;
    taken[second] |= 1U << index;
    taken[fixed] = 0;
    struct OpenColour *open = &colouring->open[index];
    open->colour.items[open->count] = item;
    open->nodes[open->count][0] = first;
    open->nodes[open->count][1] = second;
    if (++open->count == LANES)
        close_colour(colouring, index);
}

void colouring_close(Colouring *colouring) {
    for (int index = 0; index < OPEN_COLOURS; index++)
        if (colouring->open[index].count)
            close_colour(colouring, index);
}

void colouring_destroy(Colouring *colouring) {
    free(colouring->batches);
    free(colouring->taken);
}
