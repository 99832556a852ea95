// The obstacles in their places. Private to obstacles.c and sweeping.c.
#pragma once

#include "scene/movement.h"
#include "scene/obstacles.h"
#include "scene/variation.h"

// The rate of one channel of a motion, for the step to follow.
typedef struct {
    const Movement *motion;
    int channel;
    double size;
    Variation variation; // surveyed when a horizon is first known
} Rate;

typedef struct {
    const Shape *shape;
    const Movement *motion;
    bool shifts, swings;       // whether its offset, and its turn, change the space that it fills
    Kinematics state, earlier; // after the last move, and before
    Pose pose;                 // the same as in `state`, but for a turn that changes nothing
    Rate rates[CHANNEL_COUNT];
} Body;

typedef struct {
    int body;
    Vector shift; // from the body
    unsigned cut; // a bit for each periodic axis along which it is not repeated
} Image;

struct Obstacles {
    Space space;
    Bounds domain;
    Vector period; // 0 along an axis that is not periodic
    int count;
    Body *bodies;
    Shape all;
    Shape *parts;
    Image *images; // one for each part
    double swept;  // in the last move
    size_t part_count, part_capacity, image_capacity;
};

// Makes the parts anew from the bodies' poses.
void obstacles_arrange(Obstacles *obstacles);
// The periodic image of a point that lies in the domain.
Vector obstacles_wrap(const Obstacles *obstacles, const double point[3]);
// From a sample of `all` at such an image.
Nearest obstacles_describe(const Obstacles *obstacles, Vector wrapped, Sample sample);
