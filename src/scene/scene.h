// What every model shares: the domain, its boundaries, obstacles, materials and gravity.
#pragma once

#include "core/option.h"
#include "domain/lattice.h"
#include "scene/pushes.h"

typedef enum { BOUNDARY_WALL, BOUNDARY_SLIP, BOUNDARY_STICKY, BOUNDARY_INFLOW, BOUNDARY_OUTFLOW } BoundaryType;

// One of the two is given.
typedef struct {
    Expression *value;
    Expression *flux; // into the fluid, per area
} ScalarCondition;

// A face of the domain, or the surface of an obstacle.
typedef struct {
    int type;
    Expression *velocity[3]; // NULL on slip, outflow and missing faces, and on an obstacle if it is zero
    Named scalars;           // of ScalarCondition
    const char *material;    // NULL if it is made of whatever touches it
    double friction;         // NaN unless it replaces that of the materials
} Boundary;

static inline bool boundary_is_open(const Boundary *boundary) {
    return boundary->type == BOUNDARY_INFLOW || boundary->type == BOUNDARY_OUTFLOW;
}

typedef struct {
    struct Shape *shape;
    struct Movement *motion; // NULL if it has none
    Boundary surface;        // its velocity adds to that of the motion
} Obstacle;

// Face 2 * axis is the low end of an axis, and the next is its high end.
enum { FACE_COUNT = 6 };

// One of the two strengths is given; the other is NaN.
typedef struct {
    bool enabled;
    double tanh, sinh, about;
} AxisStretch;

typedef struct {
    bool enabled;
    AxisStretch axes[3];
} Stretch;

typedef struct {
    Size size;
    double origin[3];
    int64_t cells[3];
    unsigned periodic; // a bit for each axis
    Stretch stretch;
    Boundary boundaries[FACE_COUNT];
} Domain;

typedef struct {
    Domain domain;
    Expression *gravity[3]; // NULL if the case has none
    Named obstacles;        // of Obstacle
    Named materials;        // of Material
    List material_pairs;    // of MaterialPair
    int64_t seed;
    Pushes pushes; // none unless a program calls the library
} Scene;

extern const Option DOMAIN_OPTIONS[], OBSTACLE_OPTIONS[];
// The `finish` of an obstacle's section.
bool obstacle_finish(void *section, const char *key, int dim, Error *error);
// Whether its shape, and its motion at time zero, are finite.
bool obstacle_check(const Obstacle *obstacle, const Domain *domain, Error *error);

// The checks that span several keys.
bool scene_validate(const Scene *scene, Error *error);
// Also of one that was read in part.
void scene_destroy(Scene *scene);

Lattice domain_lattice(const Domain *domain);
// Whether the face exists, open or not.
bool domain_has_face(const Domain *domain, int face);
const char *face_name(int face);
// NULL past z.
const char *axis_name(int index);
