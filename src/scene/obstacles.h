// The scene's obstacles, as they stand at one time. Local, and the same on every rank.
#pragma once

#include "scene/scene.h"

typedef struct Obstacles Obstacles;

// They start as at time zero. The scene must outlive them.
Obstacles *obstacles_create(const Scene *scene);
void obstacles_destroy(Obstacles *obstacles);

// Fails, naming the key, if a motion is not finite.
bool obstacles_move(Obstacles *obstacles, double time, Error *error);

// The surface that is nearest to a point, through periodic faces too. Where obstacles overlap, the deepest.
typedef struct {
    double distance;  // negative inside
    double normal[3]; // of unit length, out of the solid
    int obstacle;
    double point[3]; // the point's periodic image that lies by that obstacle
} Nearest;

Nearest obstacles_nearest(const Obstacles *obstacles, const double point[3]);
// Whether no surface comes within `radius` of the point. It may say no for lack of knowledge, but is quick to say yes
// far from any. `inside` then tells which obstacle holds the point; -1 for none.
bool obstacles_are_clear(const Obstacles *obstacles, const double point[3], double radius, int *inside);

// An obstacle's rigid motion: the velocity at x is velocity + spin x (x - pivot).
typedef struct {
    double pivot[3], velocity[3], spin[3]; // torques are taken about the pivot
} Twist;

Twist obstacles_twist(const Obstacles *obstacles, int obstacle);

// Whether the space that it fills ever changes, which it does not for a sphere or cylinder that spins in place.
bool obstacles_sweeps(const Obstacles *obstacles, int obstacle);

// The longest step from `time`, up to `dt`, that follows every motion and moves no sweeping surface inside the domain
// further than `distance`. `horizon` is the length of the run. A function of its arguments and the case alone.
double obstacles_step_limit(const Obstacles *obstacles, double time, double dt, double distance, double horizon);
