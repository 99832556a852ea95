// Triangles that share their vertices, and reading them from STL and OBJ files.
#pragma once

#include "core/error.h"

#include <stddef.h>
#include <stdint.h>

// Starts zeroed.
typedef struct {
    int32_t vertex_count, count;
    double (*vertices)[3];
    int32_t (*corners)[3]; // indices of vertices
    size_t vertex_capacity, capacity;
} Triangles;

// The ending of `name` gives the format. Polygons are split and equal vertices joined; nothing else is repaired.
bool triangles_read(const char *name, const char *bytes, size_t length, Triangles *triangles, Error *error);
// Roughly, in bytes, beside the contents. Zero if the name is not that of a mesh.
double triangles_memory_to_read(const char *name, const char *bytes, size_t length);
void triangles_free(Triangles *triangles);

// Returns its index. `vertex` must not be one of their own.
int32_t triangles_add_vertex(Triangles *triangles, const double vertex[3]);
// One that repeats a corner is left out.
void triangles_add(Triangles *triangles, int32_t a, int32_t b, int32_t c);
