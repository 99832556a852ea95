#include "rigid/collide/convex.h"

#include "core/text.h"
#include "rigid/collide/hull.h"
#include "rigid/collide/inertia.h"
#include "scene/mesh/mesh.h"
#include "scene/shapes/kind.h"

// A hull that is thinner than this, for its size, is a flat mesh with round-off.
static const double FLATTEST = 1e-5;

bool convex_finish_shape(void *section, const char *key, int dim, Error *error) {
    Shape *shape = section;
    if (shape->chosen->kind != &MESH_KIND)
        return shape_finish(section, key, dim, error);
    if (!isnan(shape->imported.thickness))
        return error_at_key(error, text_format("%s.mesh.thickness", key).text,
                            "a body fills the convex hull of its mesh, which takes no thickness");
    shape->imported.may_be_open = true;
    return shape_finish(section, key, dim, error);
}

static void measure_hull(Convex *convex) {
    const Hull *hull = convex->hull;
    for (const Vector *vertex = hull->vertices; vertex < hull->vertices + hull->vertex_count; vertex++) {
        convex->outer_radius = larger(convex->outer_radius, vector_length(*vertex));
        for (int axis = 0; axis < 3; axis++)
            convex->half.at[axis] = larger(convex->half.at[axis], fabs(vertex->at[axis]));
    }
    convex->inner_radius = INFINITY;
    for (const HullFace *face = hull->faces; face < hull->faces + hull->face_count; face++)
        convex->inner_radius = smaller(convex->inner_radius, vector_dot(face->normal, hull_corner(hull, face, 0)));
}

// `centre` and `turn` take the hull to where the shape is.
static void make_hull(Convex *convex, ConvexKind kind, Hull *hull, Vector centre, Quaternion turn) {
    convex->kind = kind;
    convex->hull = hull;
    inertia_of_hull(convex);
    measure_hull(convex);
    convex->centre = vector_add(centre, quaternion_turn(turn, convex->centre));
    convex->principal = quaternion_multiply(turn, convex->principal);
}

// Its hull is made again once its axes are in order, to be rid of the round-off of that turn.
static void make_box(Convex *convex, Vector half, Vector centre, Quaternion turn) {
    make_hull(convex, CONVEX_BOX, hull_of_box(half, convex->dim), centre, turn);
    hull_destroy(convex->hull);
    convex->hull = hull_of_box(convex->half, convex->dim);
    convex->centre = centre;
}

// Takes x to a unit vector; about z, if that lies in the plane.
static Quaternion turn_from_x(Vector axis) {
    return quaternion_multiply(quaternion_about(vector_along(2, 1), atan2(axis.at[1], axis.at[0])),
                               quaternion_about(vector_along(1, 1), -atan2(axis.at[2], hypot(axis.at[0], axis.at[1]))));
}

static void make_rounded(Convex *convex, Vector centre, Quaternion turn, double length, double radius) {
    *convex = (Convex){length > 0 ? CONVEX_CAPSULE : CONVEX_SPHERE,
                       convex->dim,
                       .half = {{length / 2 + radius, radius, convex->dim == 2 ? 0 : radius}},
                       .inner_radius = radius,
                       .outer_radius = length / 2 + radius,
                       .ends = {-length / 2, length / 2},
                       .rounding = radius,
                       .centre = centre,
                       .principal = turn};
    inertia_of_revolved(convex);
}

static void make_frustum(Convex *convex, const Revolved *outline, Vector centre) {
    const double a = outline->radius, b = outline->tip_radius;
    *convex = (Convex){a == b ? CONVEX_CYLINDER : CONVEX_CONE, 3, .ends = {-outline->length / 2, outline->length / 2},
                       .radii = {a, b}, .principal = turn_from_x(outline->axis)};
    const double shift = inertia_of_revolved(convex);
    const double low = convex->ends[0] -= shift, high = convex->ends[1] -= shift;
    convex->centre = vector_step(centre, shift, outline->axis);
    convex->half = (Vector){{larger(-low, high), larger(a, b), larger(a, b)}};
    convex->inner_radius = smaller(smaller(-low, high), a * outline->flare[0] + low * outline->flare[1]);
    convex->outer_radius = larger(hypot(low, a), hypot(high, b));
}

// What a cylinder or a cone is in 2D.
static void make_section(Convex *convex, const Revolved *outline, Vector centre) {
    const double h = outline->length / 2, a = outline->radius, b = outline->tip_radius;
    const Vector corners[] = {{{h, b}}, {{-h, a}}, {{-h, -a}}, {{h, -b}}};
    if (a == b)
        make_box(convex, corners[0], centre, turn_from_x(outline->axis));
    else
        make_hull(convex, CONVEX_HULL, hull_of_polygon(corners, b > 0 ? 4 : 3), centre, turn_from_x(outline->axis));
}

static bool make_revolved(Convex *convex, const Shape *shape, const char *key, Error *error) {
    const Revolved *outline = &shape->revolved;
    if (convex->dim == 2 && outline->axis.at[2] != 0)
        make_rounded(convex, shape->centre, NO_TURN, 0, outline->radius);
    else if (isinf(outline->length))
        return error_at_key(error, text_format("%s.cylinder", key).text, "needs a length to be a body");
    else if (convex->dim == 2)
        make_section(convex, outline, shape->centre);
    else
        make_frustum(convex, outline, shape->centre);
    return true;
}

static bool make_wrapped(Convex *convex, const Mesh *mesh, const char *key, Error *error) {
    const Triangles *triangles = mesh_triangles(mesh);
    Hull *hull = hull_of_points((const double(*)[3])triangles->vertices, triangles->vertex_count, key, error);
    if (!hull)
        return false;
    make_hull(convex, CONVEX_HULL, hull, (Vector){0}, NO_TURN);
    return convex->inner_radius > FLATTEST * convex->outer_radius ||
           error_at_key(error, key, "the mesh is flat, or nearly so; a body needs a volume");
}

bool convex_create(Convex *convex, const Shape *shape, const char *key, int dim, Error *error) {
    *convex = (Convex){.dim = dim};
    if (shape->kind == &SPHERE_KIND)
        make_rounded(convex, shape->centre, NO_TURN, 0, shape->radius);
    else if (shape->kind == &CAPSULE_KIND)
        make_rounded(convex, shape->centre, turn_from_x(shape->revolved.axis), shape->revolved.length,
                     shape->revolved.radius);
    else if (shape->kind == &BOX_KIND) {
        Vector half = vector_scale(0.5, vector_subtract(shape->bounds.high, shape->bounds.low));
        half.at[2] = dim == 2 ? 0 : half.at[2];
        make_box(convex, half, shape->centre, NO_TURN);
    } else if (shape->kind == &CYLINDER_KIND || shape->kind == &CONE_KIND)
        return make_revolved(convex, shape, key, error);
    else if (shape->kind == &MESH_KIND)
        return make_wrapped(convex, shape->imported.mesh, text_format("%s.mesh", key).text, error);
    else
        return error_at_key(error, key, "a body must be a box, sphere, capsule, cylinder, cone or mesh");
    return true;
}

void convex_destroy(Convex *convex) {
    hull_destroy(convex->hull);
    convex->hull = NULL;
}

Vector convex_extent(const Convex *convex, const Frame *frame) {
    Vector extent = {0};
    for (int axis = 0; axis < convex->dim; axis++) {
        const Vector shares = {
            {fabs(frame->axes[0].at[axis]), fabs(frame->axes[1].at[axis]), fabs(frame->axes[2].at[axis])}};
        double reach = shares.at[0] * convex->ends[1] + convex->rounding;
        if (convex->hull)
            reach = vector_dot(shares, convex->half);
        else if (convex->rounding == 0)
            reach = shares.at[0] * convex->half.at[0] +
                    sqrt(shares.at[1] * shares.at[1] + shares.at[2] * shares.at[2]) * convex->half.at[1];
        extent.at[axis] = smaller(reach, convex->outer_radius);
    }
    return extent;
}

double convex_sweeping_spin(const Convex *convex, const Frame *frame, Vector spin) {
    if (convex->kind == CONVEX_SPHERE)
        return 0;
    return vector_length(convex->hull ? spin : vector_across(spin, frame->axes[0]));
}
