// The solid of a body, from the text of its shape.
#pragma once

#include "core/memory.h"
#include "rigid/collide/support.h"

typedef struct {
    Arena arena;
    Scope *scope;
    Shape *shape;
    Convex convex;
    Error error; // why it was refused, if it was
} Specimen;

// A mesh is one of corner.obj (a tetrahedron on the axes), cube.obj (which lacks its lid), sheet.obj (flat),
// prism.obj (of 40 sides) and egg.obj (of 266 vertices).
Specimen *specimen_try(int dim, const char *shape);
// It must not be refused.
Specimen *specimen_create(int dim, const char *shape);
void specimen_destroy(Specimen *specimen);

// Of every kind, by dimension; the list ends in NULL.
const char *const *specimen_shapes(int dim);

// By the scene's own account of the shape, when the body is in this frame.
double specimen_distance(const Specimen *specimen, const Frame *frame, Vector point);

Vector scattered_direction(int dim, int index);
Quaternion scattered_turn(int dim, int index);
