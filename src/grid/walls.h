// The velocity on and just beyond the faces of the domain, open ones too. Nothing here communicates.
#pragma once

#include "grid/ghosts.h"
#include "grid/settings.h"

typedef struct {
    const Block *block;
    const Domain *domain;
    double viscosity;
    bool is_upwind;                  // which reads a second layer of ghosts
    bool changes;                    // whether any face's velocity uses time
    Samples velocity[FACE_COUNT][3]; // with no values where it is not given
} Walls;

Walls walls_create(const Block *block, const Domain *domain, double viscosity, bool is_upwind);
void walls_destroy(Walls *walls);

// Evaluates the faces' own velocities.
bool walls_update(Walls *walls, double time, Error *error);
// The largest speed of any face that this rank touches, for each component.
void walls_peaks(const Walls *walls, double peaks[3]);

// Zeroes the flow through the closed faces.
void walls_seal(const Walls *walls, real *const field[3]);
// Set the flow through the open faces ahead of a projection. `apertures` may hold NULL.
void walls_let_in(const Walls *walls, real *const field[3], float *const apertures[3], bool is_rate);
// The faces next to the outflow must be valid. Backflow is braked for `dt`.
void walls_let_out(const Walls *walls, real *const field[3], float *const apertures[3], double dt);
// Seals, and sets the ghost values that give each face its condition. The halo must have been exchanged.
void walls_apply(const Walls *walls, real *const velocity[3]);

// Sets the ghosts of the pressure at the open faces.
void walls_bound_pressure(const Walls *walls, real *pressure);
// Continues a pressure in a straight line into all the ghost cells, after an exchange.
void walls_extrapolate(const Walls *walls, real *pressure);
