// Grains as the fluid's ranks see them: how densely they lie, and so how hard the fluid drags on each.
//
// The fluid's velocity U is the volume flux of the mixture, so w = U - v is the slip past a grain times the void
// fraction e. Di Felice's (1994) drag, with the grain's share of the pressure gradient that the drag sets up, is
//
//     F = (3/4) (density V / d) e^-(1 + chi) (0.63 sqrt(|w|) + 4.8 sqrt(nu / d))^2 w,
//     chi = 3.7 - 0.65 exp(-(1.5 - log10(Re))^2 / 2),      Re = |w| d / nu.
//
// All before the bracket is the grain's resistance.
#pragma once

#include "particles/carried/probes.h"

// The resistance of a grain on its own, over density V / d.
static const double BED_LONE_RESISTANCE = 0.75;

typedef struct {
    Probes probes;
    Quad *solid; // the grains' volume; that times the solid fraction. It is zero between calls.
} Bed;

// Local. Refuses cells too small for grains of this diameter.
bool bed_check_cells(const Lattice *lattice, double diameter, Error *error);
// Local. It must not be moved.
void bed_create(Bed *bed, const Population *population, const Carrier *carrier);
void bed_destroy(Bed *bed);

// Collective. Answers the probes that have been sent with the fluid at `time` and their resistances, which come as 1 if
// a grain pushes the fluid and 0 if not. Finds the drag's rate too. `diameter` is that of the largest grain.
void bed_answer(Bed *bed, double diameter, double time);

// The two terms in the bracket.
KERNEL Wide bed_inertial_term(const Wide slip[3]) {
    return (real)0.63 * wide_sqrt(wide_sqrt(wide_dot(slip, slip)));
}

KERNEL Wide bed_viscous_term(Wide diameter, double viscosity) {
    return (real)4.8 * wide_sqrt((real)viscosity / diameter);
}
