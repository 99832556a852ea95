// Reads fields at a point that may lie by a solid, where the grid's own values are poor. Local: each function gives
// one rank's share, and the sum over the ranks is the value.
#pragma once

#include "domain/block.h"
#include "scene/obstacles.h"
#include "scene/vector.h"

typedef struct {
    const Scene *scene;
    const Obstacles *obstacles; // as they stand at `time`
    const Block *block;
    double time;
} Surroundings;

typedef struct {
    Vector point;
    Nearest nearest; // its distance is infinite if no obstacle is near
    double cell;     // the length of a cell along that normal
    int tap_count;   // of the points further out along it that lie in open fluid
} Site;

Site site_locate(const Surroundings *around, Vector point);
double site_value(const Surroundings *around, const Site *site, const Field *field, int component);

// Whether the fluid sticks to that face of the domain.
bool site_face_has_shear(const Domain *domain, int face);
// The viscous traction, over the dynamic viscosity, on the nearest obstacle or such face.
Vector site_wall_strain(const Surroundings *around, Vector point, const Field *velocity);
