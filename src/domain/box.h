// Half-open boxes of cells on the integer lattice. A 2D box is one cell thick along z.
#pragma once

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t low[3], high[3];
} Box;

static inline int64_t box_extent(Box box, int axis) {
    return box.high[axis] > box.low[axis] ? box.high[axis] - box.low[axis] : 0;
}

static inline int64_t box_volume(Box box) {
    return box_extent(box, 0) * box_extent(box, 1) * box_extent(box, 2);
}

static inline Box box_of_cell(const int64_t cell[3]) {
    return (Box){{cell[0], cell[1], cell[2]}, {cell[0] + 1, cell[1] + 1, cell[2] + 1}};
}

static inline Box box_intersection(Box a, Box b) {
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = a.low[axis] > b.low[axis] ? a.low[axis] : b.low[axis];
        a.high[axis] = a.high[axis] < b.high[axis] ? a.high[axis] : b.high[axis];
    }
    return a;
}

// The smallest box that holds both. An empty one adds nothing.
static inline Box box_union(Box a, Box b) {
    if (box_volume(a) == 0 || box_volume(b) == 0)
        return box_volume(a) ? a : b;
    for (int axis = 0; axis < 3; axis++) {
        a.low[axis] = a.low[axis] < b.low[axis] ? a.low[axis] : b.low[axis];
        a.high[axis] = a.high[axis] > b.high[axis] ? a.high[axis] : b.high[axis];
    }
    return a;
}

static inline Box box_shifted(Box box, int axis, int64_t distance) {
    box.low[axis] += distance;
    box.high[axis] += distance;
    return box;
}

// Larger by `width` cells at both ends of the first `dim` axes.
static inline Box box_grown(Box box, int dim, int64_t width) {
    for (int axis = 0; axis < dim; axis++) {
        box.low[axis] -= width;
        box.high[axis] += width;
    }
    return box;
}

// The box's cross-section at one index along `axis`.
static inline Box box_layer(Box box, int axis, int64_t index) {
    box.low[axis] = index;
    box.high[axis] = index + 1;
    return box;
}

static inline bool box_contains(Box box, const int64_t cell[3]) {
    for (int axis = 0; axis < 3; axis++)
        if (cell[axis] < box.low[axis] || cell[axis] >= box.high[axis])
            return false;
    return true;
}
