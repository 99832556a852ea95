// Two boxes, by separating axes (Gottschalk, Lin and Manocha, SIGGRAPH 1996): they overlap least along the normal of a
// face, or at right angles to an edge of each. Boxes that are apart may instead be nearest at a corner; clipping shows
// that, and they then take the general route.
#include "rigid/collide/pairs.h"

// Faces with a greater cosine than this leave nothing for edges to improve on.
static const double LEVEL = 0.99995;
// The share of a positive gap by which an axis may fall short of the clipped gap, and still serve as the normal.
static const double GAP_SHARE = 0.05;

// A box as the other sees it.
typedef struct {
    Vector centre, axes[3];
    Vector gaps; // beyond the faces of the one that sees it
} View;

typedef struct {
    Placed boxes[2];
    View views[2]; // by the box that sees
    double thickness;
} BoxPair;

static inline Vector magnitudes(Vector a) {
    return (Vector){{fabs(a.at[0]), fabs(a.at[1]), fabs(a.at[2])}};
}

static inline int largest_axis(Vector a) {
    const int axis = a.at[1] > a.at[0];
    return a.at[2] > larger(a.at[0], a.at[1]) ? 2 : axis;
}

// Returns whether the box round the seen one, along the axes of the other, comes within the margin.
static inline bool measure_gaps(View *view, const Convex *seeing, const Convex *seen, double margin) {
    Vector gaps = vector_subtract(magnitudes(view->centre), seeing->half);
    for (int axis = 0; axis < 3; axis++)
        gaps = vector_step(gaps, -seen->half.at[axis], magnitudes(view->axes[axis]));
    gaps.at[2] = seeing->dim == 2 ? -INFINITY : gaps.at[2];
    view->gaps = gaps;
    const Vector clear = {{larger(gaps.at[0], 0), larger(gaps.at[1], 0), larger(gaps.at[2], 0)}};
    return vector_dot(clear, clear) <= margin * margin;
}

static inline bool look(BoxPair *pair, double margin) {
    const Placed first = pair->boxes[0], second = pair->boxes[1];
    const Vector apart = vector_subtract(second.frame->centre, first.frame->centre);
    View *views = pair->views;
    views[0].centre = frame_inward(first.frame, apart);
    for (int axis = 0; axis < 3; axis++)
        views[0].axes[axis] = frame_inward(first.frame, second.frame->axes[axis]);
    if (!measure_gaps(&views[0], first.convex, second.convex, margin))
        return false;
    views[1].centre = frame_inward(second.frame, vector_scale(-1, apart));
    for (int axis = 0; axis < 3; axis++)
        views[1].axes[axis] =
            (Vector){{views[0].axes[0].at[axis], views[0].axes[1].at[axis], views[0].axes[2].at[axis]}};
    return measure_gaps(&views[1], second.convex, first.convex, margin);
}

static inline int next_axis(int axis) {
    return axis == 2 ? 0 : axis + 1;
}

static inline double gap_beside(const View *view, int axis) {
    return larger(view->gaps.at[next_axis(axis)], view->gaps.at[next_axis(next_axis(axis))]);
}

// Whether two faces are flush, and share no more than a sliver.
static inline bool only_graze(const BoxPair *pair) {
    const double slack = FLUSH_SLACK * pair->thickness;
    for (int i = 0; i < 3; i++) {
        const Vector cosines = magnitudes(pair->views[1].axes[i]);
        const int j = largest_axis(cosines);
        if (cosines.at[j] > PARALLEL_FACES &&
            fabs(larger(pair->views[0].gaps.at[i], pair->views[1].gaps.at[j])) < slack &&
            larger(gap_beside(&pair->views[0], i), gap_beside(&pair->views[1], j)) > -slack)
            return true;
    }
    return false;
}

// Raises `gap` to the widest between an edge of each box, if that is wider than `least`, and gives its normal.
static bool part_edges(const BoxPair *pair, double least, double *gap, Vector *normal) {
    const View *view = &pair->views[0];
    const Vector a = pair->boxes[0].convex->half, b = pair->boxes[1].convex->half;
    double gaps[9];
#pragma GCC unroll 9
    for (int edges = 0; edges < 9; edges++) {
        const int i = edges / 3, i1 = (i + 1) % 3, i2 = (i + 2) % 3, j = edges % 3, j1 = (j + 1) % 3, j2 = (j + 2) % 3;
        const double p = view->axes[j].at[i1], q = view->axes[j].at[i2], squared = p * p + q * q;
        const double clear = fabs(view->centre.at[i2] * p - view->centre.at[i1] * q) - a.at[i1] * fabs(q) -
                             a.at[i2] * fabs(p) - b.at[j1] * fabs(view->axes[j2].at[i]) -
                             b.at[j2] * fabs(view->axes[j1].at[i]);
        // Signed squares keep the order, and need no root. Parallel edges give no axis.
        gaps[edges] = squared > 1e-6 ? clear * fabs(clear) / squared : -INFINITY;
    }
    int best = 0;
    for (int edges = 1; edges < 9; edges++)
        best = gaps[edges] > gaps[best] ? edges : best;
    if (gaps[best] <= least * fabs(least))
        return false;
    *gap = copysign(sqrt(fabs(gaps[best])), gaps[best]);
    const Frame *first = pair->boxes[0].frame, *second = pair->boxes[1].frame;
    const Vector across = vector_unit(vector_cross(first->axes[best / 3], second->axes[best % 3]));
    *normal = vector_scale(copysign(1, vector_dot(across, vector_subtract(first->centre, second->centre))), across);
    return true;
}

// The face of one box that gives the normal, and the face of the other that looks at it.
typedef struct {
    int owner, axis, other_axis;
    double side, cosine;
} Facing;

static inline Facing choose_faces(const BoxPair *pair) {
    const int axes[2] = {largest_axis(pair->views[0].gaps), largest_axis(pair->views[1].gaps)};
    const int owner = pair->views[1].gaps.at[axes[1]] > pair->views[0].gaps.at[axes[0]] + GAP_SLACK * pair->thickness;
    const int axis = axes[owner];
    const Vector cosines = magnitudes(pair->views[!owner].axes[axis]);
    const int other_axis = largest_axis(cosines);
    return (Facing){owner, axis, other_axis, copysign(1, pair->views[owner].centre.at[axis]), cosines.at[other_axis]};
}

// Faces whose sides are parallel share a rectangle, and in 2D a line: clipping is then a matter of limits. Leaves the
// patch empty if they share nothing, and returns false if the sides are not parallel.
static inline bool clip_parallel(const BoxPair *pair, Facing facing, Patch *patch) {
    const Placed owner = pair->boxes[facing.owner];
    const View *view = &pair->views[facing.owner];
    const Vector half = pair->boxes[!facing.owner].convex->half, level = view->axes[facing.other_axis];
    const bool is_flat = owner.convex->dim == 2;
    const int w = facing.axis, u = is_flat ? 1 - w : next_axis(w), v = 3 - w - u;
    const int j = next_axis(facing.other_axis), k = next_axis(j);
    const Vector p = magnitudes(vector_scale(half.at[j], view->axes[j])),
                 q = magnitudes(vector_scale(half.at[k], view->axes[k]));
    if (smaller(p.at[u] + q.at[v], p.at[v] + q.at[u]) >
        (facing.cosine > PARALLEL_FACES ? FLUSH_SLACK : GAP_SLACK) * pair->thickness)
        return false;
    const Vector middle =
        vector_step(view->centre, -copysign(half.at[facing.other_axis], facing.side * level.at[w]), level);
    const double reach_u = larger(p.at[u], q.at[u]), reach_v = larger(p.at[v], q.at[v]), *limit = owner.convex->half.at;
    const double us[2] = {larger(middle.at[u] - reach_u, -limit[u]), smaller(middle.at[u] + reach_u, limit[u])};
    const double vs[2] = {larger(middle.at[v] - reach_v, -limit[v]), smaller(middle.at[v] + reach_v, limit[v])};
    const double slope = -facing.side / level.at[w], height = facing.side * middle.at[w] - limit[w];
    const Vector outward = vector_scale(facing.side, owner.frame->axes[w]);
    const Vector face = vector_step(owner.frame->centre, limit[w], outward);
    patch->count = us[0] > us[1] || (!is_flat && vs[0] > vs[1]) ? 0 : is_flat ? 2 : 4;
    for (int corner = 0; corner < 4; corner++) {
        const double at_u = us[corner & 1], at_v = vs[corner >> 1];
        const double gap = height + slope * (level.at[u] * (at_u - middle.at[u]) + level.at[v] * (at_v - middle.at[v]));
        const Vector point = vector_step(vector_step(face, at_u, owner.frame->axes[u]), at_v, owner.frame->axes[v]);
        patch->points[corner] = vector_step(point, facing.owner ? gap : 0, outward);
        patch->gaps[corner] = gap;
    }
    return true;
}

// Whether the patch holds a point about as close as the axis allows. If they are apart, it is given just that gap.
static inline bool confirms(Patch *patch, double gap, double thickness) {
    if (patch->count == 0)
        return false;
    double *least = &patch->gaps[patch_deepest(patch)];
    if (*least > gap + 2 * GAP_SLACK * thickness + GAP_SHARE * fabs(gap))
        return false;
    *least = gap > 0 ? gap : *least;
    return true;
}

bool pair_of_boxes(Placed first, Placed second, double margin, Manifold *manifold) {
    BoxPair pair;
    pair.boxes[0] = first, pair.boxes[1] = second;
    pair.thickness = pair_thickness(first, second);
    if (!look(&pair, margin) || only_graze(&pair))
        return false;
    const Facing facing = choose_faces(&pair);
    double gap = pair.views[facing.owner].gaps.at[facing.axis];
    Patch patch;
    patch.normal =
        vector_scale(facing.owner ? facing.side : -facing.side, pair.boxes[facing.owner].frame->axes[facing.axis]);
    const bool is_level = facing.cosine > LEVEL;
    const bool by_edges =
        first.convex->dim == 3 && !is_level && part_edges(&pair, gap + GAP_SLACK * pair.thickness, &gap, &patch.normal);
    if (gap >= margin)
        return false;
    if (by_edges || !clip_parallel(&pair, facing, &patch))
        pair_clip(first, second, patch.normal, &patch);
    if (is_level ? patch.count == 0 : !confirms(&patch, gap, pair.thickness))
        return pair_of_any(first, second, margin, manifold);
    return patch_reduce(&patch, margin, pair.thickness, manifold);
}
