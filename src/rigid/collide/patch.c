// One feature is cut by planes through the sides of the other (Sutherland and Hodgman, Commun. ACM 17, 1974).
#include "rigid/collide/patch.h"

// In thicknesses: how far to each side a line reaches, when another lies along it; and how close points count as one.
static const double LINE_WIDTH = 0.02, POINT_WIDTH = 0.005;

// A feature that looks along the normal with a lesser cosine than this is seen edge on.
static const double EDGE_ON = 0.1;
static const double ABOUT_AS_GOOD = 0.98;
// Along no side or diagonal of anything that is placed by hand.
static const Vector ASKEW = {{0.8317, 0.4729, 0.2909}};

// Cuts go back and forth between two lists.
typedef struct {
    int count;
    double slack; // what reaches no further past a plane is left whole, as sides in one line would cross anywhere
    const Vector *corners;
    Vector lists[2][MOST_PATCH_POINTS];
} Outline;

// Keeps what lies behind a plane.
static void cut(Outline *outline, Vector point, Vector outward) {
    const Vector *from = outline->corners;
    const int count = outline->count;
    const double offset = vector_dot(point, outward);
    double heights[MOST_PATCH_POINTS], highest = 0;
    for (int k = 0; k < count; k++) {
        heights[k] = vector_dot(from[k], outward) - offset;
        highest = larger(highest, heights[k]);
    }
    if (highest * highest <= outline->slack * outline->slack * vector_dot(outward, outward))
        return;
    Vector *to = outline->lists[from == outline->lists[0]];
    int kept = 0;
    for (int k = 0, last = count - 1; k < count && kept < MOST_PATCH_POINTS - 2; last = k++) {
        const bool is_side = k > 0 || count > 2;
        if (is_side && (heights[k] > 0) != (heights[last] > 0))
            to[kept++] = vector_step(from[last], heights[last] / (heights[last] - heights[k]),
                                     vector_subtract(from[k], from[last]));
        if (heights[k] <= 0)
            to[kept++] = from[k];
    }
    outline->corners = to;
    outline->count = kept;
}

// These two return the normal of a plane that holds the feature, on the side of `facing`.
static Vector cut_to_face(Outline *outline, const Feature *face, Vector facing) {
    for (int k = 0, last = face->count - 1; k < face->count; last = k++)
        cut(outline, face->corners[k], vector_cross(vector_subtract(face->corners[k], face->corners[last]), facing));
    return face->normal;
}

static Vector cut_to_line(Outline *outline, const Feature *line, Vector facing, double thickness) {
    const Vector along = vector_unit(vector_subtract(line->corners[1], line->corners[0]));
    const Vector forward = vector_across(along, facing), aside = vector_cross(forward, facing);
    const Vector other =
        vector_across(vector_subtract(outline->corners[outline->count - 1], outline->corners[0]), facing);
    const double cosine = vector_length(forward);
    if (cosine < EDGE_ON || fabs(vector_dot(other, aside)) > CROSSING * cosine * vector_length(other)) {
        outline->count = 0;
        return facing;
    }
    for (int end = 0; end < 2; end++) {
        const double side = end ? 1 : -1;
        cut(outline, line->corners[end], vector_scale(side, forward));
        cut(outline, vector_step(line->corners[0], side * LINE_WIDTH * thickness / cosine, aside),
            vector_scale(side, aside));
    }
    return vector_scale(1 / cosine, vector_across(facing, along));
}

// Faces come before lines and lines before points, and then what looks more nearly along the normal.
static double rank(const Feature *feature, Vector facing) {
    const double cosine = vector_dot(feature->normal, facing);
    return feature->count > 2 ? 3 + cosine : feature->count + (feature->is_face ? cosine / 2 : 0);
}

// Adds what is left of `other`.
static void clip(Patch *patch, const Feature *cutter, const Feature *other, bool first_cuts, double thickness) {
    const Vector normal = patch->normal, facing = vector_scale(first_cuts ? -1 : 1, normal);
    Outline outline;
    outline.count = other->count;
    outline.slack = cutter->is_face && other->is_face && -vector_dot(cutter->normal, other->normal) > PARALLEL_FACES
                        ? POINT_WIDTH * thickness
                        : 0;
    outline.corners = other->corners;
    const Vector level =
        cutter->count > 2 ? cut_to_face(&outline, cutter, facing) : cut_to_line(&outline, cutter, facing, thickness);
    const double cosine = vector_dot(level, facing);
    if (cosine < EDGE_ON)
        return;
    const Vector rise = vector_scale(1 / cosine, level);
    for (int k = 0; k < outline.count; k++) {
        const double gap = vector_dot(vector_subtract(outline.corners[k], cutter->corners[0]), rise);
        patch_add(patch, vector_step(outline.corners[k], first_cuts ? gap : 0, normal), gap);
    }
}

void patch_clip(Patch *patch, const Feature *first, const Feature *second, Vector normal, double thickness) {
    const Vector back = vector_scale(-1, normal);
    const bool first_cuts = rank(first, back) > rank(second, normal) + 1e-4; // round-off must not choose
    const Feature *cutter = first_cuts ? first : second;
    patch->normal = normal;
    patch->count = 0;
    if (cutter->count > 1)
        clip(patch, cutter, first_cuts ? second : first, first_cuts, thickness);
}

void patch_include_sides(Patch *patch, const Feature *first, const Feature *second, double thickness) {
    const bool first_cuts = first->count > 2;
    const Feature *face = first_cuts ? first : second, *line = first_cuts ? second : first;
    if (face->count <= 2 || line->count != 2)
        return;
    const Vector aside = vector_cross(vector_subtract(line->corners[1], line->corners[0]), patch->normal);
    const double crossing = CROSSING * CROSSING * vector_dot(aside, aside);
    for (int k = 0, last = face->count - 1; k < face->count && patch->count + 2 < MOST_PATCH_POINTS; last = k++) {
        const Vector along = vector_subtract(face->corners[k], face->corners[last]);
        if (vector_dot(along, aside) * vector_dot(along, aside) >= crossing * vector_dot(along, along))
            continue;
        Feature side;
        side.count = 2, side.is_face = false;
        side.corners[0] = face->corners[last], side.corners[1] = face->corners[k];
        clip(patch, &side, line, first_cuts, thickness);
    }
}

static double squared_distance(const Patch *patch, int a, int b) {
    const Vector offset = vector_subtract(patch->points[a], patch->points[b]);
    return vector_dot(offset, offset);
}

// Of points that count as one, the deeper stays.
static void drop_far_and_double(Patch *patch, double margin, double thickness) {
    const double least = POINT_WIDTH * thickness * POINT_WIDTH * thickness;
    int kept = 0;
    for (int k = 0; k < patch->count; k++) {
        if (!(patch->gaps[k] < margin))
            continue;
        int place = 0;
        while (place < kept && squared_distance(patch, place, k) >= least)
            place++;
        if (place == kept || patch->gaps[k] < patch->gaps[place]) {
            patch->points[place] = patch->points[k];
            patch->gaps[place] = patch->gaps[k];
        }
        kept += place == kept;
    }
    patch->count = kept;
}

// Of the points that score about the most, the furthest along a fixed line: neither round-off nor their order chooses.
static int steady_best(const Patch *patch, const double *scores) {
    double most = 0, furthest = -INFINITY;
    for (int k = 0; k < patch->count; k++)
        most = larger(most, scores[k]);
    int best = 0;
    for (int k = 0; k < patch->count; k++) {
        const double along = scores[k] >= ABOUT_AS_GOOD * most ? vector_dot(patch->points[k], ASKEW) : -INFINITY;
        best = along > furthest ? k : best;
        furthest = larger(along, furthest);
    }
    return best;
}

// Twice that of the triangle, positive if it goes anticlockwise about the normal.
static double area(const Patch *patch, int a, int b, int c) {
    return vector_dot(patch->normal, vector_cross(vector_subtract(patch->points[b], patch->points[a]),
                                                  vector_subtract(patch->points[c], patch->points[a])));
}

// An outermost point, the furthest from it, and then twice the one that adds the most area. Depth has no say, since
// under a body at rest it is noise. Returns how many add anything.
static int choose_span(const Patch *patch, int chosen[MOST_POINTS]) {
    double scores[MOST_PATCH_POINTS];
    for (int k = 0; k < patch->count; k++)
        scores[k] = 1;
    const int a = steady_best(patch, scores);
    for (int k = 0; k < patch->count; k++)
        scores[k] = squared_distance(patch, a, k);
    const int b = steady_best(patch, scores);
    const double negligible = 1e-6 * squared_distance(patch, a, b);
    for (int k = 0; k < patch->count; k++)
        scores[k] = fabs(area(patch, a, b, k));
    const int c = steady_best(patch, scores);
    const double inward = area(patch, a, b, c), sign = inward > 0 ? -1 : 1;
    for (int k = 0; k < patch->count; k++)
        scores[k] =
            larger(sign * area(patch, a, b, k), larger(sign * area(patch, b, c, k), sign * area(patch, c, a, k)));
    const int d = steady_best(patch, scores);
    chosen[0] = a, chosen[1] = b, chosen[2] = c, chosen[3] = d;
    return fabs(inward) <= negligible ? 2 : scores[d] <= negligible ? 3 : 4;
}

// If it is clearly deeper than those chosen, it joins them or takes the place of the nearest.
static int include_deepest(const Patch *patch, double thickness, int chosen[MOST_POINTS], int count) {
    const int deepest = deepest_of(patch->gaps, patch->count);
    int nearest = 0;
    for (int k = 0; k < count; k++) {
        if (patch->gaps[chosen[k]] <= patch->gaps[deepest] + GAP_SLACK * thickness)
            return count;
        if (squared_distance(patch, chosen[k], deepest) < squared_distance(patch, chosen[nearest], deepest))
            nearest = k;
    }
    chosen[count < MOST_POINTS ? count++ : nearest] = deepest;
    return count;
}

bool patch_reduce(Patch *patch, double margin, double thickness, Manifold *manifold) {
    drop_far_and_double(patch, margin, thickness);
    int chosen[MOST_POINTS] = {0, 1, 2, 3}, count = patch->count;
    if (count > MOST_POINTS)
        count = include_deepest(patch, thickness, chosen, choose_span(patch, chosen));
    manifold->count = count;
    manifold->normal = patch->normal;
    for (int k = 0; k < count; k++) {
        manifold->points[k] = patch->points[chosen[k]];
        manifold->gaps[k] = patch->gaps[chosen[k]];
    }
    return count > 0;
}
