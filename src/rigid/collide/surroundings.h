// The walls and obstacles as rigid bodies meet them. Points count from the domain's origin. Local.
#pragma once

#include "rigid/collide/manifold.h"
#include "scene/barriers.h"

typedef struct Surroundings Surroundings;

// The scene and the barriers must outlive them.
Surroundings *surroundings_create(const Scene *scene, Barriers *barriers);
void surroundings_destroy(Surroundings *surroundings);

// Puts the surfaces where they are at `start`, from where they move on until `end`.
bool surroundings_pass(Surroundings *surroundings, double start, double end, Error *error);

// The body is the manifold's first solid.
typedef struct {
    Manifold manifold;
    int surface;
} Meeting;

enum { MOST_MEETINGS = 24 };

// Each separate patch in which a surface comes within `margin` of a body, or may sweep that close by the end. Returns
// how many.
int surroundings_meet(Surroundings *surroundings, const Convex *convex, const Frame *frame, double margin,
                      Meeting meetings[MOST_MEETINGS]);

// What a surface does at one of its points.
typedef struct {
    Touch touch;         // with the velocity at the start
    Vector acceleration; // the mean until the end
} SurfaceMotion;

SurfaceMotion surroundings_motion(const Surroundings *surroundings, int surface, Vector point, Vector normal);
