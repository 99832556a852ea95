#include "rigid/collide/obstacles/site.h"

static Vector arm_in_case(const Site *site, Vector point) {
    return pose_turn(site->appearance->pose, vector_subtract(point, site->body.frame->centre));
}

Sample site_sample(const Site *site, Region region, Vector point) {
    Space unwalled = *site->space; // the walls are not in the obstacle's frame
    unwalled.walls = EVERYWHERE;
    return sample_signed(region.sign, shape_nearest(region.shape, &unwalled, point));
}

Sample site_sample_all(const Site *site, Vector point) {
    const Nearest nearest =
        obstacles_nearest(site->obstacles, vector_add(site->appearance->point, arm_in_case(site, point)).at);
    return (Sample){nearest.distance, pose_unturn(site->appearance->pose, vector_from(nearest.normal))};
}

static bool is_within_periodic_faces(const Site *site, Vector place) {
    const Vector point = vector_add(site->appearance->point, arm_in_case(site, place));
    for (int axis = 0; axis < 3; axis++)
        if (bounds_excess(&site->appearance->region, point, axis) > 0)
            return false;
    return true;
}

// A manifold's points may lie a little beside the piece.
static bool is_cut_away(const Site *site, Vector point) {
    const double slack = larger(2 * GAP_SLACK * site->gathering->thickness, 2 * site->space->tolerance);
    const double distance = site_sample(site, site->cutter, point).distance;
    return distance > slack && distance > site_sample(site, site->piece, point).distance + slack;
}

// A body may lie deep in the part of a piece that is cut away.
static bool is_left_by_cutter(const Site *site, Vector point, Vector place, double gap) {
    return !site->cutter.shape || (!is_cut_away(site, place) && (gap > 0 || !is_cut_away(site, point)));
}

// The far wall of what is cut, or of an expression, may be all that a point sees once it is in.
static bool is_far_side(const Site *site, Vector place, Vector normal) {
    return (site->cutter.shape || site->piece.shape->kind == &EXPRESSION_KIND) &&
           vector_dot(vector_subtract(site->body.frame->centre, place), normal) <= 0;
}

void site_report(const Site *site, const Manifold *manifold) {
    Manifold kept = {0, pose_turn(site->appearance->pose, manifold->normal)};
    for (int k = 0; k < manifold->count; k++) {
        const Vector point = manifold->points[k], place = manifold_place(manifold, k);
        if (manifold->gaps[k] < site->margin && !is_far_side(site, place, manifold->normal) &&
            is_within_periodic_faces(site, place) && is_left_by_cutter(site, point, place, manifold->gaps[k])) {
            kept.points[kept.count] = arm_in_case(site, point);
            kept.gaps[kept.count++] = manifold->gaps[k];
        }
    }
    if (kept.count)
        gathering_add(site->gathering, FACE_COUNT + site->appearance->obstacle, &kept);
}
