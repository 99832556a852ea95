#include "domain/lattice.h"

#include <math.h>

double lattice_coordinate(const Lattice *lattice, int location, int axis, int64_t index) {
    const int64_t cells = lattice->cells[axis];
    if (lattice->periodic[axis] && (index < 0 || index >= cells))
        index = (index % cells + cells) % cells;
    const double offset = fmin(fmax((double)index + lattice_stagger(location, axis), 0), (double)cells);
    return lattice->origin[axis] + (offset == (double)cells ? lattice->length[axis] : offset * lattice->spacing[axis]);
}

Text lattice_describe_cell(const Lattice *lattice, const int64_t cell[3]) {
    double index[3], centre[3];
    for (int axis = 0; axis < 3; axis++) {
        index[axis] = (double)cell[axis];
        centre[axis] = lattice_coordinate(lattice, CELL_CENTRE, axis, cell[axis]);
    }
    return text_format("cell %s at %s", text_point(index, lattice->dim).text, text_point(centre, lattice->dim).text);
}
