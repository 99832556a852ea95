// What the contacts and the joints are told of a substep, and what they report of a pass.
#pragma once

#include "scene/vector.h"
#include "solvers/projected.h"

typedef enum {
    SWEEP_SOFT,   // before the bodies move: constraints give as springs, and push their errors out
    SWEEP_RIGID,  // after they have: it takes back the speed of that push
    SWEEP_IMPACT, // ahead of both, with impulses of its own that start from zero, as contacts rebound
} SweepKind;

typedef struct {
    double start, dt;
    Vector gravity;
    double frequency; // that `softness` has
    Softness softness;
    double forgiveness; // the share of an overlap that is left alone, beyond what its load explains
} Substep;

// The largest on this rank.
typedef struct {
    double residual, penetration; // as in Progress
    double strain;                // how far a load has pressed a constraint in, over the thinner body's thickness
} Findings;
