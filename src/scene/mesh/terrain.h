// The ground below a grid of heights, as a signed distance. Local, and the same on every rank.
//
// Heights stand at the centres of the file's cells and are joined by triangles. Past the outermost centres the ground
// keeps the height of the nearest one, without end. Up is z; in 2D it is y, and the grid must have a single row.
#pragma once

#include "core/error.h"
#include "scene/mesh/facet.h"

typedef struct Terrain Terrain;

// Map coordinates and heights are scaled and then offset. By the axes of the case, so 2D uses two of each.
typedef struct {
    int dim;
    double scale[3]; // positive
    double offset[3];
} TerrainSettings;

// From the contents of an ESRI ASCII grid, which need not outlive the call. `name` starts every message. Returns NULL
// on failure.
Terrain *terrain_create(const char *name, const char *bytes, size_t length, const TerrainSettings *settings,
                        Error *error);
void terrain_destroy(Terrain *terrain);

// The box of the file's cells and heights. The solid goes on below it and to every side.
Bounds terrain_bounds(const Terrain *terrain);

// Negative below the ground. `normal` is of unit length, out of the solid.
double terrain_distance(const Terrain *terrain, const double point[3], double normal[3]);

// Whether no surface comes within `radius` of the point; if so, `inside` is set.
bool terrain_is_clear(const Terrain *terrain, const double point[3], double radius, bool *inside);

// Visits at least the triangles that come within `reach` of the point. In 2D each is a side of the profile, from its
// first corner to its second, and the third lies off the plane.
void terrain_visit(const Terrain *terrain, Vector point, double reach, FacetVisit *visit, void *context);
