// The convex pieces of obstacles, solids and triangles, which a body meets as it does another body.
//
// The edge of a piece need not be an edge of the whole, and a body that slid up to it would snag. So a contact stands
// only if nothing else is nearer than the piece to a point just off it. Otherwise it takes the normal that the piece
// has where it comes out of its neighbour: the neighbour's own if the two are flush, and its face's at a crease.
#include "rigid/collide/obstacles/site.h"

#include "rigid/collide/pairs.h"
#include "scene/mesh/mesh.h"
#include "scene/mesh/terrain.h"

// How far off the surface it is looked at, in thicknesses of the body.
static const double LIFT = 0.01;
// The cosines of a quarter of a degree, and of eight.
static const double NO_CREASE = 0.99999, NEARLY_RIGHT = 0.99;

typedef struct {
    const Shape *shape; // NULL for a facet
    Placed solid;       // absent for a facet in 3D
    Facet facet;
    Vector front; // its normal, on the body's side
    double rounding;
} Bulge;

static Sample sample_bulge(const Site *site, const Bulge *bulge, Vector point) {
    if (bulge->shape)
        return shape_sample(bulge->shape, site->space, point, INFINITY);
    Approach approach = {INFINITY};
    facet_approach(&bulge->facet, point, &approach);
    const double distance = sqrt(approach.squared);
    if (approach.is_face || distance == 0)
        return (Sample){vector_dot(approach.offset, bulge->front) - bulge->rounding, bulge->front};
    return (Sample){distance - bulge->rounding, vector_scale(1 / distance, approach.offset)};
}

// Along a given normal, or that of least distance if it is NULL.
static bool collide(const Site *site, const Bulge *bulge, const Vector *normal, Manifold *manifold) {
    const Placed body = site->body, solid = bulge->solid;
    if (solid.convex && !normal)
        return manifold_between(body.convex, body.frame, solid.convex, solid.frame, site->margin, manifold);
    if (solid.convex) {
        Patch patch;
        pair_clip(body, solid, *normal, &patch);
        return patch_reduce(&patch, site->margin, pair_thickness(body, solid), manifold);
    }
    if (!manifold_with_triangle(body.convex, body.frame, bulge->facet.at, normal, site->margin + bulge->rounding,
                                manifold))
        return false;
    for (int k = 0; k < manifold->count; k++)
        manifold->gaps[k] -= bulge->rounding;
    return true;
}

// The body meets the face's plane, though it is not yet over the face, unless it already reaches past that plane.
static bool meet_crease(const Site *site, const Bulge *bulge, Vector place, Vector normal, Manifold *manifold) {
    Manifold plane;
    if (!manifold_with_plane(site->body.convex, site->body.frame, place, normal, site->margin, &plane))
        return false;
    if (manifold_least_gap(&plane) < -GAP_SLACK * site->gathering->thickness)
        return collide(site, bulge, &normal, manifold);
    *manifold = (Manifold){0, normal};
    for (int k = 0; k < plane.count; k++)
        if (sample_bulge(site, bulge, plane.points[k]).distance < site->margin) {
            manifold->points[manifold->count] = plane.points[k];
            manifold->gaps[manifold->count++] = plane.gaps[k];
        }
    return manifold->count > 0;
}

// A manifold takes a face's normal where that is nearly right, which hides that a roller is still short of the face.
// Its own normals all pass through its axis.
static Vector true_normal(const Site *site, Vector place, Vector normal) {
    if (site->body.convex->hull || site->body.convex->kind == CONVEX_SPHERE)
        return normal;
    const Frame *frame = site->body.frame;
    const Vector axis = frame->axes[0], inward = vector_across(vector_subtract(frame->centre, place), axis);
    const Vector own = vector_step(vector_scale(vector_dot(normal, axis), axis),
                                   vector_length(vector_across(normal, axis)), vector_direction(inward));
    return vector_dot(own, normal) > NEARLY_RIGHT ? own : normal;
}

// Returns whether any of the manifold is left.
static bool correct_at_seam(const Site *site, const Bulge *bulge, Manifold *manifold) {
    const double lift = LIFT * site->gathering->thickness;
    const Vector near = manifold_nearest_place(manifold); // clipping may leave it a little to the side
    const Sample off = sample_bulge(site, bulge, near);
    const Vector place = vector_step(near, -off.distance, off.normal),
                 normal = true_normal(site, place, manifold->normal);
    const Vector probe = vector_step(place, lift, normal);
    const Sample whole = site_sample_all(site, probe);
    if (whole.distance > sample_bulge(site, bulge, probe).distance - 1e-7 * lift)
        return true;
    const double height = whole.distance - lift * vector_dot(normal, whole.normal);
    const Vector above = vector_step(vector_step(place, lift - height, whole.normal), 1e-3 * lift, normal);
    const Sample own = sample_bulge(site, bulge, above);
    if (vector_dot(own.normal, whole.normal) > NO_CREASE)
        return collide(site, bulge, &whole.normal, manifold);
    return vector_dot(own.normal, normal) > NO_CREASE ||
           meet_crease(site, bulge, vector_step(above, -own.distance, own.normal), own.normal, manifold);
}

static void meet_bulge(const Site *site, const Bulge *bulge) {
    Manifold manifold;
    if (!collide(site, bulge, NULL, &manifold) || !correct_at_seam(site, bulge, &manifold))
        return;
    // A facet has no back, unless it is a sheet.
    if (bulge->shape || bulge->rounding > 0 || vector_dot(manifold.normal, bulge->front) > -NEARLY_RIGHT)
        site_report(site, &manifold);
}

void bulges_meet_solid(const Site *site, const Shape *shape) {
    const ConvexPart *part = catalogue_find(site->catalogue, shape);
    Frame frame = part->frame;
    if (shape->kind == &CYLINDER_KIND && isinf(shape->revolved.length)) {
        const Vector axis = shape->revolved.axis, arm = vector_subtract(site->body.frame->centre, frame.centre);
        frame.centre = vector_step(frame.centre, vector_dot(arm, axis), axis);
    }
    meet_bulge(site, &(Bulge){shape, {&part->convex, &frame}});
}

// A side of a profile is a capsule with next to no width. Like a triangle, it takes the body's tolerances.
static void meet_side(const Site *site, Bulge bulge) {
    const Vector *ends = bulge.facet.at, along = vector_subtract(ends[1], ends[0]);
    const double half = vector_length(along) / 2, inner = site->body.convex->inner_radius, width = 1e-9 * inner;
    const Convex side = {CONVEX_CAPSULE,   2, {{half + width, width}}, inner, half + width, .ends = {-half, half},
                         .rounding = width};
    const Frame frame = frame_create(vector_between(ends[0], ends[1], 0.5),
                                     quaternion_about(vector_along(2, 1), atan2(along.at[1], along.at[0])));
    bulge.solid = (Placed){&side, &frame};
    meet_bulge(site, &bulge);
}

typedef struct {
    const Site *site;
    double sign;
} Facing;

// The normal of any contact is a blend of those of its faces, so one of them has the body's centre before it.
static void meet_facet(void *context, const Facet *facet, double rounding) {
    const Facing *facing = context;
    const Site *site = facing->site;
    Vector front = vector_scale(facing->sign, facet_normal(facet));
    const double height = vector_dot(vector_subtract(site->body.frame->centre, facet->at[0]), front);
    if (rounding > 0 && height < 0)
        front = vector_scale(-1, front);
    else if (!(height > 0))
        return;
    const Vector lowest = placed_support(site->body, vector_scale(-1, front));
    if (vector_dot(vector_subtract(lowest, facet->at[0]), front) >= site->margin + rounding)
        return;
    const Bulge bulge = {.facet = *facet, .front = front, .rounding = rounding};
    if (site->space->dim == 2)
        meet_side(site, bulge);
    else
        meet_bulge(site, &bulge);
}

void bulges_meet_facets(const Site *site, Region region) {
    const Imported *imported = &region.shape->imported;
    Facing facing = {site, region.sign};
    if (region.shape->kind == &MESH_KIND)
        mesh_visit(imported->mesh, site->body.frame->centre, site_reach(site), meet_facet, &facing);
    else
        terrain_visit(imported->terrain, site->body.frame->centre, site_reach(site), meet_facet, &facing);
}
