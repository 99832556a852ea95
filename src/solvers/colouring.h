// Groups constraints into batches of a register's width in which no two act on the same node, so that the lanes of a
// batch can be solved at once. The batches come colour by colour: a sweep that ran along the nodes instead would carry
// errors with it, and feed waves. Local.
#pragma once

#include "core/simd.h"

typedef struct {
    int32_t items[LANES]; // the filler in lanes that are not used
} Colour;

enum { OPEN_COLOURS = 32 };

// Starts zeroed.
typedef struct {
    Colour *batches; // once it is closed
    int64_t count;

    int32_t node_count, filler;
    uint32_t *taken; // for each node, a bit for each colour that acts on it
    struct {
        int32_t *items;
        size_t count, capacity;
    } open[OPEN_COLOURS];
    size_t batch_capacity, node_capacity;
} Colouring;

// Nodes from `node_count` on are never changed, so any number of lanes may have them.
void colouring_begin(Colouring *colouring, int32_t node_count, int32_t filler);
void colouring_add(Colouring *colouring, int32_t item, int32_t first_node, int32_t second_node);
// Ends the batches so far. Items that are added afterwards come after all of them.
void colouring_close(Colouring *colouring);
void colouring_destroy(Colouring *colouring);
