#include "scene/space.h"

#include <float.h>

// The nominal grid is 64^3 in a cube and 512^2 in a square, and its cells are cubes unless the box is very slender.
static const double NOMINAL_CELLS = 1 << 18, MOST_NOMINAL_ALONG_AXIS = 1 << 12;

Bounds domain_bounds(const Domain *domain) {
    Bounds bounds = {0};
    for (int axis = 0; axis < domain->size.dim; axis++) {
        bounds.low.at[axis] = domain->origin[axis];
        bounds.high.at[axis] = domain->origin[axis] + domain->size.length[axis];
    }
    return bounds;
}

double domain_longest(const Domain *domain) {
    return fmax(fmax(domain->size.length[0], domain->size.length[1]), domain->size.length[2]);
}

double domain_shortest(const Domain *domain) {
    return fmin(fmin(domain->size.length[0], domain->size.length[1]), domain->size.length[domain->size.dim - 1]);
}

int64_t domain_cells(const Domain *domain, int axis) {
    if (domain_has_cells(domain))
        return domain->cells[axis];
    const double *length = domain->size.length,
                 volume = length[0] * length[1] * (domain->size.dim == 3 ? length[2] : 1);
    const double spacing =
        fmax(pow(volume / NOMINAL_CELLS, 1. / domain->size.dim), domain_longest(domain) / MOST_NOMINAL_ALONG_AXIS);
    return llround(fmax(length[axis] / spacing, 1));
}

// The tolerance covers the round-off of a mesh in floats and that of a far origin, and stays well below a cell.
Space domain_space(const Domain *domain) {
    const Bounds bounds = domain_bounds(domain);
    Space space = {domain->size.dim, domain_longest(domain), 2e-7 * domain_longest(domain), .walls = EVERYWHERE};
    for (int axis = 0; axis < space.dim; axis++) {
        const double spacing = domain->size.length[axis] / (double)domain_cells(domain, axis);
        space.resolution = fmax(space.resolution, spacing);
        space.tolerance = fmin(space.tolerance, 1e-3 * spacing);
        if (domain_has_face(domain, 2 * axis)) {
            space.walls.low.at[axis] = bounds.low.at[axis];
            space.walls.high.at[axis] = bounds.high.at[axis];
        }
    }
    space.tolerance = fmax(space.tolerance, 16 * DBL_EPSILON * vector_length(bounds.low));
    return space;
}
