// Between particles and nodes, by quadratic B-splines w and moving least squares (Hu et al. 2018). For a node at the
// offset r from a particle, with cells of size h along each axis,
//
//     to the nodes:    w (value + slope r)
//     from the nodes:  value = sum of w u,      slope = sum of w u r 4 / h^2.
//
// The caller works on batches of rows, with one particle in each lane. Lanes past the last row hold nothing of use, and
// are ignored. Local.
#pragma once

#include "mpm/solid/background.h"

enum { TRANSFER_BATCH = 64, TRANSFER_REGISTERS = TRANSFER_BATCH / LANES };

// A field near a register of particles. slope[c][axis] is that of component c; there are as many as dimensions.
typedef struct {
    Wide value[4], slope[3][3];
} Affine;

// Fills in, or takes, `count` registers for the rows from `first` on, which is a multiple of the batch. A value
// that a giver never sets is zero.
typedef void Giver(void *context, int64_t first, int count, Affine lanes[]);
typedef void Taker(void *context, int64_t first, int count, Affine lanes[]);

// Adds to the nodes.
void transfer_to_nodes(const Background *background, Giver *give, void *context, Quad nodes[]);
// The taker may move the particles.
void transfer_from_nodes(const Background *background, const Quad nodes[], Taker *take, void *context);
