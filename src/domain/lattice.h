// The uniform grid of cells that fills the domain.
#pragma once

#include "core/text.h"
#include "domain/box.h"

// In 2D there is one cell along z, with zero origin and spacing.
typedef struct {
    int dim;
    int64_t cells[3];
    double origin[3], spacing[3];
    bool periodic[3];
    double length[3]; // exactly as given, which cells * spacing is not
} Lattice;

// Where in a cell a value lives: on the low face along an axis (0, 1 or 2), or at the centre.
enum { CELL_CENTRE = -1 };

static inline Box lattice_box(const Lattice *lattice) {
    return (Box){.high = {lattice->cells[0], lattice->cells[1], lattice->cells[2]}};
}

static inline double lattice_cell_count(const Lattice *lattice) {
    return (double)lattice->cells[0] * (double)lattice->cells[1] * (double)lattice->cells[2];
}

// The distance of a value from its cell's low face along `axis`, in cells.
static inline double lattice_stagger(int location, int axis) {
    return location == axis ? 0 : 0.5;
}

// The values of a box of cells. Those on faces include the domain's last ones, which belong to no cell.
static inline Box lattice_points(const Lattice *lattice, Box cells, int location) {
    if (location != CELL_CENTRE && cells.high[location] == lattice->cells[location])
        cells.high[location]++;
    return cells;
}

// The coordinate of a cell's low face, from the first cell to one past the last.
static inline double lattice_face(const Lattice *lattice, int axis, int64_t index) {
    return lattice->origin[axis] + (double)index * lattice->spacing[axis];
}

// The coordinate of a value. An index past a periodic end wraps round, and one past a wall stops at the wall.
double lattice_coordinate(const Lattice *lattice, int location, int axis, int64_t index);

// "cell (3, 7) at (0.1, 0.2)"
Text lattice_describe_cell(const Lattice *lattice, const int64_t cell[3]);
