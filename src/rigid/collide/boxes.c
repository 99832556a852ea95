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

// Returns whether the box round the seen one, along the axes of the other, comes within the margin.
static inline bool measure_gaps(View *view, const Convex *seeing, const Convex *seen, double margin) {
    Vector gaps = vector_subtract(vector_magnitudes(view->centre), seeing->half);
    for (int axis = 0; axis < 3; axis++)
        gaps = vector_step(gaps, -seen->half.at[axis], vector_magnitudes(view->axes[axis]));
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
        const Vector cosines = vector_magnitudes(pair->views[1].axes[i]);
        const int j = vector_largest_axis(cosines);
        if (cosines.at[j] > PARALLEL_FACES &&
            fabs(larger(pair->views[0].gaps.at[i], pair->views[1].gaps.at[j])) < slack &&
            larger(gap_beside(&pair->views[0], i), gap_beside(&pair->views[1], j)) > -slack)
            return true;
    }
    return false;
}

// Raises `gap` to the widest between an edge of each box, if that is wider than `least`, and gives its normal, out of
// the first and in its frame.
static bool part_edges(const BoxPair *pair, double least, double *gap, Vector *out) {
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
    const Vector across = vector_unit(vector_cross(vector_along(best / 3, 1), view->axes[best % 3]));
    *out = vector_scale(copysign(1, vector_dot(across, view->centre)), across);
    return true;
}

// The face of one box that clips, and the face of the other that looks at it.
typedef struct {
    int owner, axis, other_axis;
    double cosine; // between the two, if the first gives the normal
    Vector out;    // the normal, out of the owner and in its frame
} Facing;

static inline Facing face_to_face(const BoxPair *pair) {
    const int axes[2] = {vector_largest_axis(pair->views[0].gaps), vector_largest_axis(pair->views[1].gaps)};
    const int owner = pair->views[1].gaps.at[axes[1]] > pair->views[0].gaps.at[axes[0]] + GAP_SLACK * pair->thickness;
    const int axis = axes[owner];
    const Vector cosines = vector_magnitudes(pair->views[!owner].axes[axis]);
    const int other_axis = vector_largest_axis(cosines);
    return (Facing){owner, axis, other_axis, cosines.at[other_axis],
                    vector_along(axis, copysign(1, pair->views[owner].centre.at[axis]))};
}

// The faces that look most nearly along a normal which is at right angles to two edges hold those edges.
static inline Facing edge_to_edge(const BoxPair *pair, Vector out) {
    const Vector *axes = pair->views[0].axes;
    const Vector seen = {{vector_dot(out, axes[0]), vector_dot(out, axes[1]), vector_dot(out, axes[2])}};
    return (Facing){0, vector_largest_axis(vector_magnitudes(out)), vector_largest_axis(vector_magnitudes(seen)), 0,
                    out};
}

// The other face, cast along the normal onto the owner's. Its vectors hold two places along that face, and a gap.
typedef struct {
    Vector middle, p, q;    // its corners are middle +- p +- q
    double limits[2];       // of the owner's face
    Vector origin, ways[3]; // take such a vector to the surface of the first box
} Shadow;

static inline Vector cast(Vector a, Vector out, int u, int v, int w) {
    const double gap = a.at[w] * (1 / out.at[w]);
    return (Vector){{a.at[u] - gap * out.at[u], a.at[v] - gap * out.at[v], gap}};
}

static inline Shadow cast_shadow(const BoxPair *pair, const Facing *facing, Vector normal) {
    const Placed owner = pair->boxes[facing->owner];
    const View *view = &pair->views[facing->owner];
    const double *own = owner.convex->half.at, *half = pair->boxes[!facing->owner].convex->half.at;
    const bool is_flat = owner.convex->dim == 2;
    const int w = facing->axis, u = is_flat ? 1 - w : next_axis(w), v = 3 - w - u;
    const int i = facing->other_axis, j = is_flat ? 1 - i : next_axis(i), k = 3 - i - j;
    const double height = copysign(own[w], facing->out.at[w]);
    const Vector middle = vector_step(vector_subtract(view->centre, vector_along(w, height)),
                                      -copysign(half[i], vector_dot(view->axes[i], facing->out)), view->axes[i]);
    return (Shadow){cast(middle, facing->out, u, v, w),
                    cast(vector_scale(half[j], view->axes[j]), facing->out, u, v, w),
                    cast(vector_scale(is_flat ? 1 : half[k], view->axes[k]), facing->out, u, v, w),
                    {own[u], own[v]},
                    vector_step(owner.frame->centre, height, owner.frame->axes[w]),
                    {owner.frame->axes[u], owner.frame->axes[v], vector_scale(facing->owner, normal)}};
}

// It is written whether or not it counts: a branch here could not be predicted.
static inline void offer(Patch *patch, const Shadow *shadow, double u, double v, double gap, bool counts) {
    const Vector *ways = shadow->ways;
    patch_add(patch, vector_step(vector_step(vector_step(shadow->origin, u, ways[0]), v, ways[1]), gap, ways[2]), gap);
    patch->count -= !counts;
}

// Offers the point of the shadow over a place, if that lies no further out than `reach` times its size.
static inline void offer_over(Patch *patch, const Shadow *shadow, double u, double v, double reach, double margin) {
    const double *p = shadow->p.at, *q = shadow->q.at, *middle = shadow->middle.at;
    const double scale = 1 / (p[0] * q[1] - p[1] * q[0]), du = u - middle[0], dv = v - middle[1];
    const double along_p = (du * q[1] - dv * q[0]) * scale, along_q = (dv * p[0] - du * p[1]) * scale;
    const double gap = middle[2] + along_p * p[2] + along_q * q[2];
    offer(patch, shadow, u, v, gap, (larger(fabs(along_p), fabs(along_q)) <= reach) & (gap < margin));
}

// How far its sides stray from those of the owner's face.
static inline double skew(const Shadow *shadow) {
    const Vector p = vector_magnitudes(shadow->p), q = vector_magnitudes(shadow->q);
    return smaller(p.at[0] + q.at[1], p.at[1] + q.at[0]);
}

// Faces whose sides are parallel share a rectangle, and in 2D a line.
static inline void clip_parallel(const Shadow *shadow, int dim, double margin, Patch *patch) {
    double ends[2][2];
    for (int way = 0; way < 2; way++) {
        const double reach = larger(fabs(shadow->p.at[way]), fabs(shadow->q.at[way]));
        ends[way][0] = larger(shadow->middle.at[way] - reach, -shadow->limits[way]);
        ends[way][1] = smaller(shadow->middle.at[way] + reach, shadow->limits[way]);
    }
    if (ends[0][0] > ends[0][1] || ends[1][0] > ends[1][1])
        return;
    for (int corner = 0; corner < 2 * (dim - 1); corner++)
        offer_over(patch, shadow, ends[0][corner & 1], ends[1][corner >> 1], INFINITY, margin);
}

// The part of each side of the shadow that is within the limits (Liang and Barsky, ACM Trans. Graph. 3, 1984), and the
// corners of the owner's face that lie in the shadow.
static inline void clip_askew(const Shadow *shadow, double margin, Patch *patch) {
    static const double P[5] = {1, -1, -1, 1, 1}, Q[5] = {1, 1, -1, -1, 1};
    double from[3][4], run[3][4], enter[4] = {0}, leave[4] = {1, 1, 1, 1};
    for (int way = 0; way < 3; way++)
#pragma omp simd
        for (int side = 0; side < 4; side++) {
            const double p = shadow->p.at[way], q = shadow->q.at[way];
            from[way][side] = shadow->middle.at[way] + P[side] * p + Q[side] * q;
            run[way][side] = (P[side + 1] - P[side]) * p + (Q[side + 1] - Q[side]) * q;
        }
    for (int way = 0; way < 2; way++)
#pragma omp simd
        for (int side = 0; side < 4; side++) {
            const double rate = 1 / (fabs(run[way][side]) + 1e-100),
                         past = copysign(1, run[way][side]) * from[way][side];
            enter[side] = larger(enter[side], (-shadow->limits[way] - past) * rate);
            leave[side] = smaller(leave[side], (shadow->limits[way] - past) * rate);
        }
    for (int side = 0; side < 4; side++) {
        for (int end = 0; end < 2; end++) {
            const double share = end ? leave[side] : enter[side], gap = from[2][side] + share * run[2][side];
            offer(patch, shadow, from[0][side] + share * run[0][side], from[1][side] + share * run[1][side], gap,
                  (enter[side] <= leave[side]) & (share < 1) & (gap < margin));
        }
        offer_over(patch, shadow, P[side] * shadow->limits[0], Q[side] * shadow->limits[1], 1, margin);
    }
}

// Whether the patch holds a point about as close as the axis allows. If they are apart, it is given just that gap.
static inline bool confirms(Patch *patch, double gap, double thickness) {
    if (patch->count == 0)
        return false;
    double *least = &patch->gaps[deepest_of(patch->gaps, patch->count)];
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
    Facing facing = face_to_face(&pair);
    double gap = pair.views[facing.owner].gaps.at[facing.axis];
    const bool is_level = facing.cosine > LEVEL;
    Vector out;
    if (first.convex->dim == 3 && !is_level && part_edges(&pair, gap + GAP_SLACK * pair.thickness, &gap, &out))
        facing = edge_to_edge(&pair, out);
    if (gap >= margin)
        return false;
    Patch patch;
    patch.count = 0;
    patch.normal = vector_scale(facing.owner ? 1 : -1, frame_outward(pair.boxes[facing.owner].frame, facing.out));
    const Shadow shadow = cast_shadow(&pair, &facing, patch.normal);
    if (skew(&shadow) <= (facing.cosine > PARALLEL_FACES ? FLUSH_SLACK : GAP_SLACK) * pair.thickness)
        clip_parallel(&shadow, first.convex->dim, margin, &patch);
    else
        clip_askew(&shadow, margin, &patch);
    if (is_level ? patch.count == 0 : !confirms(&patch, gap, pair.thickness))
        return pair_of_any(first, second, margin, manifold);
    return patch_reduce(&patch, margin, pair.thickness, manifold);
}
