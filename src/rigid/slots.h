// The bodies as the solver moves them through a pass. Each row and ghost has the slot of its number. The ground, which
// stands still, comes next, and then a slot for each contact with a surface that moves. Local.
#pragma once

#include "rigid/substep.h"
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
    Oct *present_mobility; // the same at the start of an impact
    Quad *orientation;     // of the principal axes
    Quad *inertia;
    Quad *acceleration; // of a moving surface
    const Quad *pushes; // the accelerations that the calling program adds to rows and ghosts; may be NULL
    size_t capacity;
} Slots;

enum { INVERSE_MASS = 6 };
// A slot's `inertia`: its first and its third moment over the second, and the inverses of that and of its mass.
enum { FIRST_RATIO, THIRD_RATIO, PER_MOMENT, PER_MASS };

KERNEL int mobility_entry(int row, int column) {
    return row + column + (row && column);
}

// Fills those of the rows and ghosts, and leaves `surface_count` more standing still.
void slots_load(Slots *slots, const World *world, const int32_t holders[], int32_t surface_count);
void slots_destroy(Slots *slots);

// Takes back the impulses that have been applied since then, and keeps them for the first substep to start from.
void slots_set_impulses_aside(Slots *slots);
// Adds gravity, and the impulses of the previous substep once more: a warm start with no pass over the constraints.
void slots_kick(Slots *slots, const Substep *substep);
void slots_drift(Slots *slots, const Substep *substep);
// Impulses between these two are not repeated. The first returns whether any mobility has changed in the pass.
bool slots_begin_impact(Slots *slots);
void slots_end_impact(Slots *slots);

// Moves the rank's own rows.
void slots_store(const Slots *slots, World *world);
