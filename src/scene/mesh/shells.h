// Which of a mesh's closed parts hold a point, by counting the crossings of a ray.
#pragma once

#include "scene/mesh/surface.h"

// Parts that come nearer than this touch.
static const double CONTACT = 2e-5;

typedef struct {
    Surface surface;
    int32_t *part_of; // by triangle
} Shells;

// Calls `visit` for each part that winds round the point: once where it faces outwards, and -1 times where inwards.
void shells_visit(const Shells *shells, Vector point, void (*visit)(void *context, int32_t part, int winding),
                  void *context);
