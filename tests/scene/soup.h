// Loose triangles for the mesh tests, the files that hold them, and the exact distances to compare with.
#pragma once

#include "io/file.h"
#include "scene/mesh/facet.h"
#include "scene/mesh/mesh.h"

// Starts zeroed.
typedef struct {
    Facet *at;
    size_t count, capacity;
} Soup;

static const MeshSettings AS_IT_IS = {.scale = {1, 1, 1}};

void soup_add(Soup *soup, Facet facet);
// Face 2 * axis + side of a box, as `cuts` by `cuts` squares.
void soup_add_face(Soup *soup, Bounds box, int face, int cuts);
void soup_add_box(Soup *soup, Bounds box, int cuts);
// Of 12 cuts^2 triangles.
void soup_add_sphere(Soup *soup, Vector centre, double radius, int cuts);
void soup_flip(Soup *soup, size_t first, size_t count);

// These release the soup.
Buffer soup_as_binary(Soup *soup);
Buffer soup_as_text(Soup *soup);

// These release the file.
Mesh *mesh_of(const char *name, Buffer file, const MeshSettings *settings);
void check_refused(const char *name, Buffer file, const MeshSettings *settings, const char *words);

double box_distance(Bounds box, Vector point);

// Compares distances, normals and clearances at random points of the region, and at those of a lattice of quarters,
// which fall on faces, edges and corners. Then destroys the mesh.
void check_mesh(Mesh *mesh, Bounds region, double (*exact)(Vector point), double tolerance);
