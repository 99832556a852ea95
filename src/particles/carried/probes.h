// How particles that live on ranks of their own ask the fluid's ranks about it, and give it their impulses. Collective
// unless marked.
//
// For the fluid their drag is a forward Euler step, which is at its best when the step is one over the rate of the
// drag, and unstable from twice that.
#pragma once

#include "domain/post.h"
#include "domain/territories.h"
#include "particles/carried/carrier.h"
#include "particles/carried/feedback.h"

// What a particle sends to the rank that has the fluid round it. The answer takes its place.
typedef struct {
    real position[3], diameter;
    real vector[3]; // its velocity, answered with the fluid's; or an impulse for the fluid
    real resistance;
    int64_t row;
} Probe;

typedef struct {
    const Population *population;
    const Carrier *carrier;
    const FluidOutline *fluid;
    bool has_moving_obstacles;
    Territories owners; // of the fluid
    Post post;
    Deposit deposit;
    int passes[3];    // of smoothing
    Quad *open;       // the volume that obstacles leave, smoothed as a deposit is
    Quad *forces;     // an impulse, and how fast the drag grows with the slip
    double drag_rate; // the fastest at which the fluid is slowed anywhere
} Probes;

// Local. It must not be moved.
void probes_create(Probes *probes, const Population *population, const Carrier *carrier);
void probes_destroy(Probes *probes);
// Smooths deposits enough for two points to see each other with a weight of this standard deviation.
void probes_spread(Probes *probes, double spread);

// Local. Writes to the post, for the rank that has the fluid at `place`, whose last entry is the diameter. That of
// `vector` is the resistance.
void probes_send(Probes *probes, int64_t row, const Quad *place, const Quad *vector);

// A register of the probes that have been delivered. Lanes past the last repeat it, without vector or resistance.
typedef struct {
    size_t parcel, next;
    Probe *probes;
    int count;
    Wide position[3], diameter, vector[3], resistance;
    Footprints at;
} ProbeLanes;

// Local. Walks them all:  for (ProbeLanes lanes = {0}; probes_next(probes, &lanes);)
bool probes_next(const Probes *probes, ProbeLanes *lanes);
// Local. Answers with the fluid's velocity, which it also leaves in `flow`.
void probes_answer(const Probes *probes, const ProbeLanes *lanes, double time, Wide flow[3]);

// Delivers the probes, and adds their vectors and resistances to the forces.
void probes_deposit(Probes *probes);
// Gives each rank the forces in its cells, smoothed. The next two need that.
void probes_collect(Probes *probes);
void probes_find_drag_rate(Probes *probes);
// Clears the forces.
void probes_push_fluid(Probes *probes);

// The rest are local, and go by the drag's rate.
double probes_step_limit(const Probes *probes);
// A flow that starts suddenly can outgrow the step that was chosen for it. The drag is then held back to this share.
double probes_share_of_drag(const Probes *probes, Step step);
// Refuses a fixed step that is too long for the drag of `what`.
bool probes_check_step(const Probes *probes, const char *what, Error *error);
