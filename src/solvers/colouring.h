// Groups constraints into batches of a register's width in which no two act on the same node, so that the lanes of a
// batch can be solved at once. Batches follow the order of the constraints roughly, and so keep their locality. Local.
#pragma once

#include "core/simd.h"

typedef struct {
    int32_t items[LANES]; // the filler in lanes that are not used
} Colour;

enum { OPEN_COLOURS = 32 };

// Starts zeroed.
typedef struct {
    Colour *batches;
    int64_t count;

    int32_t node_count, filler;
    uint32_t *taken; // for each node, a bit for each open colour that acts on it
    size_t batch_capacity, node_capacity;
    struct OpenColour {
        Colour colour;
        int32_t nodes[LANES][2];
        int count;
    } open[OPEN_COLOURS];
} Colouring;

// Nodes from `node_count` on are never changed, so any number of lanes may have them.
void colouring_begin(Colouring *colouring, int32_t node_count, int32_t filler);
void colouring_add(Colouring *colouring, int32_t item, int32_t first_node, int32_t second_node);
// Ends the batches so far. Items that are added afterwards come after all of them.
void colouring_close(Colouring *colouring);
void colouring_destroy(Colouring *colouring);
