// Implicit diffusion along one axis: a tridiagonal system on every line of a distributed field,
//
//     x - mobility * weight * (below (x[-1] - x) + above (x[+1] - x)) = r,    mobility = 1 / (1 + sink_weight * sink).
#pragma once

#include "core/team.h"
#include "domain/block.h"

// What lies beyond the last unknown at an end that is not periodic: that many times the unknown.
typedef enum { LINE_END_ODD = -1, LINE_END_ZERO = 0, LINE_END_EVEN = 1 } LineEnd;

typedef struct {
    int axis;
    // The unknowns, over the whole lattice: all of it, or without the first layer along one axis. Other values, the
    // halo and the padding are left as they are.
    Box unknowns;
    const real *below, *above; // by the cell's place in this rank's box; not negative
    LineEnd ends[2];
    // Optional, and laid out as the block. A factor on the coupling across each cell's low face, valid on the high
    // faces of the box too; and the sink, which is infinite where x is to be r.
    const float *apertures, *sinks;
    double weight, sink_weight;
} LineSystem;

typedef struct Lines Lines;

// All collective. The team and the block must outlive it. Buffers are allocated when first needed.
Lines *lines_create(Team *team, const Block *block);
void lines_destroy(Lines *lines);

// `values` is r on entry and x on return.
void lines_solve(Lines *lines, const LineSystem *system, real *values);

// Local. What one rank sends in a solve.
Traffic lines_traffic(const Layout *layout, int rank, int axis);
