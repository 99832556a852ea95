// The grid of cells that fills the domain: along each axis even, or stretched.
#pragma once

#include "core/text.h"
#include "domain/box.h"

// Faces lie at function(s) for evenly spaced s, scaled to the axis.
typedef struct {
    enum { STRETCH_NONE, STRETCH_TANH, STRETCH_SINH } function;
    double first, last; // s at the ends
} Stretching;

// In 2D there is one cell along z, with zero origin and spacing.
typedef struct {
    int dim;
    int64_t cells[3];
    double origin[3], spacing[3]; // the mean spacing of a stretched axis
    bool periodic[3];
    double length[3]; // exactly as given, which cells * spacing is not
    Stretching stretch[3];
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

// Fine at both ends.
Stretching stretch_towards_ends(double strength);
// Fine round the point at `share` of the axis.
Stretching stretch_towards_point(double strength, double share);

static inline bool lattice_is_stretched(const Lattice *lattice, int axis) {
    return lattice->stretch[axis].function != STRETCH_NONE;
}

static inline int lattice_stretched_count(const Lattice *lattice) {
    return lattice_is_stretched(lattice, 0) + lattice_is_stretched(lattice, 1) + lattice_is_stretched(lattice, 2);
}

// The coordinate of a cell's low face, from the first cell to one past the last.
double lattice_face(const Lattice *lattice, int axis, int64_t index);
// Of any cell. Beyond a periodic end the cells repeat, and beyond a wall they are mirrored.
double lattice_width(const Lattice *lattice, int axis, int64_t index);
double lattice_narrowest(const Lattice *lattice, int axis);
// The cell that holds a coordinate. Cells are half-open, and the first and last take what lies outside.
int64_t lattice_find_cell(const Lattice *lattice, int axis, double coordinate);

// The coordinate of a value. An index past a periodic end wraps round, and one past a wall stops at the wall.
double lattice_coordinate(const Lattice *lattice, int location, int axis, int64_t index);

// "cell (3, 7) at (0.1, 0.2)"
Text lattice_describe_cell(const Lattice *lattice, const int64_t cell[3]);
