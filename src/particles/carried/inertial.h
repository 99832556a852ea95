// The `inertial` kind's model. Private to this folder.
#pragma once

#include "particles/carried/carrier.h"
#include "particles/carried/drag.h"
#include "particles/carried/feedback.h"
#include "particles/carried/loading.h"
#include "particles/flight.h"
#include "scene/variation.h"

typedef struct {
    const char *material;
    Sizes *diameter;
    Expression *velocity[3];
    int drag, coupling, at_walls;
} InertialSettings;

// The extremes of all the drops.
typedef struct {
    double speed[3];      // along each axis
    double response_time; // at their present slip
    double gravity[3];    // its size along each axis, less buoyancy
    MeanLoading loading;
} DropMotion;

typedef struct {
    Population population;
    const InertialSettings *settings;
    const Carrier *carrier;
    Flight *flight;
    Column *rate;         // of the drag in the last step; 0 in a new drop
    double unbuoyed;      // the share of a drop's weight that the fluid does not bear
    Variation gravity[3]; // those components that change in time
    int gravity_count;
    DropMotion motion; // as they stand

    // These are for two-way coupling.
    bool pushes;
    Deposit deposit;
    Loading loading;
    Quad *impulse;
} Drops;

// Collective. Gives new drops what they lack, and brings the motion and the loading up to date.
void drops_survey(Drops *drops);
// Local. Moves the drops through part of a step of `whole_dt`, regardless of walls, and deposits their impulse.
void drops_move(Drops *drops, Step part, double whole_dt);

// The cells that the fastest drops cross in unit time, or would by falling through one.
static inline double drops_crossing_rate(const DropMotion *motion, const Lattice *lattice) {
    double rate = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        rate = larger(rate, motion->speed[axis] / lattice->spacing[axis] +
                                sqrt(motion->gravity[axis] / lattice->spacing[axis]));
    return rate;
}
