// Bulges that are known only by a distance: an expression's, and the edges along which the parts of an intersection cut
// each other. Halving the space round the body finds seeds on them. From each, alternating projections between the
// surface and the body (Cheney and Goldstein, Proc. AMS 10, 1959) go down to where the two are nearest, sped up by
// Aitken's extrapolation. Where they run side by side the seeds stay put, and so span the patch.
//
// The body is shrunk a little for this, so that the two have a direction between them even when they touch.
#include "rigid/collide/obstacles/site.h"

enum { MOST_ROUNDS = 12, MOST_HALVINGS = 8 };

// In inner radii of the body: what it shrinks by, and how far a seed's cell reaches.
static const double SKIN = 0.04, CELL = 0.6;
// As a share of its reach, the least cell, which limits the work for a slender body.
static const double LEAST_CELL = 0.08;
// The sines between the normals of the body and the surface at which they agree, and at which they run side by side.
static const double AGREED = 1e-5, ALONGSIDE = 0.02;
// In cells, a step of Newton's method that leaves no error to speak of.
static const double LANDED = 1e-3;
// In cells, how far from its seed a descent has surely left its own.
static const double STRAYED = 1.1;
// Steps that shrink by less than this lead along something straight.
static const double STRAIGHT = 0.98;
static const double LEAST_GAIN = 0.05;

typedef struct {
    const Site *site;
    Region region;
    Placed core;
    double cell;
} Descent;

// A point of the surface, and the way from it to the core.
typedef struct {
    Vector place, normal;
    double distance;
    double slant;    // the sine between that way and the surface's normal
    Vector downhill; // the part of that way along the surface
} Foothold;

static bool is_expression(const Descent *descent) {
    return descent->region.shape->kind == &EXPRESSION_KIND;
}

static Foothold look_at_core(const Descent *descent, Vector place) {
    const Separation way = separation_from_point(descent->core, place);
    return (Foothold){place, way.normal, way.gap + descent->core.convex->rounding};
}

// An expression's distance is right to first order only, so it takes Newton's method.
static Vector project(const Descent *descent, Vector point, Vector *normal) {
    const int rounds = is_expression(descent) ? MOST_ROUNDS : 1;
    Sample sample = {INFINITY};
    for (int round = 0; round < rounds && fabs(sample.distance) > LANDED * descent->cell; round++) {
        sample = site_sample(descent->site, descent->region, point);
        point = vector_step(point, -sample.distance, sample.normal);
    }
    *normal = sample.normal;
    return point;
}

static Foothold land(const Descent *descent, Vector point) {
    Vector normal;
    Foothold foothold = look_at_core(descent, project(descent, point, &normal));
    foothold.downhill = vector_across(foothold.normal, normal);
    foothold.slant = vector_length(vector_subtract(foothold.normal, normal));
    return foothold;
}

// It looks from no further than its cell, lest another surface be nearer. An expression cannot tell its nearest point
// from afar, so there the step keeps to the tangent plane.
static Foothold step_down(const Descent *descent, Foothold from) {
    const double reach = smaller(larger(from.distance, SKIN * descent->core.convex->inner_radius), 2 * descent->cell);
    if (!is_expression(descent))
        return land(descent, vector_step(from.place, reach, from.normal));
    for (int halving = 0; halving < MOST_HALVINGS && from.slant > AGREED; halving++) {
        const Foothold next = land(descent, vector_step(from.place, ldexp(reach, -halving), from.downhill));
        if (next.distance < from.distance)
            return next;
    }
    return from;
}

// By `gain` times a step, or as much less as it takes to get further down.
static Foothold leap(const Descent *descent, Foothold from, Vector step, double gain) {
    while (gain > LEAST_GAIN) {
        const Foothold next = step_down(descent, land(descent, vector_step(from.place, gain, step)));
        if (next.distance < from.distance)
            return next;
        gain /= 4;
    }
    return from;
}

// Whether it heads for a place in the cell of another seed, which will find that sooner.
static bool has_left_cell(const Descent *descent, Vector seed, Foothold at) {
    const Vector away = vector_subtract(at.place, seed);
    return is_expression(descent) && at.distance > 0 && at.slant >= ALONGSIDE &&
           vector_length(away) > STRAYED * descent->cell && vector_dot(away, at.downhill) > 0;
}

static Foothold descend(const Descent *descent, Vector seed) {
    Foothold at = step_down(descent, land(descent, seed));
    for (int round = 0; round < MOST_ROUNDS && at.slant > AGREED && !has_left_cell(descent, seed, at); round++) {
        const Foothold first = step_down(descent, at), second = step_down(descent, first);
        const Vector before = vector_subtract(first.place, at.place),
                     after = vector_subtract(second.place, first.place);
        const double ratio = vector_dot(before, after) / vector_dot(before, before);
        at = second;
        if (at.slant <= AGREED || !isfinite(ratio) || (ratio > STRAIGHT && at.slant < ALONGSIDE))
            break;
        const double most = descent->cell / vector_length(after);
        at = leap(descent, at, after, ratio < 1 ? smaller(ratio / (1 - ratio), most) : most);
    }
    return at;
}

// The smooth parts of an intersection are pieces of their own.
static bool is_on_ridge(const Descent *descent, Vector point, double reach) {
    if (!is_expression(descent))
        return pieces_crossing(descent->site, descent->region, point, reach) > 1;
    return fabs(site_sample(descent->site, descent->region, point).distance) < reach;
}

// Where an expression has an edge its normals never agree with the body's, but no step leads further down.
static bool is_at_kink(const Descent *descent, Foothold at) {
    return is_expression(descent) && step_down(descent, at).distance > at.distance - LANDED * SKIN * descent->cell;
}

// A point that has got inside the core must leave it, whatever it is.
static bool is_contact(const Descent *descent, Foothold at) {
    return at.distance < 0 || ((at.slant < ALONGSIDE || is_at_kink(descent, at)) &&
                               is_on_ridge(descent, at.place, SKIN * descent->core.convex->inner_radius));
}

static void grow_seed(const Descent *descent, Vector seed) {
    const Site *site = descent->site;
    const Foothold found = descend(descent, seed);
    if (has_left_cell(descent, seed, found) || !is_contact(descent, found))
        return;
    const Vector lowest = placed_support(site->body, vector_scale(-1, found.normal));
    const double gap = vector_dot(vector_subtract(lowest, found.place), found.normal);
    site_report(site, &(Manifold){1, found.normal, {vector_step(found.place, gap, found.normal)}, {gap}});
}

static void find_seeds(const Descent *descent, Vector centre, Vector half) {
    const Site *site = descent->site;
    const double radius = vector_length(half);
    if (is_expression(descent) ? !is_on_ridge(descent, centre, radius)
                               : !pieces_may_cut(site, descent->region, (Cell){centre, half}))
        return;
    if (radius <= descent->cell) {
        if (separation_from_point(site->body, centre).gap < site->margin + radius)
            grow_seed(descent, centre);
        return;
    }
    const int axis = vector_largest_axis(half);
    half.at[axis] /= 2;
    for (int side = -1; side <= 1; side += 2)
        find_seeds(descent, vector_step(centre, side * half.at[axis], site->body.frame->axes[axis]), half);
}

void ridges_meet(const Site *site, Region region) {
    const Convex *convex = site->body.convex;
    Frame shrunk = *site->body.frame;
    Vector half = {0};
    for (int axis = 0; axis < convex->dim; axis++) {
        half.at[axis] = convex->half.at[axis] + site->margin;
        if (convex->rounding == 0)
            shrunk.axes[axis] =
                vector_scale(1 - SKIN * convex->inner_radius / convex->half.at[axis], shrunk.axes[axis]);
    }
    const double cell = larger(CELL * convex->inner_radius, LEAST_CELL * site_reach(site));
    find_seeds(&(Descent){site, region, {convex, &shrunk}, cell}, site->body.frame->centre, half);
}
