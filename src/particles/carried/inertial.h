// The `inertial` kind's model. Private to this folder.
#pragma once

#include "particles/carried/carrier.h"
#include "particles/carried/drag.h"
#include "particles/carried/feedback.h"
#include "particles/carried/loading.h"
#include "particles/drives.h"
#include "particles/flight.h"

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
    Column *rate;    // of the drag in the last step; 0 in a new drop
    double unbuoyed; // the share of a drop's weight that the fluid does not bear
    Trend gravity;
    DropMotion motion; // as they stand

    // These are for two-way coupling.
    bool is_two_way;
    Deposit deposit;
    Loading loading;
    Quad *impulse;
} Drops;

// Collective. Gives new drops what they lack, and brings the motion and the loading up to date.
void drops_survey(Drops *drops);
// Local. The next survey then works out each rate of drag anew.
void drops_forget_drag(Drops *drops);
// Local. Moves the drops through part of a step of `whole_dt`, regardless of walls, and deposits their impulse.
void drops_move(Drops *drops, Step part, double whole_dt);
