// The scene's obstacles, as they stand at one time. Local, and the same on every rank.
#pragma once

#include "scene/scene.h"
#include "scene/shapes/shape.h"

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
// The same, but quicker if that surface is `reach` or more away: the distance is then just some such length.
Nearest obstacles_nearest_within(const Obstacles *obstacles, const double point[3], double reach);
// Whether no surface comes within `radius` of the point. It may say no for lack of knowledge, but is quick to say yes
// far from any. `inside` then tells which obstacle holds the point; -1 for none.
bool obstacles_are_clear(const Obstacles *obstacles, const double point[3], double radius, int *inside);

// An obstacle in one of the places where it is seen.
typedef struct {
    int obstacle;
    const Shape *shape; // as the case gives it
    const Pose *pose;
    Vector point;  // the periodic image of the point that was asked about
    Bounds region; // where it exists, as periodic faces may cut it
} Appearance;

// Visits each that may come within `reach` of the point.
void obstacles_visit(const Obstacles *obstacles, Vector point, double reach,
                     void (*visit)(void *context, const Appearance *appearance), void *context);

// A box that holds them all, with their periodic images, and one that holds one, without.
Bounds obstacles_bounds(const Obstacles *obstacles);
Bounds obstacles_bounds_of(const Obstacles *obstacles, int obstacle);

// An obstacle's rigid motion: the velocity at x is velocity + spin x (x - pivot).
typedef struct {
    double pivot[3], velocity[3], spin[3]; // torques are taken about the pivot
} Twist;

Twist obstacles_twist(const Obstacles *obstacles, int obstacle);

// Whether the space that it fills ever changes, which it does not for a sphere or cylinder that spins in place.
bool obstacles_sweeps(const Obstacles *obstacles, int obstacle);

// A bound on the present speed of its surface inside the domain, with or without any spinning in place.
double obstacles_speed(const Obstacles *obstacles, int obstacle, bool with_spinning);

// The longest step from `time`, up to `dt`, that follows every motion and moves no sweeping surface inside the domain
// further than `distance`. `horizon` is the length of the run. A function of its arguments and the case alone.
double obstacles_step_limit(const Obstacles *obstacles, double time, double dt, double distance, double horizon);

// The rest look back over the last move, as if each obstacle had shifted and turned evenly during it. `share` is how
// much of it has passed.
enum { ANY_OBSTACLE = -1 };
Nearest obstacles_nearest_between(const Obstacles *obstacles, int obstacle, Vector point, double share);
// A bound on how far any surface has swept through the domain.
double obstacles_swept_distance(const Obstacles *obstacles);

// The part of a move that changes the space which an obstacle fills: a turn about the pivot, and the pivot's offset.
typedef struct {
    Vector offset, axis;
    double angle;
} Displacement;

// What the point of an obstacle that is at `place` then does.
typedef struct {
    Vector arm;         // from the pivot, then
    Vector first, last; // its velocities
    Vector shift;       // from where it starts to where it ends
    Displacement sweep;
} Passage;

Passage obstacles_passage(const Obstacles *obstacles, int obstacle, Vector place, double share);
