// A prescribed rigid motion: a turn about a line through the body, and then an offset. Local.
#pragma once

#include "core/option.h"
#include "scene/spline.h"
#include "scene/vector.h"

// The offsets along the axes come first.
enum { CHANNEL_ANGLE = 3, CHANNEL_COUNT };

typedef struct Movement {
    Expression *formulas[CHANNEL_COUNT]; // a channel has one of these, a spline, or neither
    Spline splines[CHANNEL_COUNT];
    struct {
        bool enabled;
        Vector centre, axis;
        Expression *angle;
    } rotation;
    List keyframes;
} Movement;

// For the row of an OPTION_INDIRECT. Release what it reads with movement_destroy().
#define HOLDS_MOVEMENT .table = MOVEMENT_OPTIONS, .item_size = sizeof(Movement), .finish = movement_finish
extern const Option MOVEMENT_OPTIONS[];
bool movement_finish(void *section, const char *key, int dim, Error *error);
void movement_destroy(Movement *movement);

// Whether a channel ever changes.
bool movement_varies(const Movement *movement, int channel);
// Angles are in radians. `size` is a change in the channel that counts as large.
double movement_rate(const Movement *movement, int channel, double time, double size);

typedef struct {
    Pose pose;
    Vector velocity, spin;
    double angle;
} Kinematics;

// `size` is that of the domain. Fails, naming the key, if an expression is not finite.
bool movement_at(const Movement *movement, double time, double size, Kinematics *state, Error *error);
