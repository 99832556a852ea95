// Takes an obstacle apart. A distance shows only the nearest surface, so a floor would hide the low step ahead of a
// sliding body; pieces that are met one by one hide nothing.
//
// A body meets a union where it meets any part. It meets an intersection where it meets a part at a place that the
// others leave, or on an edge along which two parts cut each other.
#include "rigid/collide/obstacles/site.h"

typedef struct {
    const Site *site;
    const Group *group;
    Vector point;
    double reach;
    void (*visit)(const Site *site, Region part);
    int count;
    bool is_empty;
    const Shape *crossing[2]; // the first two
} Parts;

static void meet_united_part(void *context, int part) {
    const Parts *parts = context;
    pieces_meet(parts->site, (Region){group_part(parts->group, part), group_part_sign(parts->group, part)});
}

static void count_crossing_part(void *context, int part) {
    Parts *parts = context;
    const Region region = {group_part(parts->group, part), -group_part_sign(parts->group, part)};
    const double distance =
        region.sign * shape_sample(region.shape, parts->site->space, parts->point, parts->reach).distance;
    parts->is_empty |= distance >= parts->reach;
    if (fabs(distance) >= parts->reach)
        return;
    if (parts->count < LENGTH(parts->crossing))
        parts->crossing[parts->count] = region.shape;
    parts->count++;
    if (parts->visit)
        parts->visit(parts->site, region);
}

// The parts of an intersection whose surfaces may come within `reach` of a point; none if nothing of it is there.
// `visit` may be NULL.
static Parts find_crossing(const Site *site, Region intersection, Vector point, double reach,
                           void (*visit)(const Site *site, Region part)) {
    Parts parts = {site, &intersection.shape->group, point, reach, visit};
    hierarchy_visit(&parts.group->hierarchy, &point, &reach, count_crossing_part, &parts);
    parts.count = parts.is_empty ? 0 : parts.count;
    return parts;
}

// Whether the distance to `inner` exceeds that to `outer` throughout a cell, as in a thin wall between them. A convex
// function lies above its tangent plane, and that plane less another convex function is least at a corner.
static bool lies_within(const Site *site, const Shape *inner, const Shape *outer, Cell cell) {
    const Sample tangent = shape_sample(inner, site->space, cell.centre, INFINITY);
    for (int corner = 0; corner < 1 << site->space->dim; corner++) {
        Vector arm = cell.half;
        for (int axis = 0; axis < 3; axis++)
            arm.at[axis] *= corner >> axis & 1 ? 1 : -1;
        arm = frame_outward(site->body.frame, arm);
        if (tangent.distance + vector_dot(tangent.normal, arm) <
            shape_sample(outer, site->space, vector_add(cell.centre, arm), INFINITY).distance + site->space->tolerance)
            return false;
    }
    return true;
}

bool pieces_may_cut(const Site *site, Region intersection, Cell cell) {
    const Parts parts = find_crossing(site, intersection, cell.centre, vector_length(cell.half), NULL);
    const Shape *const *pair = parts.crossing;
    if (parts.count != 2 || !pair[0]->kind->is_convex || !pair[1]->kind->is_convex)
        return parts.count > 1;
    return !lies_within(site, pair[0], pair[1], cell) && !lies_within(site, pair[1], pair[0], cell);
}

int pieces_crossing(const Site *site, Region intersection, Vector point, double reach) {
    return find_crossing(site, intersection, point, reach, NULL).count;
}

static void meet_intersection(const Site *site, Region region) {
    const Vector centre = site->body.frame->centre;
    const int count = pieces_crossing(site, region, centre, site_reach(site));
    Site cut = *site;
    if (count > 1 && !site->cutter.shape)
        cut.cutter = region;
    if (count > 0)
        find_crossing(&cut, region, centre, site_reach(site), pieces_meet);
    if (count > 1)
        ridges_meet(site, region);
}

static void meet_group(const Site *site, Region region) {
    const Group *group = &region.shape->group;
    Parts parts = {site, group, site->body.frame->centre, site_reach(site)};
    if ((region.sign < 0) == group->is_inverted)
        hierarchy_visit(&group->hierarchy, &parts.point, &parts.reach, meet_united_part, &parts);
    else
        meet_intersection(site, region);
}

void pieces_meet(const Site *whole, Region region) {
    const ShapeKind *kind = region.shape->kind;
    Site site = *whole;
    site.piece = region;
    if (kind->is_group)
        meet_group(&site, region);
    else if (kind == &MESH_KIND || kind == &HEIGHTFIELD_KIND)
        bulges_meet_facets(&site, region);
    else if (kind == &EXPRESSION_KIND || kind == &HALFSPACE_KIND || region.sign < 0)
        hollows_meet(&site, region);
    else
        bulges_meet_solid(&site, region.shape);
    if (kind == &EXPRESSION_KIND)
        ridges_meet(&site, region);
}
