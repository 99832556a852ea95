// Contacts and their friction inside an implicit step. Local.
#pragma once

#include "particles/springs/schemes/jacobian.h"

// Starts zeroed but for its cloth and its column.
typedef struct {
    Cloth *cloth;
    Strip *support; // quads: the force of the surfaces on each row in the last step
    struct Restraint *items;
    int32_t count;
    int iterations; // in this step
    size_t capacity;
} Restraints;

// Takes the contacts of the pass, with the nodes as they are at the start of the step.
void restraints_begin(Restraints *restraints, Step step);
// Decides which of them hold at first, once the velocities are guessed.
void restraints_guess(Restraints *restraints);
// Adds those that hold to the system.
void restraints_linearise(Restraints *restraints, Jacobian *jacobian);
// Follows a change that the velocities have taken. Returns the energy of the error with which the contacts keep their
// law, which the linear system knows nothing of.
double restraints_correct(Restraints *restraints, const Quad change[]);
// Once the step stands. Counts the impulses in the loads, and keeps them for the next step.
void restraints_end(Restraints *restraints, double dt);
