// Implicit diffusion and advection along one axis: a tridiagonal system on every line of a distributed field,
//
//     x - mobility * weight * (below (x[-1] - x) + above (x[+1] - x)) = r,    mobility = 1 / (1 + sink_weight * sink).
//
// A current adds  mobility * time * (flux ahead - flux behind) / length  on the left. A flux is the speed times the
// mean of x on its two sides. Where that would make a coupling negative, diffusion is raised until it is zero, which is
// the hybrid scheme of Spalding (1972). So the matrix is never singular, however strong the current.
#pragma once

#include "core/team.h"
#include "domain/block.h"

// What lies beyond the last unknown at an end that is not periodic: that many times the unknown.
typedef enum { LINE_END_ODD = -1, LINE_END_ZERO = 0, LINE_END_EVEN = 1 } LineEnd;

typedef struct {
    // Laid out as the block; NULL for no current. The speed across a cell's low face is the mean of its entry and the
    // one `back` before, and is valid on the high faces of the box too. Nothing enters through a LINE_END_EVEN.
    const real *speeds;
    ptrdiff_t back;
    const real *inverse_lengths; // by the cell's place in this rank's box
    double time;
} LineCurrent;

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
    LineCurrent current;
} LineSystem;

typedef struct Lines Lines;

// All collective. The team and the block must outlive it. Buffers are allocated when first needed.
Lines *lines_create(Team *team, const Block *block);
void lines_destroy(Lines *lines);

// `values` is r on entry and x on return.
void lines_solve(Lines *lines, const LineSystem *system, real *values);

// Local. What one rank sends in a solve.
Traffic lines_traffic(const Layout *layout, int rank, int axis);
