// The work is done in a frame of the mesh's own: scaled to lie within a distance of 1 from the origin, so that floats
// serve for bounds and tolerances are plain numbers; and not turned, so that walls along the axes keep tight boxes.
#include "scene/mesh/mesh.h"

#include "core/memory.h"
#include "core/text.h"
#include "scene/mesh/solid.h"
#include "scene/quaternion.h"

#include <stdlib.h>

static const double WIDEST_GAP = 0.008; // 0.4% of the diagonal
static const double HOLE_SHARE = 0.01;

struct Mesh {
    Frame frame; // its own
    double unit; // the length that is 1 there
    Solid solid;
    Surface sheets;
    double half_thickness; // in its own frame
    Triangles drawn;
    Bounds box;
};

Vector mesh_turn(Vector vector, const double degrees[3]) {
    for (int axis = 0; axis < 3; axis++) {
        const double angle = degrees[axis] * M_PI / 180;
        const bool is_square = fmod(degrees[axis], 90) == 0;
        const double cosine = is_square ? round(cos(angle)) : cos(angle);
        const double sine = is_square ? round(sin(angle)) : sin(angle);
        const double u = vector.at[(axis + 1) % 3], v = vector.at[(axis + 2) % 3];
        vector.at[(axis + 1) % 3] = cosine * u - sine * v;
        vector.at[(axis + 2) % 3] = sine * u + cosine * v;
    }
    return vector;
}

static Vector point_in_case(const Mesh *mesh, Vector own) {
    return vector_step(mesh->frame.centre, mesh->unit, frame_outward(&mesh->frame, own));
}

static Vector own_point(const Mesh *mesh, const double point[3]) {
    const Vector offset = vector_subtract(vector_from(point), mesh->frame.centre);
    return frame_inward(&mesh->frame, vector_scale(1 / mesh->unit, offset));
}

static void enter_own_frame(Mesh *mesh, const MeshSettings *settings, Triangles *triangles) {
    for (int32_t vertex = 0; vertex < triangles->vertex_count; vertex++)
        for (int axis = 0; axis < 3; axis++)
            triangles->vertices[vertex][axis] *= settings->scale[axis];
    Bounds box = NOWHERE;
    for (int32_t triangle = 0; triangle < triangles->count; triangle++)
        for (int k = 0; k < 3; k++)
            bounds_include(&box, vertex_of(triangles, triangles->corners[triangle][k]));
    const Vector centre = vector_between(box.low, box.high, 0.5);
    mesh->unit = bounds_diagonal(box) / 2;
    mesh->frame.centre = vector_add(vector_from(settings->offset), mesh_turn(centre, settings->rotation));
    for (int axis = 0; axis < 3; axis++)
        mesh->frame.axes[axis] = mesh_turn(vector_along(axis, 1), settings->rotation);
    for (int32_t vertex = 0; vertex < triangles->vertex_count; vertex++)
        vector_store(triangles->vertices[vertex],
                     vector_scale(1 / mesh->unit, vector_subtract(vertex_of(triangles, vertex), centre)));
}

// A sheet that is buried in the solid, or lies on it, is no opening. Returns the triangle with the longest free edge
// among those that are; failing that any of them, or -1.
static int32_t find_opening(const Solid *solid, const Parts *parts) {
    int32_t opening = -1;
    double longest = 0;
    for (size_t i = 0; i < parts->openings.count; i++) {
        const Facet facet = facet_of(&parts->sheets, parts->openings.at[i]);
        if (vector_length(facet_edge(&facet, 0)) > longest && !solid_covers(solid, &facet))
            opening = parts->openings.at[i], longest = vector_length(facet_edge(&facet, 0));
    }
    for (int32_t triangle = 0; triangle < parts->sheets.count && opening < 0; triangle++) {
        const Facet facet = facet_of(&parts->sheets, triangle);
        opening = solid_covers(solid, &facet) ? -1 : triangle;
    }
    return opening;
}

// With the digits that map coordinates need.
static Text place_text(const Mesh *mesh, Vector own) {
    const double step = pow(10, floor(log10(mesh->unit)) - 4);
    Vector point = point_in_case(mesh, own);
    for (int axis = 0; axis < 3; axis++)
        point.at[axis] = round(point.at[axis] / step) * step + 0.0;
    return text_format("(%.12g, %.12g, %.12g)", point.at[0], point.at[1], point.at[2]);
}

static bool refuse_opening(const Mesh *mesh, const Parts *parts, int32_t opening, Error *error) {
    const Facet facet = facet_of(&parts->sheets, opening);
    return error_set(error, STATUS_INPUT,
                     "the mesh is open, so it has no inside: %s from %s to %s in the case's coordinates. Close it, or "
                     "give it a `thickness`",
                     parts->openings.count > 0 ? "no triangle lies beyond the edge" : "it has no volume at the edge",
                     place_text(mesh, facet.at[0]).text, place_text(mesh, facet.at[1]).text);
}

static bool refuse_flat(Error *error) {
    return error_set(error, STATUS_INPUT, "none of its triangles has an area");
}

static bool check_sheets(const Mesh *mesh, const Parts *parts, Error *error) {
    const int32_t opening = find_opening(&mesh->solid, parts);
    if (opening >= 0)
        return mesh->half_thickness > 0 || refuse_opening(mesh, parts, opening, error);
    if (parts->count == 0)
        return refuse_flat(error);
    return mesh->half_thickness == 0 ||
           error_set(error, STATUS_INPUT, "the mesh is closed, and `thickness` is only for an open one");
}

static void draw(Mesh *mesh, const Triangles *triangles, double margin) {
    int32_t *new_index = ALLOCATE(int32_t, triangles->vertex_count); // 1 + it, or 0
    for (int32_t triangle = 0; triangle < triangles->count; triangle++) {
        const int32_t *corners = triangles->corners[triangle];
        for (int k = 0; k < 3; k++) {
            if (new_index[corners[k]])
                continue;
            const Vector point = point_in_case(mesh, vertex_of(triangles, corners[k]));
            mesh->box = bounds_union(mesh->box, bounds_widen((Bounds){point, point}, margin));
            new_index[corners[k]] = 1 + triangles_add_vertex(&mesh->drawn, point.at);
        }
        triangles_add(&mesh->drawn, new_index[corners[0]] - 1, new_index[corners[1]] - 1, new_index[corners[2]] - 1);
    }
    free(new_index);
}

// With a thickness, holes are meant: only gaps that the thickness would fill anyway are closed.
static bool build(Mesh *mesh, const MeshSettings *settings, Triangles *triangles, Error *error) {
    if (triangles->count == 0)
        return refuse_flat(error);
    enter_own_frame(mesh, settings, triangles);
    if (!isnormal(mesh->unit))
        return error_set(error, STATUS_INPUT, "its scale leaves it no finite size");
    mesh->half_thickness = settings->thickness / 2 / mesh->unit;
    Parts parts =
        parts_find(triangles, settings->thickness > 0 ? (Repairs){fmin(WIDEST_GAP, mesh->half_thickness / 2), 0}
                                                      : (Repairs){WIDEST_GAP, HOLE_SHARE});
    triangles_free(triangles);
    mesh->solid = solid_from_triangles(&parts);
    const bool is_sound = settings->may_be_open || check_sheets(mesh, &parts, error);
    if (settings->thickness == 0 && !settings->may_be_open)
        triangles_free(&parts.sheets);
    mesh->sheets = surface_create(parts.sheets);
    free(parts.at);
    free(parts.openings.at);
    mesh->box = NOWHERE;
    draw(mesh, &solid_boundary(&mesh->solid)->triangles, 0);
    draw(mesh, &mesh->sheets.triangles, settings->thickness / 2);
    return is_sound;
}

Mesh *mesh_create(const char *name, const char *bytes, size_t length, const MeshSettings *settings, Error *error) {
    Triangles triangles;
    if (!triangles_read(name, bytes, length, &triangles, error))
        return NULL;
    Mesh *mesh = ALLOCATE(Mesh, 1);
    const bool is_built = build(mesh, settings, &triangles, error);
    triangles_free(&triangles);
    if (is_built)
        return mesh;
    error_prefix(error, "%s: ", name);
    mesh_destroy(mesh);
    return NULL;
}

void mesh_destroy(Mesh *mesh) {
    if (!mesh)
        return;
    solid_free(&mesh->solid);
    surface_free(&mesh->sheets);
    triangles_free(&mesh->drawn);
    free(mesh);
}

Bounds mesh_bounds(const Mesh *mesh) {
    return mesh->box;
}

// Over a face the side is plain. Only beside an edge or a corner does it take a ray.
static double solid_distance(const Solid *solid, Vector point, Vector *normal) {
    const Approach approach = surface_approach(solid_boundary(solid), point);
    const double distance = sqrt(approach.squared);
    const bool is_inside =
        approach.is_face ? vector_dot(approach.offset, approach.normal) < 0 : solid_holds(solid, point, distance);
    *normal = approach_normal(&approach, is_inside);
    return is_inside ? -distance : distance;
}

double mesh_distance(const Mesh *mesh, const double point[3], double normal[3]) {
    const Vector own = own_point(mesh, point);
    Vector direction;
    double distance = solid_distance(&mesh->solid, own, &direction);
    if (mesh->half_thickness > 0) {
        const Approach approach = surface_approach(&mesh->sheets, own);
        const double from_sheets = sqrt(approach.squared) - mesh->half_thickness;
        if (from_sheets < distance)
            distance = from_sheets, direction = approach_normal(&approach, false);
    }
    vector_store(normal, frame_outward(&mesh->frame, direction));
    return distance * mesh->unit;
}

bool mesh_is_clear(const Mesh *mesh, const double point[3], double radius, bool *inside) {
    const Vector own = own_point(mesh, point);
    const double reach = radius / mesh->unit;
    if (reach < mesh->half_thickness && surface_is_within(&mesh->sheets, own, mesh->half_thickness - reach))
        return *inside = true;
    if (surface_is_within(solid_boundary(&mesh->solid), own, reach))
        return false;
    *inside = solid_holds(&mesh->solid, own, reach);
    return *inside || !surface_is_within(&mesh->sheets, own, reach + mesh->half_thickness);
}

typedef struct {
    const Mesh *mesh;
    const Surface *surface;
    double rounding;
    FacetVisit *visit;
    void *context;
} Tour;

static void visit_triangle(void *context, int32_t triangle) {
    const Tour *tour = context;
    Facet facet = facet_of(&tour->surface->triangles, triangle);
    for (int k = 0; k < 3; k++)
        facet.at[k] = point_in_case(tour->mesh, facet.at[k]);
    tour->visit(tour->context, &facet, tour->rounding * tour->mesh->unit);
}

void mesh_visit(const Mesh *mesh, Vector point, double reach, FacetVisit *visit, void *context) {
    const Vector own = own_point(mesh, point.at);
    Tour tours[] = {{mesh, solid_boundary(&mesh->solid), 0, visit, context},
                    {mesh, &mesh->sheets, mesh->half_thickness, visit, context}};
    for (Tour *tour = tours; tour < tours + 2; tour++)
        if (tour->surface->triangles.count > 0)
            bvh_visit(&tour->surface->bvh, bounds_widen((Bounds){own, own}, reach / mesh->unit + tour->rounding),
                      visit_triangle, tour);
}

const Triangles *mesh_triangles(const Mesh *mesh) {
    return &mesh->drawn;
}
