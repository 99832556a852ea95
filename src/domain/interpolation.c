#include "domain/interpolation.h"

#include <math.h>

// The position along an axis in cells, held inside the domain.
static double lattice_offset(const Lattice *lattice, const double position[3], int axis) {
    const double offset = (position[axis] - lattice->origin[axis]) / lattice->spacing[axis];
    return fmin(fmax(offset, 0), (double)lattice->cells[axis]);
}

void interpolation_find_cell(const Lattice *lattice, const double position[3], int64_t cell[3]) {
    cell[2] = 0;
    for (int axis = 0; axis < lattice->dim; axis++)
        cell[axis] = (int64_t)fmin(lattice_offset(lattice, position, axis), (double)(lattice->cells[axis] - 1));
}

double interpolate(const Block *block, const real *array, int location, const double position[3]) {
    const Lattice *lattice = &block->layout.lattice;
    int64_t below[3] = {0};
    double fraction[3] = {0};
    for (int axis = 0; axis < block->dim; axis++) {
        const double offset = lattice_offset(lattice, position, axis) - lattice_stagger(location, axis);
        below[axis] = (int64_t)fmin(floor(offset), (double)(lattice->cells[axis] - 1));
        fraction[axis] = offset - (double)below[axis];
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
