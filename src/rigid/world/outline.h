// A convex solid as triangles, or in 2D as one polygon, in its own frame. Local.
#pragma once

#include "core/state.h"
#include "rigid/collide/convex.h"

typedef struct {
    Likeness likeness; // without its `trace`
    Vector *points;
} Outline;

Outline outline_create(const Convex *convex);
void outline_destroy(Outline *outline);
