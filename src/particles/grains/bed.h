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

#include "domain/post.h"
#include "particles/carried/carrier.h"
#include "particles/carried/feedback.h"

// The resistance of a grain on its own, over density V / d.
static const double BED_LONE_RESISTANCE = 0.75;

// What a grain sends to the rank that has the fluid round it. The answer takes its place.
typedef struct {
    real position[3], diameter;
    real vector[3];  // its velocity, answered with the fluid's; or an impulse for the fluid
    real resistance; // sent as 1 if the grain pushes the fluid, and 0 if not
    int64_t row;
} Probe;

typedef struct {
    const Carrier *carrier;
    const FluidOutline *fluid;
    bool has_moving_obstacles;
    Deposit deposit;
    int passes[3]; // of smoothing
    Quad *open;    // the volume that obstacles leave, smoothed as that of the grains is
    // These are zero between calls.
    Quad *solid;  // the grains' volume; that times the solid fraction
    Quad *forces; // an impulse, or how fast the drag grows with the slip
} Bed;

// Local. Refuses cells too small for grains of this diameter.
bool bed_check_cells(const Lattice *lattice, double diameter, Error *error);
// Local. It must not be moved.
void bed_create(Bed *bed, ParticleCase source, Team *team, const Carrier *carrier);
void bed_destroy(Bed *bed);

// The rest are collective. This one fits the smoothing to the largest grain.
void bed_prepare(Bed *bed, double diameter);
// Answers the probes with the fluid at `time`. Returns the fastest rate at which they slow that in any of this rank's
// cells.
double bed_answer(Bed *bed, const Parcels *probes, double time);
void bed_push_fluid(Bed *bed, const Parcels *probes);

// The two terms in the bracket.
KERNEL Wide bed_inertial_term(const Wide slip[3]) {
    return (real)0.63 * wide_sqrt(wide_sqrt(wide_dot(slip, slip)));
}

KERNEL Wide bed_viscous_term(Wide diameter, double viscosity) {
    return (real)4.8 * wide_sqrt((real)viscosity / diameter);
}
