// The ways to take the nodes through a pass. Each starts from their shifts, which are zero, and their velocities,
// leaves both as they are at its end, and calls brushes_resolve() after each substep. Collective unless marked.
#pragma once

#include "particles/springs/net.h"
#include "solvers/substeps.h"

// Local. What gravity and the air do to a node at some velocity.
KERNEL void nodes_pull(const Nodes *nodes, int32_t node, const Quad *gravity, const Quad *velocity, Quad *pull) {
    *pull = nodes->weight[node] * *gravity;
    if (nodes->push)
        *pull += nodes->push[node];
    if (!nodes->wind)
        return;
    const Quad wind = nodes->wind[node], facing = nodes->facing[node], slip = *velocity - wind;
    const real across = QUAD_DOT(slip, facing);
    *pull -= wind[3] * slip + facing[3] * across * facing;
    (*pull)[3] = 0;
}

// Local. A failure waits in the population's `local_error`.
static inline void cloth_gravity(Cloth *cloth, double time, Quad *gravity) {
    quad_set(gravity, population_gravity(&cloth->population, time));
}

// Their working memory. It starts zeroed, and its owner frees it.
typedef struct {
    Quad *quads;
    size_t capacity;
} Scratch;

static inline Quad *scratch_reserve(Scratch *scratch, size_t count) {
    return scratch->quads = registers_reserve(scratch->quads, &scratch->capacity, count, sizeof(Quad));
}

// explicit.c. Local. The longest substep that is stable where drag has this rate, and with `is_accurate` also resolves
// the slowest vibrations.
double explicit_longest_substep(const Cloth *cloth, double drag_rate, bool is_accurate);
bool explicit_advance(Cloth *cloth, Scratch *scratch, Step pass, int64_t substeps, Error *error);

// xpbd.c. Leaves each spring's tension in its strand.
void xpbd_advance(Cloth *cloth, Scratch *scratch, Step pass, int64_t substeps);

// implicit.c. The first is collective too, and may add monitors.
typedef struct Backward Backward;
Backward *cloth_implicit_create(Cloth *cloth, Error *error);
void cloth_implicit_destroy(Backward *backward);
// Local. As a step begins.
void cloth_implicit_clear_counts(Backward *backward);
bool cloth_implicit_advance(Backward *backward, Step pass, Error *error);
