#include "domain/interpolation.h"

#include <math.h>

void interpolation_find_cell(const Lattice *lattice, const double position[3], int64_t cell[3]) {
    cell[2] = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        cell[axis] = lattice_find_cell(lattice, axis, position[axis]);
}

double interpolate(const Block *block, const real *array, int location, const double position[3]) {
    const Lattice *lattice = &block->layout.lattice;
    int64_t below[3] = {0};
    double fraction[3] = {0};
    interpolation_find_cell(lattice, position, below);
    for (int axis = 0; axis < block->dim; axis++) {
        const double width = lattice_width(lattice, axis, below[axis]);
        const double into_cell = fmin(fmax(position[axis] - lattice_face(lattice, axis, below[axis]), 0), width);
        if (location == axis) {
            fraction[axis] = into_cell / width;
            continue;
        }
        const bool is_in_low_half = into_cell < width / 2;
        const double gap = (width + lattice_width(lattice, axis, below[axis] + (is_in_low_half ? -1 : 1))) / 2;
        fraction[axis] = (into_cell - width / 2) / gap + is_in_low_half;
        below[axis] -= is_in_low_half;
    }

    double value = 0;
    for (int corner = 0; corner < 1 << block->dim; corner++) {
        ptrdiff_t index = block_index(block, below);
        double weight = 1;
        for (int axis = 0; axis < block->dim; axis++) {
            const bool above = corner >> axis & 1;
            index += above ? block->stride[axis] : 0;
            weight *= above ? fraction[axis] : 1 - fraction[axis];
        }
        value += weight * array[index];
    }
    return value;
}
