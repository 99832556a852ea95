// A piece of a bundle of lines, condensed to its two end values as functions of the two just outside it.
#pragma once

#include "core/simd.h"

// The values just outside a piece. Beyond a wall they are zero, since the end's condition is part of the last row.
typedef struct {
    Wide before, after;
} Outside;

// constant + before * outside.before + after * outside.after
typedef struct {
    Wide constant, before, after;
} Affine;

typedef struct {
    Affine first, last;
} Segment;

// A piece without cells: what lies outside one end is next to the other.
static inline Segment empty_segment(void) {
    return (Segment){.first.after = wide_fill(1), .last.before = wide_fill(1)};
}

// One end's hold on the other decays geometrically. It is dropped long after it stops mattering, but before it turns
// subnormal.
KERNEL Wide unless_faint(Wide share) {
    return wide_keep(share, share > REAL_EPSILON * REAL_EPSILON);
}

// The values on either side of the joint between two segments, as functions of those outside the pair.
typedef struct {
    Affine low, high;
} Joint;

static inline Joint joint_between(const Segment *low, const Segment *high) {
    const Affine a = low->last, b = high->first;
    const Wide gain = 1 / (1 - a.after * b.before);
    const Affine below = {gain * (a.constant + a.after * b.constant), gain * a.before, gain * a.after * b.after};
    return (Joint){below,
                   {b.constant + b.before * below.constant, b.before * below.before, b.after + b.before * below.after}};
}

static inline Segment join(const Segment *low, const Segment *high) {
    const Joint joint = joint_between(low, high);
    const Affine a = low->first, b = high->last;
    return (Segment){{a.constant + a.after * joint.high.constant, a.before + a.after * joint.high.before,
                      unless_faint(a.after * joint.high.after)},
                     {b.constant + b.before * joint.low.constant, unless_faint(b.before * joint.low.before),
                      b.after + b.before * joint.low.after}};
}

static inline Wide evaluate(Affine value, Outside outside) {
    return value.constant + value.before * outside.before + value.after * outside.after;
}

// Before a ring's first value comes its last, and after its last its first.
static inline Outside close_ring(const Segment *whole) {
    const Affine first = whole->first, last = whole->last;
    const Wide first_slack = 1 - first.after, last_slack = 1 - last.before;
    const Wide inverse = 1 / (first_slack * last_slack - first.before * last.after);
    return (Outside){inverse * (first_slack * last.constant + last.after * first.constant),
                     inverse * (last_slack * first.constant + first.before * last.constant)};
}
