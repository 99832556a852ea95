// Surfaces that are flat or curve towards a body. The distance to them is concave, so over a convex body it is least
// at a corner, on a rim, or on a ball at its end.
#include "rigid/collide/obstacles/site.h"

#include "rigid/collide/hull.h"

enum { RIM_ROUNDS = 8 };

// The cosine below which a ball touches another side of a hollow.
static const double OTHER_SIDE = 0.9;

typedef struct {
    const Site *site;
    Region region;
} Hollow;

static int sample_facets(const Site *site, Region region, Vector point, Sample facets[MAX_FACETS]) {
    const Shape *shape = region.shape;
    int count = 1;
    if (shape->kind->facets)
        count = shape->kind->facets(shape, site->space, point, facets);
    else
        facets[0] = shape_sample(shape, site->space, point, INFINITY);
    for (int i = 0; i < count; i++)
        facets[i] = sample_signed(region.sign, facets[i]);
    return count;
}

// The tangent plane that is nearest to a point plus an offset, as the point sees it.
static Sample look(const Hollow *hollow, Vector point, Vector offset) {
    Sample facets[MAX_FACETS];
    sample_facets(hollow->site, hollow->region, vector_add(point, offset), facets);
    facets[0].distance -= vector_dot(offset, facets[0].normal);
    return facets[0];
}

// A facet that is cut goes on where the solid does not, so a point may be far behind it and only graze the solid.
static void report_point(const Site *site, Vector normal, Vector point, double gap) {
    if (!site->cutter.shape || gap > -GAP_SLACK * site->gathering->thickness ||
        site_sample(site, site->cutter, point).distance < gap / 2)
        site_report(site, &(Manifold){1, normal, {point}, {gap}});
}

// An expression may also bulge. A corner that hangs over a bulge is not what will touch it.
static void touch(const Hollow *hollow, Vector centre, double radius, Sample plane) {
    const Site *site = hollow->site;
    const double gap = plane.distance - radius;
    if (!(gap < site->margin))
        return;
    if (hollow->region.shape->kind == &EXPRESSION_KIND && gap > GAP_SLACK * site->gathering->thickness &&
        separation_from_point(site->body, vector_step(centre, -plane.distance, plane.normal)).gap < gap / 2)
        return;
    report_point(site, plane.normal, vector_step(centre, -radius, plane.normal), gap);
}

static void meet_corner(const Hollow *hollow, Vector corner) {
    touch(hollow, corner, 0, look(hollow, corner, (Vector){0}));
}

// In a funnel or a tube a ball touches all round, for which four places stand.
static void meet_ball(const Hollow *hollow, Vector centre, double radius) {
    if (hollow->region.shape->kind == &EXPRESSION_KIND) // whose distance is wrong as far off as the centre
        return;
    const Sample nearest = look(hollow, centre, (Vector){0});
    touch(hollow, centre, radius, nearest);
    const double reach = radius + hollow->site->margin;
    const Sample opposite = look(hollow, centre, vector_scale(reach, nearest.normal));
    if (vector_dot(opposite.normal, nearest.normal) > OTHER_SIDE)
        return;
    touch(hollow, centre, radius, opposite);
    if (hollow->site->space->dim == 2 || !hollow->region.shape->kind->facets)
        return;
    const Vector aside = vector_unit(vector_cross(nearest.normal, hollow->region.shape->revolved.axis));
    for (int side = -1; side <= 1; side += 2)
        touch(hollow, centre, radius, look(hollow, centre, vector_scale(side * reach, aside)));
}

// Its nearest point, which rolls, and three more that carry it when it stands on its end.
static void meet_rim(const Hollow *hollow, Vector centre, double radius) {
    const Vector *axes = hollow->site->body.frame->axes;
    Vector arm = vector_scale(radius, axes[1]), offset = {0};
    for (int round = 0; round < RIM_ROUNDS; round++) {
        const Vector across = vector_across(look(hollow, centre, offset).normal, axes[0]);
        if (vector_length(across) > GAP_SLACK)
            arm = vector_scale(-radius, vector_unit(across));
        offset = arm;
    }
    for (int quarter = 0; quarter < 4; quarter++, arm = vector_cross(axes[0], arm))
        meet_corner(hollow, vector_add(centre, arm));
}

static void meet_curved(const Hollow *hollow) {
    const Convex *convex = hollow->site->body.convex;
    const Frame *frame = hollow->site->body.frame;
    for (int k = 0; convex->hull && k < convex->hull->vertex_count; k++)
        meet_corner(hollow, vector_add(frame->centre, frame_outward(frame, convex->hull->vertices[k])));
    for (int end = 0; !convex->hull && end < (convex->kind == CONVEX_SPHERE ? 1 : 2); end++) {
        const Vector centre = vector_step(frame->centre, convex->ends[end], frame->axes[0]);
        if (convex->rounding > 0)
            meet_ball(hollow, centre, convex->rounding);
        else
            meet_rim(hollow, centre, convex->radii[end]);
    }
}

static void meet_flat(const Site *site, Sample plane) {
    const Placed body = site->body;
    Manifold manifold;
    if (manifold_with_plane(body.convex, body.frame, vector_step(body.frame->centre, -plane.distance, plane.normal),
                            plane.normal, site->margin, &manifold))
        for (int k = 0; k < manifold.count; k++)
            report_point(site, plane.normal, manifold.points[k], manifold.gaps[k]);
}

// Only the first facet of a shape can be curved.
void hollows_meet(const Site *site, Region region) {
    const ShapeKind *kind = region.shape->kind;
    Sample facets[MAX_FACETS];
    const int count = sample_facets(site, region, site->body.frame->centre, facets);
    for (int facet = 0; facet < count; facet++)
        if (facet > 0 || kind == &BOX_KIND || kind == &HALFSPACE_KIND)
            meet_flat(site, facets[facet]);
        else if (facets[facet].distance < site_reach(site) || kind == &EXPRESSION_KIND)
            meet_curved(&(Hollow){site, region});
}
