// A quantity that the flow carries,
//
//     ds/dt + div(u s) = div(kappa grad(s)) + source,
//
// on the cell centres. It takes half a step before the velocity's step and half after it (Strang, 1968). So each half
// has a velocity that is fixed and free of divergence, the buoyancy belongs to the middle of the step, and the whole is
// second order.
#pragma once

#include "domain/samples.h"
#include "grid/settings.h"

struct Flow;

typedef struct {
    const ScalarSettings *settings;
    real *values;                // between the half steps its halo and ghosts are valid
    ScalarCondition *conditions; // by surface
    Samples source, on_faces[FACE_COUNT];
    real *on_cut_cells; // the value or the flux that each one's obstacle gives
    size_t cut_capacity;
    Interval imposed;                       // on this rank: the values of its surfaces
    Interval supply;                        // and the rates of change from the source and the fluxes
    double total, lowest, highest, *fluxes; // monitors; the last by surface
} Scalar;

// scalar.c
void scalar_create(struct Flow *flow, int index);
void scalar_destroy(const struct Flow *flow, Scalar *scalar);
void scalar_declare_state(struct Flow *flow, int index);
void scalar_seed(struct Flow *flow, Scalar *scalar);
// Collective, as are the rest. Evaluates the source and the surfaces, and fills the halo.
void scalar_drive(struct Flow *flow, Scalar *scalar, double time, bool solids_changed);
void scalar_fill_halo(struct Flow *flow, const Scalar *scalar, real *values);
// Adds its buoyancy to the forces that limit the step.
void scalar_add_to_motion(struct Flow *flow, const Scalar *scalar, Motion *motion);
void scalar_measure(struct Flow *flow, Scalar *scalar);
// Local. Of values + change, where the latter may be NULL, over the cells that take part.
Interval scalar_interval(const struct Flow *flow, const real *values, const real *change);

// capacity.c. A cut cell diffuses at most this many times as fast as a whole one.
static const double CUT_STIFFENING = 1.5;
// Collective. For obstacles at rest; one that moves carries the scalar in its solid part too, so its cells stay whole.
void scalars_set_capacities(struct Flow *flow);
// Local. The largest sum over axes of |velocity| / width in a cut cell, over its capacity.
double scalars_cut_crossing_rate(const struct Flow *flow);

// transport.c. Local. Sets `result` to kept * values + dt * (their rate of change by the chosen terms).
typedef enum { TERM_ADVECTION = 1, TERM_DIFFUSION = 2 } ScalarTerms;
void scalar_step_forward(const struct Flow *flow, const Scalar *scalar, unsigned terms, double dt, const real *values,
                         real kept, real *result);

// advance.c. Collective. `is_first` tells which half of the step `span` is.
void scalar_advance(struct Flow *flow, Scalar *scalar, Step span, bool is_first);
