// The domain's faces and then the obstacles, under one numbering. Local.
#pragma once

#include "core/state.h"
#include "scene/scene.h"

int scene_surface_count(const Scene *scene);
const char *scene_surface_name(const Scene *scene, int surface);
const Boundary *scene_surface(const Scene *scene, int surface);
// The face of a periodic or missing axis is neither.
bool scene_surface_is_solid(const Scene *scene, int surface);
bool scene_surface_is_open(const Scene *scene, int surface);

// The monitors NAME.force_x, NAME.torque_z and so on of a solid surface, which checkpoints hold too. Torques are about
// the centre of a face, and about the pivot of an obstacle.
void scene_surface_declare_load(const Scene *scene, int surface, double force[3], double torque[3], State *state);
