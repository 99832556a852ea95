#include "scene/mesh/facet.h"

#include <float.h>

static void consider(Approach *nearest, Vector offset, Vector normal, bool is_face) {
    const double squared = vector_dot(offset, offset);
    if (squared < nearest->squared)
        *nearest = (Approach){squared, offset, normal, is_face};
}

void facet_approach(const Facet *facet, Vector point, Approach *nearest) {
    const Vector normal = facet_cross(facet);
    bool is_face = true;
    for (int k = 0; k < 3; k++) {
        const Vector a = facet->at[k], b = facet->at[(k + 1) % 3];
        if (vector_dot(vector_cross(vector_subtract(b, a), vector_subtract(point, a)), normal) > 0)
            continue;
        is_face = false;
        consider(nearest, vector_subtract(point, vector_between(a, b, segment_fraction(a, b, point))), normal, false);
    }
    if (is_face) {
        const double height = vector_dot(vector_subtract(point, facet->at[0]), normal) / vector_dot(normal, normal);
        consider(nearest, vector_scale(height, normal), normal, true);
    }
}

Vector approach_normal(const Approach *approach, bool is_inside) {
    // An offset that is lost in the round-off of the triangle's own size has no direction.
    if (approach->squared <= 1e-20 * vector_length(approach->normal) + DBL_MIN)
        return vector_direction(approach->normal);
    return vector_scale((is_inside ? -1 : 1) / sqrt(approach->squared), approach->offset);
}

// Which side of the line from a to b the z axis lies on. The sign is exact: where the rounded products tie, their
// rounding errors decide; and where those tie too, the axis is taken to lie at (e, e^2) for a vanishing e.
static int side_of_axis(Vector a, Vector b) {
    const double left = a.at[0] * b.at[1], right = a.at[1] * b.at[0];
    if (left != right)
        return left > right ? 1 : -1;
    const double rest = fma(a.at[0], b.at[1], -left) - fma(a.at[1], b.at[0], -right);
    const double sign = rest != 0 ? rest : a.at[1] != b.at[1] ? a.at[1] - b.at[1] : b.at[0] - a.at[0];
    return (sign > 0) - (sign < 0);
}

int facet_crossing(const Facet *facet, Vector point) {
    const Vector a = vector_subtract(facet->at[0], point), b = vector_subtract(facet->at[1], point),
                 c = vector_subtract(facet->at[2], point);
    const int side = side_of_axis(a, b);
    if (side != side_of_axis(b, c) || side != side_of_axis(c, a))
        return 0;
    // An upright facet's plane says little about the height of the hit, so its corners are asked first.
    if (a.at[2] < 0 && b.at[2] < 0 && c.at[2] < 0)
        return 0;
    return (a.at[2] > 0 && b.at[2] > 0 && c.at[2] > 0) || side * vector_dot(a, facet_cross(facet)) > 0 ? side : 0;
}
