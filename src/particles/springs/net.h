// The springs that a rank solves, with one in each lane, and the ghosts that they need. Nodes stay on their ranks for
// as long as those ghosts will do. Collective unless marked.
#pragma once

#include "core/gather.h"
#include "particles/springs/cloth.h"
#include "solvers/colouring.h"

// In a regular net most registers of springs have their nodes in runs, and need no gathering.
typedef enum {
    ENDS_SCATTERED,
    ENDS_IN_TWO_RUNS, // the first ends follow each other, and so do the second
    ENDS_IN_ONE_RUN,  // they take turns
} Ends;

// No two lanes share a node, but for the one that stays zero.
typedef struct {
    int32_t ends[2][LANES];
    Ends arrangement;
    Wide span[3]; // from the first end to the second, as the pass began
    Wide length, stiffness, damping;
    Wide tension; // a scheme may keep it here
} Strand;

typedef struct Net {
    Strand *strands;
    int64_t count;
    int64_t weavings; // how often they have been made
    bool is_damped;
    int32_t (*rows)[2]; // for each link of an own row, the nodes of its partner and its third; NO_NODE for none

    double spacing;            // the least of the nodes' on any rank
    double frequency, damping; // bounds on the rates of all modes
    double relaxation;         // the least time of any spring: its damping over its stiffness
    double breadth;            // about how many springs lie across a set, or 1

    Strip *anchor; // where each node was as the ghosts were chosen
    Colouring colouring;
    int32_t *used; // the ghosts that springs act on
    size_t used_count, capacity, row_capacity, used_capacity;
} Net;

// Local, and adds a column.
Net *net_create(Cloth *cloth);
void net_destroy(Net *net);

// Counts out the nodes that have left, and moves the others to their owners.
void net_renew(Cloth *cloth);
// As it was before a checkpoint.
void net_restore(Cloth *cloth);
// At the start.
void net_measure_breadth(const Cloth *cloth);
// Local. Whether this rank needs the first.
bool net_is_stale(const Cloth *cloth);

// Local. Starts a new plan of sharing with the ghosts of the springs. The last one holds otherwise.
void net_claim(const Cloth *cloth);

// strands.c. The first is local, and comes once the ends of all springs have been found.
void net_make_strands(const Cloth *cloth);
void net_bound_rates(Cloth *cloth);
// Local. Takes the spans from the present positions.
void net_measure_spans(const Cloth *cloth);

// Springs as their nodes now are.
typedef struct {
    Wide direction[3], length, inverse_length;
} Lie;

KERNEL void strand_load_ends(const Strand *strand, const Quad values[], Wide ends[2][4]) {
    if (strand->arrangement == ENDS_IN_ONE_RUN)
        wide_load_records(values + strand->ends[0][0], 8, (Wide *)ends);
    else if (strand->arrangement == ENDS_IN_TWO_RUNS)
        for (int end = 0; end < 2; end++)
            wide_load_quads(values + strand->ends[end][0], ends[end]);
    else
        for (int end = 0; end < 2; end++)
            gather_quads(values, strand->ends[end], ends[end]);
}

KERNEL void strand_store_ends(const Strand *strand, Quad values[], Wide ends[2][4]) {
    if (strand->arrangement == ENDS_IN_ONE_RUN)
        wide_store_records(values + strand->ends[0][0], 8, (const Wide *)ends);
    else if (strand->arrangement == ENDS_IN_TWO_RUNS)
        for (int end = 0; end < 2; end++)
            wide_store_quads(values + strand->ends[end][0], ends[end]);
    else
        for (int end = 0; end < 2; end++)
            scatter_quads(values, strand->ends[end], ends[end]);
}

// The value at each second end, less that at the first.
KERNEL void strand_difference(const Strand *strand, const Quad values[], Wide difference[3], int dim) {
    Wide ends[2][4];
    strand_load_ends(strand, values, ends);
    for (int axis = 0; axis < 3; axis++)
        difference[axis] = axis < dim ? ends[1][axis] - ends[0][axis] : (Wide){0};
}

// `parting` is the difference of the shifts. A spring of no length has no direction.
KERNEL Lie strand_lie(const Strand *strand, const Wide parting[3], int dim) {
    Lie lie = {0};
    for (int axis = 0; axis < dim; axis++) {
        lie.direction[axis] = strand->span[axis] + parting[axis];
        lie.length += lie.direction[axis] * lie.direction[axis];
    }
    lie.length = wide_sqrt(lie.length);
    lie.inverse_length = wide_keep(1 / lie.length, lie.length > 0);
    for (int axis = 0; axis < dim; axis++)
        lie.direction[axis] *= lie.inverse_length;
    return lie;
}

// Damping acts on the speed along the spring alone, so it leaves rigid motion as it is.
KERNEL Wide strand_tension(const Strand *strand, const Quad shift[], const Quad velocity[], Lie *lie, int dim) {
    Wide parting[3];
    strand_difference(strand, shift, parting, dim);
    *lie = strand_lie(strand, parting, dim);
    const Wide elastic = strand->stiffness * (lie->length - strand->length);
    if (!velocity)
        return elastic;
    strand_difference(strand, velocity, parting, dim);
    return elastic + strand->damping * wide_dot(lie->direction, parting);
}

// Adds a vector to each first end, and takes it from the second.
KERNEL void strand_pull(const Strand *strand, const Wide pull[3], Quad sums[]) {
    Quad quads[LANES];
    wide_store_quads(quads, (Wide[]){pull[0], pull[1], pull[2], {0}});
    if (strand->arrangement == ENDS_IN_TWO_RUNS) {
        for (int64_t part = 0; part < 4; part++) {
            const Wide change = ((const WideUnaligned *)quads)[part];
            ((WideUnaligned *)&sums[strand->ends[0][0]])[part] += change;
            ((WideUnaligned *)&sums[strand->ends[1][0]])[part] -= change;
        }
        return;
    }
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++) {
        sums[strand->ends[0][lane]] += quads[lane];
        sums[strand->ends[1][lane]] -= quads[lane];
    }
}
