// The velocity on and just beyond the walls. Nothing here communicates.
#pragma once

#include "domain/samples.h"
#include "scene/scene.h"

typedef struct {
    const Block *block;
    bool touches[FACE_COUNT];       // this rank
    Samples sliding[FACE_COUNT][3]; // with no values across a wall and on a slip wall
} Walls;

Walls walls_create(const Block *block, const Domain *domain);
void walls_destroy(Walls *walls);

// Evaluates the walls' own velocities.
bool walls_update(Walls *walls, double time, Error *error);
// The largest speed of any wall that this rank touches, for each component.
void walls_peaks(const Walls *walls, double peaks[3]);

// Zeroes the flow through the walls.
void walls_seal(const Walls *walls, real *const field[3]);
// Also sets the ghost values that give each wall its tangential condition. The halo must have been exchanged.
void walls_apply(const Walls *walls, real *const velocity[3]);
// Continues a cell-centred field in a straight line into the ghost cells, after an exchange.
void walls_extrapolate(const Walls *walls, real *values);
