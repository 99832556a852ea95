// Triangles that share their vertices, and reading them from STL and OBJ files.
#pragma once

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

typedef struct {
    int32_t vertex_count, count;
    double (*vertices)[3];
    int32_t (*corners)[3]; // indices of vertices
} Triangles;

// The ending of `name` gives the format. Polygons are split, and points and lines are left out; nothing is repaired.
bool triangles_read(const char *name, const char *bytes, size_t length, Triangles *triangles, Error *error);
void triangles_free(Triangles *triangles);
