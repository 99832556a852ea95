// The bodies as the solver moves them through a pass. Each row and ghost has the slot of its number. The ground, which
// stands still, comes next, and then a slot for each contact with a surface that moves. Local.
#pragma once

#include "rigid/world.h"

// Where the linear and the angular part of a twist start.
enum { LINEAR = 0, ANGULAR = 3 };

typedef struct {
    int32_t count, ground;
    Oct *velocity;
    Oct *unforced; // what that would be without the impulses of this substep
    Oct *shift;    // the integral of the velocity over the pass
    // The inverse of the inertia at the start of the pass, as xx, xy, xz, yy, yz and zz, and then that of the mass.
    // Each of several ranks that hold a body has an even share of it.
    Oct *mobility;
    Quad *orientation;  // of the principal axes
    Quad *moments;      // and last, whether they differ
    Quad *acceleration; // of a moving surface
    size_t capacity;
    bool has_tumblers; // some body's moments differ
} Slots;

enum { INVERSE_MASS = 6 };
