// Spheres and capsules, whose cores are points and lines, in closed form.
#include "rigid/collide/pairs.h"

static double within(double value, double limit) {
    return clamped(value, -limit, limit);
}

// For cores that meet, and so give no direction.
static Vector across_both(Placed first, Placed second) {
    const Vector across = vector_cross(first.frame->axes[0], second.frame->axes[0]);
    if (first.convex->dim == 3 && vector_dot(across, across) > 1e-12)
        return vector_unit(across);
    return (first.convex->kind == CONVEX_CAPSULE ? first : second).frame->axes[1];
}

// The nearest points of the two endless lines are brought within the ends, each in turn.
bool pair_of_rounded(Placed first, Placed second, double margin, Manifold *manifold) {
    const Vector a = first.frame->axes[0], b = second.frame->axes[0];
    const Vector apart = vector_subtract(first.frame->centre, second.frame->centre);
    const double cosine = vector_dot(a, b), along_a = vector_dot(apart, a), along_b = vector_dot(apart, b);
    const double guess = (cosine * along_b - along_a) / larger(1 - cosine * cosine, 1e-14);
    const double t = within(along_b + cosine * within(guess, first.convex->ends[1]), second.convex->ends[1]);
    const double s = within(cosine * t - along_a, first.convex->ends[1]);
    const Vector offset = vector_step(vector_step(apart, s, a), -t, b);
    const double distance = vector_length(offset), rounding = first.convex->rounding + second.convex->rounding;
    if (distance - rounding >= margin)
        return false;
    const Vector normal = distance > 1e-9 * rounding ? vector_scale(1 / distance, offset) : across_both(first, second);
    const Separation separation = {
        normal, distance - rounding,
        vector_step(vector_step(first.frame->centre, s, a), -first.convex->rounding, normal)};
    return pair_spread(first, second, &separation, margin, manifold);
}

// From a box to a point, in the box's frame. Negative inside.
static double distance_from_box(const Convex *box, Vector point, Vector *normal) {
    Vector offset = {0};
    int nearest = 0;
    for (int axis = 0; axis < box->dim; axis++) {
        offset.at[axis] = point.at[axis] - within(point.at[axis], box->half.at[axis]);
        if (fabs(point.at[axis]) - box->half.at[axis] > fabs(point.at[nearest]) - box->half.at[nearest])
            nearest = axis;
    }
    const double distance = vector_length(offset);
    *normal = distance > 0 ? vector_scale(1 / distance, offset) : vector_along(nearest, copysign(1, point.at[nearest]));
    return distance > 0 ? distance : fabs(point.at[nearest]) - box->half.at[nearest];
}

// The point of a line that is nearest to a box, in the box's frame. The slope of the squared distance along the line
// rises in straight pieces, which end where the line passes the plane of a face.
static Vector nearest_to_box(const Convex *box, Vector middle, Vector along, double half_length) {
    double places[8] = {[6] = -half_length, half_length}, slopes[8] = {0};
    for (int axis = 0; axis < 3; axis++) {
        const double rate = copysign(1 / (fabs(along.at[axis]) + 1e-100), along.at[axis]);
        places[axis] = within((box->half.at[axis] - middle.at[axis]) * rate, half_length);
        places[axis + 3] = within((-box->half.at[axis] - middle.at[axis]) * rate, half_length);
    }
    for (int axis = 0; axis < 3; axis++)
#pragma omp simd
        for (int k = 0; k < 8; k++) {
            const double at = middle.at[axis] + places[k] * along.at[axis];
            slopes[k] += (at - within(at, box->half.at[axis])) * along.at[axis];
        }
    int low = 6, high = 7;
    for (int k = 0; k < 6; k++) {
        low = ((slopes[k] < 0) & (places[k] > places[low])) ? k : low;
        high = ((slopes[k] >= 0) & (places[k] < places[high])) ? k : high;
    }
    const double share = slopes[low] >= 0 ? 0 : slopes[high] <= 0 ? 1 : slopes[low] / (slopes[low] - slopes[high]);
    return vector_step(middle, places[low] + share * (places[high] - places[low]), along);
}

bool pair_of_rounded_and_box(Placed first, Placed second, double margin, Manifold *manifold) {
    const bool box_is_first = first.convex->kind == CONVEX_BOX;
    const Placed box = box_is_first ? first : second, rounded = box_is_first ? second : first;
    const bool is_capsule = rounded.convex->kind == CONVEX_CAPSULE;
    Vector core = frame_inward(box.frame, vector_subtract(rounded.frame->centre, box.frame->centre)), outward;
    if (is_capsule)
        core =
            nearest_to_box(box.convex, core, frame_inward(box.frame, rounded.frame->axes[0]), rounded.convex->ends[1]);
    const double distance = distance_from_box(box.convex, core, &outward), radius = rounded.convex->rounding;
    if (distance - radius >= margin)
        return false;
    if (is_capsule && distance < 1e-6 * radius)
        return pair_of_any(first, second, margin, manifold);
    const Vector point = vector_step(core, box_is_first ? -distance : -radius, outward);
    const Separation separation = {vector_scale(box_is_first ? -1 : 1, frame_outward(box.frame, outward)),
                                   distance - radius, vector_add(box.frame->centre, frame_outward(box.frame, point))};
    return pair_spread(first, second, &separation, margin, manifold);
}
