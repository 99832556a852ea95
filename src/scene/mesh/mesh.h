// A solid bounded by triangles, as a signed distance. Local, and the same on every rank. Three dimensions only.
#pragma once

#include "core/error.h"
#include "scene/mesh/facet.h"

typedef struct Mesh Mesh;

// A vertex of the file is scaled, turned about the x, y and z axes in that order, and then offset.
typedef struct {
    double scale[3];    // none zero
    double rotation[3]; // in degrees
    double offset[3];
    double thickness; // of the open parts, after scaling; 0 refuses them
    bool may_be_open; // keeps them all the same, for one who wants only the triangles
} MeshSettings;

// The keys that name a file and put it in place, as rows for these members of a struct.
// clang-format off
#define MESH_FILE_OPTIONS(type, file, scale, rotation, offset) \
    {"file", OPTION_FILE, offsetof(type, file), .required = true, .help = "An STL or OBJ file."}, \
    {"scale", OPTION_VECTOR, offsetof(type, scale), "1", .may_be_uniform = true, \
     .help = "What its coordinates are multiplied by, as 0.001 for millimetres. A negative entry mirrors it."}, \
    {"rotation", OPTION_VECTOR, offsetof(type, rotation), "0", .unit = "degrees", \
     .help = "Its turns about the x, y and z axes, in that order."}, \
    {"offset", OPTION_VECTOR, offsetof(type, offset), "0", .unit = "length", \
     .help = "Where the file's origin goes."}
// clang-format on

// About the x, y and z axes, in that order.
Vector mesh_turn(Vector vector, const double degrees[3]);

// From the contents of an STL or OBJ file, which need not outlive the call. `name` ends in the format, and starts
// every message. Returns NULL on failure.
Mesh *mesh_create(const char *name, const char *bytes, size_t length, const MeshSettings *settings, Error *error);
void mesh_destroy(Mesh *mesh);

Bounds mesh_bounds(const Mesh *mesh);

// Negative inside. `normal` is of unit length, out of the solid.
double mesh_distance(const Mesh *mesh, const double point[3], double normal[3]);

// Whether no surface comes within `radius` of the point; if so, `inside` is set. It may say no for lack of knowledge.
bool mesh_is_clear(const Mesh *mesh, const double point[3], double radius, bool *inside);

// Visits at least the triangles that come within `reach` of the point.
void mesh_visit(const Mesh *mesh, Vector point, double reach, FacetVisit *visit, void *context);

// For drawing: in place, and anticlockwise from outside; open parts have no thickness. They belong to the mesh.
const Triangles *mesh_triangles(const Mesh *mesh);
