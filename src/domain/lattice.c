#include "domain/lattice.h"

#include <math.h>

Stretching stretch_towards_ends(double strength) {
    return (Stretching){STRETCH_TANH, -strength, strength};
}

// The end that is further from the point has s = strength.
Stretching stretch_towards_point(double strength, double share) {
    const double scale = sinh(strength) / fmax(share, 1 - share);
    return (Stretching){STRETCH_SINH, -asinh(share * scale), asinh((1 - share) * scale)};
}

static double apply(const Stretching *stretch, double s) {
    return stretch->function == STRETCH_TANH ? tanh(s) : sinh(s);
}

double lattice_face(const Lattice *lattice, int axis, int64_t index) {
    const Stretching *stretch = &lattice->stretch[axis];
    if (!stretch->function)
        return lattice->origin[axis] + (double)index * lattice->spacing[axis];
    const double share = (double)index / (double)lattice->cells[axis], low = apply(stretch, stretch->first);
    const double value = apply(stretch, (1 - share) * stretch->first + share * stretch->last);
    return lattice->origin[axis] + lattice->length[axis] * ((value - low) / (apply(stretch, stretch->last) - low));
}

double lattice_width(const Lattice *lattice, int axis, int64_t index) {
    if (!lattice_is_stretched(lattice, axis))
        return lattice->spacing[axis];
    const int64_t cells = lattice->cells[axis], period = lattice->periodic[axis] ? cells : 2 * cells;
    index = (index % period + period) % period;
    index = index < cells ? index : period - 1 - index;
    Lattice from_zero = *lattice; // a far origin would cost digits
    from_zero.origin[axis] = 0;
    return lattice_face(&from_zero, axis, index + 1) - lattice_face(&from_zero, axis, index);
}

double lattice_narrowest(const Lattice *lattice, int axis) {
    const Stretching *stretch = &lattice->stretch[axis];
    if (stretch->function != STRETCH_SINH)
        return lattice_width(lattice, axis, 0);
    const double finest = (double)lattice->cells[axis] * stretch->first / (stretch->first - stretch->last);
    return lattice_width(lattice, axis, (int64_t)finest);
}

int64_t lattice_find_cell(const Lattice *lattice, int axis, double coordinate) {
    const Stretching *stretch = &lattice->stretch[axis];
    const double cells = (double)lattice->cells[axis];
    double offset = fmin(fmax((coordinate - lattice->origin[axis]) / lattice->spacing[axis], 0), cells);
    if (stretch->function) {
        const double low = apply(stretch, stretch->first);
        const double value = low + offset / cells * (apply(stretch, stretch->last) - low);
        const double s = stretch->function == STRETCH_TANH ? atanh(value) : asinh(value);
        offset = cells * (s - stretch->first) / (stretch->last - stretch->first);
    }
    return (int64_t)fmin(fmax(offset, 0), cells - 1);
}

double lattice_coordinate(const Lattice *lattice, int location, int axis, int64_t index) {
    const int64_t cells = lattice->cells[axis];
    if (lattice->periodic[axis] && (index < 0 || index >= cells))
        index = (index % cells + cells) % cells;
    const double offset = fmin(fmax((double)index + lattice_stagger(location, axis), 0), (double)cells);
    if (lattice_is_stretched(lattice, axis))
        return (lattice_face(lattice, axis, (int64_t)floor(offset)) +
                lattice_face(lattice, axis, (int64_t)ceil(offset))) /
               2;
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
