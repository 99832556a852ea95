// The springs' part of an implicit step's matrix, with a node in each lane. Each spring is there for both of its ends,
// so a product scatters nothing. Floats halve what it must read, and the matrix that they make is still exactly
// symmetric, positive and blind to a uniform change. Local.
#pragma once

#include "particles/springs/net.h"
#include "particles/springs/schemes/symmetric.h"

// A spring for each node of a register, which resists with  along along' + across I.  Both are zero where it has none.
typedef struct {
    float along[3][LANES], across[LANES];
} Lace;

// The laces of a register of nodes. In a regular net the partners of each follow each other, and one number tells where
// they start. Where that would leave most lanes empty, each lane names its own.
typedef struct {
    int32_t count;
    bool is_scattered;
} Bunch;

// Starts zeroed.
typedef struct {
    int64_t weaving; // of the net that it is for
    int64_t room;    // the nodes and the one that stays zero, in whole registers
    Bunch *bunches;
    Lace *laces;
    int32_t *partners;
    int32_t *places; // for each strand, end and lane: LANES times the lace, plus its lane; -1 for none
    real *axes;      // a vector, axis by axis, with a register of zeros round each
    size_t bunch_capacity, lace_capacity, partner_capacity, place_capacity, axis_capacity;
} Lacing;

// Follows the strands, if they have been made anew.
void lacing_arrange(Lacing *lacing, const Net *net, int32_t node_count);
void lacing_destroy(Lacing *lacing);

// Gives the springs of a strand their resistances: `along` thrice, and `across`.
void lacing_set(const Lacing *lacing, int64_t strand, const Wide resistance[4]);
// The blocks on the diagonal.
void lacing_find_blocks(const Lacing *lacing, Symmetric blocks[]);
// Multiplies by the springs' matrix plus a further block for each node.
void lacing_multiply(const Lacing *lacing, const Symmetric blocks[], const Quad vector[], Quad product[]);
