// Triangles from a file, at rest as they are given. Their edges stretch, and the corners that face each other across an
// edge bend. Where the case gives a stiffness for shear, two triangles that make a near rectangle are a quad, whose
// diagonals both shear. Readers split quads, and STL has none, so they are told by their shape.
#include "particles/springs/patterns/pattern.h"

#include "scene/mesh/edges.h"
#include "scene/mesh/facet.h"
#include "scene/mesh/mesh.h"

#include <stdlib.h>

// Of the angles that face a quad's diagonal: those from 70 to 110 degrees.
static const double WIDEST_COSINE = 0.342;

const Option MESH_PATTERN_OPTIONS[] = {
    MESH_FILE_OPTIONS(MeshPattern, file, scale, rotation, offset),
    THICKNESS_OPTION("Its nodes are balls of this diameter to walls and obstacles. In 3D it gives the mass too."),
    {0},
};

typedef struct {
    double area, edge_sum;
    int edge_count, tie_count;
    int64_t first_tie;
} Vertex;

typedef struct Fabric {
    Triangles triangles;
    int32_t *rings; // of the sides on each edge
    bool seeks_quads;
    Vertex *vertices;
    Tie *ties; // NULL while they are counted
} Fabric;

static double distance_between(const Triangles *triangles, int32_t a, int32_t b) {
    return vector_distance(vertex_of(triangles, a), vertex_of(triangles, b));
}

static double side_length(const Triangles *triangles, int32_t side) {
    return distance_between(triangles, side_start(triangles, side), side_end(triangles, side));
}

static bool is_hypotenuse(const Triangles *triangles, int32_t side) {
    const int32_t apex = side_apex(triangles, side);
    const double a = distance_between(triangles, apex, side_start(triangles, side)),
                 b = distance_between(triangles, apex, side_end(triangles, side)), c = side_length(triangles, side);
    return c > a && c > b && fabs(a * a + b * b - c * c) < 2 * a * b * WIDEST_COSINE;
}

static bool is_diagonal(const Fabric *fabric, int32_t side) {
    const int32_t other = fabric->rings[side];
    return fabric->seeks_quads && other != side && fabric->rings[other] == side &&
           is_hypotenuse(&fabric->triangles, side) && is_hypotenuse(&fabric->triangles, other);
}

// Each edge has one such side.
static bool stands_for_edge(const Fabric *fabric, int32_t side) {
    return fabric->rings[side] >= side;
}

static void add_tie(const Fabric *fabric, TieKind kind, int32_t owner, int32_t partner, int32_t third) {
    Vertex *vertex = &fabric->vertices[owner];
    if (fabric->ties)
        fabric->ties[vertex->first_tie + vertex->tie_count] =
            (Tie){kind, partner, third, distance_between(&fabric->triangles, owner, partner)};
    vertex->tie_count++;
}

// The first of its sides that has a spring names the triangle.
static void tie_triangle(const Fabric *fabric, int32_t triangle) {
    const Triangles *triangles = &fabric->triangles;
    bool is_named = false;
    for (int32_t side = 3 * triangle; side < 3 * triangle + 3; side++) {
        const int32_t apex = side_apex(triangles, side), other = fabric->rings[side];
        const bool shears = is_diagonal(fabric, side);
        if (stands_for_edge(fabric, side)) {
            add_tie(fabric, shears ? TIE_SHEAR : TIE_STRETCH, side_start(triangles, side), side_end(triangles, side),
                    is_named ? NO_NODE : apex);
            is_named = true;
        }
        if (other < side || fabric->rings[other] != side)
            add_tie(fabric, shears ? TIE_SHEAR : TIE_BEND, apex, side_apex(triangles, other), NO_NODE);
    }
    const int32_t *corners = triangles->corners[triangle];
    if (!is_named)
        add_tie(fabric, TIE_IDLE, corners[0], corners[1], corners[2]);
}

// Once to count them, and once to list them.
static void tie_all(Fabric *fabric) {
    for (int32_t triangle = 0; triangle < fabric->triangles.count; triangle++)
        tie_triangle(fabric, triangle);
    int64_t count = 0;
    for (Vertex *vertex = fabric->vertices; vertex < fabric->vertices + fabric->triangles.vertex_count; vertex++) {
        vertex->first_tie = count;
        count += vertex->tie_count;
        vertex->tie_count = 0;
    }
    fabric->ties = ALLOCATE(Tie, count);
    for (int32_t triangle = 0; triangle < fabric->triangles.count; triangle++)
        tie_triangle(fabric, triangle);
}

// The corners of a triangle, or of a quad, get equal parts of its area. Returns whether it is half of a quad.
static bool share_out(const Fabric *fabric, int32_t triangle) {
    const Triangles *triangles = &fabric->triangles;
    const Facet facet = facet_of(triangles, triangle);
    int32_t fourth = NO_NODE;
    for (int32_t side = 3 * triangle; side < 3 * triangle + 3; side++)
        if (is_diagonal(fabric, side))
            fourth = side_apex(triangles, fabric->rings[side]);
        else if (stands_for_edge(fabric, side))
            for (int end = 0; end < 2; end++) {
                Vertex *vertex = &fabric->vertices[(end ? side_end : side_start)(triangles, side)];
                vertex->edge_sum += side_length(triangles, side);
                vertex->edge_count++;
            }
    const int count = fourth == NO_NODE ? 3 : 4;
    for (int k = 0; k < count; k++)
        fabric->vertices[k < 3 ? triangles->corners[triangle][k] : fourth].area += facet_area(&facet) / count;
    return fourth != NO_NODE;
}

// In place, and without the vertices that no triangle uses.
static Triangles put_in_place(const MeshPattern *mesh, const Triangles *read) {
    Triangles placed = {0};
    int32_t *numbers = ALLOCATE(int32_t, read->vertex_count); // each plus one
    for (int32_t triangle = 0; triangle < read->count; triangle++) {
        const int32_t *corners = read->corners[triangle];
        for (int k = 0; k < 3; k++) {
            Vector point = vertex_of(read, corners[k]);
            for (int axis = 0; axis < 3; axis++)
                point.at[axis] *= mesh->scale.at[axis];
            if (!numbers[corners[k]])
                numbers[corners[k]] =
                    1 + triangles_add_vertex(&placed, vector_add(mesh_turn(point, mesh->rotation.at), mesh->offset).at);
        }
        triangles_add(&placed, numbers[corners[0]] - 1, numbers[corners[1]] - 1, numbers[corners[2]] - 1);
    }
    free(numbers);
    return placed;
}

static bool read_fabric(MeshPattern *mesh, const char *key, int dim, Error *error) {
    Triangles read;
    Error cause = {0};
    if (triangles_read(mesh->file.path, mesh->file.bytes, mesh->file.length, &read, &cause) && !read.count)
        error_set(&cause, STATUS_INPUT, "%s holds no triangles", mesh->file.path);
    for (int32_t vertex = 0; dim == 2 && vertex < read.vertex_count; vertex++)
        if (read.vertices[vertex][2] != 0)
            error_set(&cause, STATUS_INPUT, "a 2D case needs z = 0, and %s has a vertex at %s", mesh->file.path,
                      text_point(read.vertices[vertex], 3).text);
    Fabric *fabric = mesh->fabric = ALLOCATE(Fabric, 1);
    *fabric = (Fabric){put_in_place(mesh, &read), .seeks_quads = mesh->pattern.has_shear};
    triangles_free(&read);
    if (cause.status != STATUS_OK)
        return error_at_key(error, key, "%s", cause.message);
    fabric->rings = edges_link(&fabric->triangles);
    free(edges_drop_copies(&fabric->triangles, &fabric->rings));
    fabric->vertices = ALLOCATE(Vertex, fabric->triangles.vertex_count);
    return true;
}

static bool survey(Pattern *pattern, const Fabric *fabric, const char *key, Error *error) {
    pattern->dim = 2;
    pattern->count = fabric->triangles.vertex_count;
    pattern->shortest = INFINITY;
    for (int32_t id = 0; id < pattern->count; id++) {
        const Vertex *vertex = &fabric->vertices[id];
        if (!(vertex->area > FLT_EPSILON * pow(vertex->edge_sum / vertex->edge_count, 2)))
            return error_at_key(error, key, "the triangles at %s have no area, so that node would have no mass",
                                text_point(fabric->triangles.vertices[id], 3).text);
        for (int64_t i = vertex->first_tie; i < vertex->first_tie + vertex->tie_count; i++) {
            pattern->shortest = smaller(pattern->shortest, fabric->ties[i].length);
            pattern->longest = larger(pattern->longest, fabric->ties[i].length);
        }
    }
    return true;
}

static bool prepare(Pattern *pattern, const char *key, int dim, Error *error) {
    MeshPattern *mesh = (MeshPattern *)pattern;
    const Text file_key = text_format("%s.mesh.file", key);
    for (int axis = 0; axis < dim; axis++) {
        if (mesh->scale.at[axis] == 0)
            return error_at_key(error, text_format("%s.mesh.scale", key).text, "must not be 0");
        if (dim == 2 && mesh->rotation.at[axis] != 0)
            return error_at_key(error, text_format("%s.mesh.rotation", key).text, "would turn it out of the plane");
    }
    if (!read_fabric(mesh, file_key.text, dim, error))
        return false;
    bool has_quads = false;
    for (int32_t triangle = 0; triangle < mesh->fabric->triangles.count; triangle++)
        has_quads |= share_out(mesh->fabric, triangle);
    if (pattern->has_shear && !has_quads)
        return error_at_key(error, text_format("%s.stiffness.shear", key).text,
                            "is for the diagonals of quads, and this mesh has none. Triangles keep their shape by "
                            "stretch alone, so leave it out");
    tie_all(mesh->fabric);
    return survey(pattern, mesh->fabric, file_key.text, error);
}

static Vector place(const Pattern *pattern, int64_t id) {
    return vertex_of(&((const MeshPattern *)pattern)->fabric->triangles, (int32_t)id);
}

static void describe(const Pattern *pattern, int64_t id, NodeShare *share) {
    const Fabric *fabric = ((const MeshPattern *)pattern)->fabric;
    const Vertex *vertex = &fabric->vertices[id];
    *share = (NodeShare){vertex->area, vertex->edge_sum / vertex->edge_count, .tie_count = vertex->tie_count,
                         .ties = fabric->ties + vertex->first_tie};
}

static void destroy(Pattern *pattern) {
    Fabric *fabric = ((MeshPattern *)pattern)->fabric;
    if (!fabric)
        return;
    triangles_free(&fabric->triangles);
    free(fabric->rings);
    free(fabric->vertices);
    free(fabric->ties);
    free(fabric);
}

const PatternKind MESH_PATTERN = {"mesh", prepare, place, describe, destroy};
