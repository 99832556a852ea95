// What every model shares: the domain, its boundaries and gravity.
#pragma once

#include "core/option.h"
#include "domain/lattice.h"

typedef enum { BOUNDARY_WALL, BOUNDARY_SLIP, BOUNDARY_STICKY } BoundaryType;

typedef struct {
    int type;
    Expression *velocity[3]; // NULL on a slip wall and on a face that does not exist
} Boundary;

// Face 2 * axis is the low end of an axis, and the next is its high end.
enum { FACE_COUNT = 6 };

typedef struct {
    Size size;
    double origin[3];
    int64_t cells[3];
    unsigned periodic; // a bit for each axis
    Boundary boundaries[FACE_COUNT];
} Domain;

typedef struct {
    Domain domain;
    Expression *gravity[3]; // NULL if the case has none
} Scene;

extern const Option DOMAIN_OPTIONS[];

// The checks that span several keys.
bool scene_validate(const Scene *scene, Error *error);

Lattice domain_lattice(const Domain *domain);
bool domain_has_wall(const Domain *domain, int face);
const char *face_name(int face);
