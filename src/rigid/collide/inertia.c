// A hull is a sum of simplices, each of a face's triangle (in 2D, side) and one common point, taken as the origin.
// Over a simplex of volume V in d dimensions, with corners p and their sum s,
//     the integral of x is V s / (d + 1), and that of x x^T is V (s s^T + sum of p p^T) / ((d + 1) (d + 2)).
// Jacobi's rotations then find the axes in which the second is diagonal.
#include "rigid/collide/inertia.h"

#include "rigid/collide/hull.h"

enum { JACOBI_SWEEPS = 12 };

typedef struct {
    double volume;
    Vector first, second[3];
} Integrals;

static void add_square(Vector rows[3], double weight, Vector a) {
    for (int row = 0; row < 3; row++)
        rows[row] = vector_step(rows[row], weight * a.at[row], a);
}

// In 2D `a` is the origin.
static void add_simplex(Integrals *sums, int dim, Vector a, Vector b, Vector c) {
    const double volume = dim == 2 ? vector_cross(b, c).at[2] / 2 : vector_dot(a, vector_cross(b, c)) / 6;
    const Vector terms[] = {vector_add(a, vector_add(b, c)), a, b, c};
    sums->volume += volume;
    sums->first = vector_step(sums->first, volume / (dim + 1), terms[0]);
    for (int term = 0; term < 4; term++)
        add_square(sums->second, volume / ((dim + 1) * (dim + 2)), terms[term]);
}

static Integrals integrate(const Hull *hull, int dim, Vector origin) {
    Integrals sums = {0};
    for (const HullFace *face = hull->faces; face < hull->faces + hull->face_count; face++)
        for (int k = dim - 1; k < face->count; k++)
            add_simplex(&sums, dim, vector_subtract(dim == 2 ? origin : hull_corner(hull, face, 0), origin),
                        vector_subtract(hull_corner(hull, face, k - 1), origin),
                        vector_subtract(hull_corner(hull, face, k), origin));
    return sums;
}

static double entry(const Vector rows[3], const Frame *frame, int i, int j) {
    const Vector a = frame->axes[j];
    return vector_dot(frame->axes[i],
                      (Vector){{vector_dot(rows[0], a), vector_dot(rows[1], a), vector_dot(rows[2], a)}});
}

// Each rotation is the smallest that serves, so axes that are principal already stay.
static Quaternion diagonalise(const Vector rows[3]) {
    const double negligible = 1e-13 * (rows[0].at[0] + rows[1].at[1] + rows[2].at[2]);
    Quaternion turn = NO_TURN;
    for (int step = 0; step < 3 * JACOBI_SWEEPS; step++) {
        const int axis = step % 3, i = (axis + 1) % 3, j = (axis + 2) % 3;
        const Frame frame = frame_create((Vector){0}, turn);
        const double mixed = entry(rows, &frame, i, j), unlike = entry(rows, &frame, i, i) - entry(rows, &frame, j, j);
        if (fabs(mixed) <= negligible)
            continue;
        const double angle = atan2(unlike < 0 ? -2 * mixed : 2 * mixed, fabs(unlike)) / 2;
        turn = quaternion_unit(quaternion_multiply(turn, quaternion_about(vector_along(axis, 1), angle)));
    }
    return turn;
}

static bool lies_between(Vector a, int axis) {
    return (a.at[axis] - a.at[(axis + 1) % 3]) * (a.at[axis] - a.at[(axis + 2) % 3]) <= 0;
}

// Renames the axes in a cycle until the second moment lies between the others.
static void order_moments(Convex *convex) {
    const Quaternion cycle = {0.5, {{0.5, 0.5, 0.5}}};
    for (int tries = 0; tries < 2 && !lies_between(convex->moments, 1); tries++) {
        convex->moments = (Vector){{convex->moments.at[1], convex->moments.at[2], convex->moments.at[0]}};
        convex->principal = quaternion_multiply(convex->principal, cycle);
    }
}

void inertia_of_hull(Convex *convex) {
    const Vector origin = convex->hull->vertices[0];
    const Integrals rough = integrate(convex->hull, convex->dim, origin);
    convex->volume = rough.volume;
    convex->centre = vector_step(origin, 1 / rough.volume, rough.first);
    const Integrals central = integrate(convex->hull, convex->dim, convex->centre);
    convex->principal = diagonalise(central.second);
    Frame frame = frame_create(convex->centre, convex->principal);
    for (int axis = 0; axis < 3; axis++) {
        const int i = convex->dim == 2 ? 0 : (axis + 1) % 3, j = (i + 1) % 3;
        convex->moments.at[axis] =
            (entry(central.second, &frame, i, i) + entry(central.second, &frame, j, j)) / convex->volume;
    }
    order_moments(convex);
    frame = frame_create(convex->centre, convex->principal);
    hull_enter(convex->hull, &frame);
}

// A strip or a bar, and the two halves of a disc or a ball. `offset` is from a half's flat side to its centre of mass.
static void weigh_rounded(Convex *convex) {
    const bool is_flat = convex->dim == 2;
    const double r = convex->rounding, h = convex->ends[1];
    const double bar = 2 * h * (is_flat ? 2 * r : M_PI * r * r), ball = M_PI * r * r * (is_flat ? 1 : 4 * r / 3);
    const double offset = is_flat ? 4 * r / (3 * M_PI) : 3 * r / 8, ball_square = r * r / (convex->dim + 2);
    convex->volume = bar + ball;
    const double along = (bar * h * h / 3 + ball * (ball_square + h * h + 2 * h * offset)) / convex->volume;
    const double across = (bar * r * r / (convex->dim + 1) + ball * ball_square) / convex->volume;
    convex->moments = (Vector){{is_flat ? along + across : 2 * across, along + across, along + across}};
}

// A stack of discs whose radius goes evenly from a to b.
static double weigh_frustum(Convex *convex) {
    const double a = convex->radii[0], b = convex->radii[1], length = convex->ends[1] - convex->ends[0];
    const double squares = a * a + a * b + b * b;
    const double centre = length * (a * a + 2 * a * b + 3 * b * b) / (4 * squares);
    const double along = length * length * (a * a + 3 * a * b + 6 * b * b) / (10 * squares) - centre * centre;
    const double across = 3 * (a * a * squares + b * b * b * (a + b)) / (20 * squares);
    convex->volume = M_PI * length * squares / 3;
    convex->moments = (Vector){{2 * across, along + across, along + across}};
    return a == b ? 0 : convex->ends[0] + centre;
}

double inertia_of_revolved(Convex *convex) {
    if (convex->rounding == 0)
        return weigh_frustum(convex);
    weigh_rounded(convex);
    return 0;
}
