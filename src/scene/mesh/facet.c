#include "scene/mesh/facet.h"

#include <float.h>

static void consider(Approach *nearest, Vec offset, Vec normal, bool is_face) {
    const double squared = vec_dot(offset, offset);
    if (squared < nearest->squared)
        *nearest = (Approach){squared, offset, normal, is_face};
}

void facet_approach(const Facet *facet, Vec point, Approach *nearest) {
    const Vec normal = facet_cross(facet);
    bool is_face = true;
    for (int k = 0; k < 3; k++) {
        const Vec a = facet->at[k], b = facet->at[(k + 1) % 3];
        if (vec_dot(vec_cross(vec_minus(b, a), vec_minus(point, a)), normal) > 0)
            continue;
        is_face = false;
        consider(nearest, vec_minus(point, vec_between(a, b, segment_fraction(a, b, point))), normal, false);
    }
    if (is_face) {
        const double height = vec_dot(vec_minus(point, facet->at[0]), normal) / vec_dot(normal, normal);
        consider(nearest, vec_scale(normal, height), normal, true);
    }
}

Vec approach_normal(const Approach *approach, bool is_inside) {
    // An offset that is lost in the round-off of the triangle's own size has no direction.
    if (approach->squared <= 1e-20 * vec_length(approach->normal) + DBL_MIN)
        return vec_unit(approach->normal);
    return vec_scale(approach->offset, (is_inside ? -1 : 1) / sqrt(approach->squared));
}

// Which side of the line from a to b the z axis lies on. The sign is exact: where the rounded products tie, their
// rounding errors decide; and where those tie too, the axis is taken to lie at (e, e^2) for a vanishing e.
static int side_of_axis(Vec a, Vec b) {
    const double left = a.x * b.y, right = a.y * b.x;
    if (left != right)
        return left > right ? 1 : -1;
    const double rest = fma(a.x, b.y, -left) - fma(a.y, b.x, -right);
    const double sign = rest != 0 ? rest : a.y != b.y ? a.y - b.y : b.x - a.x;
    return (sign > 0) - (sign < 0);
}

int facet_crossing(const Facet *facet, Vec point) {
    const Vec a = vec_minus(facet->at[0], point), b = vec_minus(facet->at[1], point),
              c = vec_minus(facet->at[2], point);
    const int side = side_of_axis(a, b);
    if (side != side_of_axis(b, c) || side != side_of_axis(c, a))
        return 0;
    // An upright facet's plane says little about the height of the hit, so its corners are asked first.
    if (a.z < 0 && b.z < 0 && c.z < 0)
        return 0;
    return (a.z > 0 && b.z > 0 && c.z > 0) || side * vec_dot(a, facet_cross(facet)) > 0 ? side : 0;
}
