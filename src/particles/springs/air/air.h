// The air round sheets and ropes: still, prescribed, or the case's fluid. Its part in a pass is in outside.h. Local.
#pragma once

#include "particles/carried/feedback.h"
#include "particles/springs/cloth.h"

typedef struct {
    double density;
    Expression *wind[3];
    double coefficient, friction;
} DragSettings;

typedef struct {
    DragSettings *drag; // NULL unless the case gives it
    int coupling;
} AirSettings;

extern const Option DRAG_OPTIONS[];

// The rows for a set whose AirSettings are at this offset.
// clang-format off
#define AIR_OPTIONS(at)                                                                                                \
    {"drag", OPTION_INDIRECT, (at) + offsetof(AirSettings, drag), .table = DRAG_OPTIONS,                               \
     .item_size = sizeof(DragSettings), .help = "The air round the set. Without this or a `fluid` there is none."},    \
    {"coupling", OPTION_CHOICE, (at) + offsetof(AirSettings, coupling), "one_way", .choice = coupling_name,            \
     .help = "With two_way a fluid gets the momentum that drag takes from the nodes."}
// clang-format on

// Checks a set against the fluid, or the lack of one, and adds to its plan.
bool air_plan(ParticleCase source, const AirSettings *own, const char *key, SetPlan *plan, Error *error);
// What acts on a set, with the fluid's density if there is a fluid. The density is 0 where there is no air.
DragSettings air_drag(ParticleCase source, const AirSettings *own);

// What the air needs to know of a set.
typedef struct {
    const AirSettings *settings;
    bool is_rope;
    double thickness, density;
} Exposure;

typedef struct Air Air;

// Takes one exposure for each set, and adds monitors. NULL if no set has air.
Air *air_create(Cloth *cloth, const struct Carrier *carrier, const Exposure exposures[]);
void air_destroy(Air *air);
// The same on every rank. The longest step, up to `dt`, that follows the wind and in which a fluid can follow the drag.
double air_step_limit(const Cloth *cloth, double dt);
