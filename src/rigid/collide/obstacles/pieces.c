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
    parts->count++;
    if (parts->visit)
        parts->visit(parts->site, region);
}

int pieces_crossing(const Site *site, Region intersection, Vector point, double reach,
                    void (*visit)(const Site *site, Region part)) {
    Parts parts = {site, &intersection.shape->group, point, reach, visit};
    hierarchy_visit(&parts.group->hierarchy, &point, &reach, count_crossing_part, &parts);
    return parts.is_empty ? 0 : parts.count;
}

static void meet_intersection(const Site *site, Region region) {
    const Vector centre = site->body.frame->centre;
    const int count = pieces_crossing(site, region, centre, site_reach(site), NULL);
    Site cut = *site;
    if (count > 1 && !site->cutter.shape)
        cut.cutter = region;
    if (count > 0)
        pieces_crossing(&cut, region, centre, site_reach(site), pieces_meet);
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
