// The linear system of an implicit step, for the change of the nodes' velocities:
//     (M + h C - h^2 K) change = the impulses that are out of balance.
// Local unless marked.
#pragma once

#include "particles/springs/schemes/lacing.h"
#include "solvers/pcg.h"

// Two nodes that resist a difference of their velocities, besides those of the springs.
typedef struct {
    Symmetric resistance;
    int32_t ends[2];
} Coupling;

// Starts zeroed but for its cloth. The arrays have an entry for each node, and at least one more.
typedef struct {
    Cloth *cloth;
    // The caller adds to these between jacobian_linearise() and jacobian_pose(), for each term on one rank only.
    Quad *imbalance;
    Symmetric *inertia; // of own rows: the mass, and all else that resists a change of that node alone
    Coupling *couplings;
    size_t coupling_count, coupling_capacity;

    Quad *change; // after jacobian_take()

    Lacing lacing;
    struct Slope *slopes; // for each strand
    Symmetric *blocks;    // on the diagonal, and later their inverses
    double *vectors;      // b and x
    real dt;
    size_t node_capacity, slope_capacity, vector_capacity;
} Jacobian;

// A bound on how many times the springs resist more than the masses do.
static inline double jacobian_stiffness(const Net *net, double dt) {
    return dt * (net->damping + dt * net->frequency * net->frequency);
}

void jacobian_destroy(Jacobian *jacobian);

// With the nodes as they are at the start of the step.
void jacobian_begin(Jacobian *jacobian, double dt, int32_t most_couplings);
// With the nodes as they are thought to be at its end. Starts the system anew, with the springs alone.
void jacobian_linearise(Jacobian *jacobian);
void jacobian_couple(Jacobian *jacobian, const int32_t ends[2], const Symmetric *resistance);
// Collective. Leaves the tolerances to the caller.
PcgSystem jacobian_pose(Jacobian *jacobian);
// Collective. Reads the solution, and foretells the springs' tensions from it. Returns the energy of the error
// that this rank's springs are left with by turning, which the linear system knows nothing of.
double jacobian_take(Jacobian *jacobian, const PcgSystem *system);
