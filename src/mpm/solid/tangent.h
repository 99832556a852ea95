// The force that the particles' stress puts on the nodes at the end of a step, as a function of the nodes' velocity,
// and its derivative. Velocities are on shared nodes; impulses are added to nodes that still have to be collected.
// Local.
#pragma once

#include "mpm/solid/solid.h"

// Starts zeroed, but for the solid.
typedef struct {
    const Solid *solid;
    real dt;
    Wide *stresses; // times the first volume: a register for each component, and then the next particles
    float *moduli;  // likewise, for the lower triangle of each particle's tangent
    size_t capacity;
    int64_t failed_row; // in the last tangent_add_impulse(); -1 if none
} Tangent;

// The memory that one particle takes here.
double tangent_bytes(int dim);
void tangent_destroy(Tangent *tangent);

// For a step of this length from the particles as they are now.
void tangent_begin(Tangent *tangent, double dt);
// Adds to the fourth component a bound on the impulse with which a node resists a unit of its own velocity.
void tangent_add_diagonal(const Tangent *tangent, Quad nodes[]);
// Adds the step's impulse. Returns false if a particle would be turned inside out, or its stress not be finite.
bool tangent_add_impulse(Tangent *tangent, const Quad velocity[], Quad impulse[]);

void tangent_linearise(Tangent *tangent, const Quad velocity[]);
// Adds the change of that impulse for a change of the velocity. The map is symmetric, and always resists.
void tangent_add_change(Tangent *tangent, const Quad change[], Quad impulse[]);
