// Checks an STL or OBJ file and rewrites it in its plainest form, for Assimp.
//
// Left to itself, Assimp accepts a file that is cut short, names no line in its errors, opens the material files that
// an OBJ file names, and rounds map coordinates to the half metre.
#pragma once

#include "io/file.h"

typedef struct {
    const char *format; // "stl" or "obj"
    Buffer contents;    // for the caller to free, also after a failure
    double origin[3];   // was subtracted from every vertex
} PlainMesh;

typedef enum { MESH_NONE, MESH_OBJ, MESH_TEXT_STL, MESH_BINARY_STL } MeshForm;

// By the ending of `name`, and the start of an STL file.
MeshForm plain_mesh_form(const char *name, const char *bytes, size_t length);

bool plain_mesh_make(const char *name, const char *bytes, size_t length, PlainMesh *plain, Error *error);
