// The grid behind the particles, kept only where they are. Nodes lie on the corners of the domain's cells and a little
// beyond its faces, in blocks of four a side. The particles are sorted into tiles; a tile is two blocks a side, and
// holds all that its particles reach until one has moved a whole cell. Collective unless marked.
//
// A node can be on several ranks, or twice on one across a periodic face, and one of those copies is its home.
#pragma once

#include "core/simd.h"
#include "mpm/mpm.h"

enum { BLOCK_SIDE = 4, TILE_SIDE = 2 * BLOCK_SIDE };

// A node's numbers along the axes, which are 0 at the domain's origin.
typedef struct {
    int32_t at[3];
} Node;

typedef struct {
    Node corner;       // its lowest node
    int32_t end;       // of its rows, which follow those of the tile before
    int32_t blocks[8]; // x fastest; four in 2D
} Patch;

// Arrays of reals that a pass over the particles reads or writes. There are too many for the processor to foresee.
typedef struct {
    int count;
    const Strip *strips[48];
} Wants;

typedef struct {
    Continuum *continuum;
    int dim, block_nodes;
    Column *tile; // each particle's

    Wants giving, taking; // of the transfers to the nodes and from them; its owner lists them

    Patch *tiles;
    Node *blocks; // the lowest node of each. Its nodes are consecutive in an array of nodes, x fastest
    int32_t tile_count, block_count;
    struct Directory *directory;
    struct Routes *routes;
    size_t tile_capacity, block_capacity;
} Background;

// Local, and adds a column.
void background_create(Background *background, Continuum *continuum);
void background_destroy(Background *background);

// After a migration. Sorts the particles, and makes the blocks and the routes between copies anew.
void background_arrange(Background *background);
// The same for particles that a checkpoint has put back as they were.
void background_restore(Background *background);

// Local.
static inline int64_t background_node_count(const Background *background) {
    return (int64_t)background->block_count * background->block_nodes;
}

// Local.
static inline Node background_node(const Background *background, int64_t index) {
    Node node = background->blocks[index / background->block_nodes];
    for (int axis = 0, rest = (int)(index % background->block_nodes); axis < 3; axis++, rest /= BLOCK_SIDE)
        node.at[axis] += rest % BLOCK_SIDE;
    return node;
}

// Local. The index of a node; -1 if this rank lacks it. Nodes that mirror each other in a face of the domain, one step
// to either side, have their homes on the same rank.
int64_t background_find(const Background *background, Node node);

// An array with a quad for each node. Starts zeroed.
typedef struct {
    Quad *at;
    size_t capacity;
} Nodes;

// Local. Makes it fit the present blocks, and zeroes it. Release it with free(nodes.at).
void background_clear(const Background *background, Nodes *nodes);
// Adds every copy to its home, and zeroes the copy. Sums over a rank's nodes then count each node once.
void background_collect(Background *background, Quad nodes[]);
// Gives every copy its home's value.
void background_share(Background *background, Quad nodes[]);
