#include "grid/walls.h"

// The cells just beyond a wall, along the whole of the block and its halo, so that edges and corners are covered.
static Box ghost_layer(const Block *block, int face) {
    const int axis = face / 2;
    return box_layer(box_grown(block->box, block->dim, 1), axis, face % 2 ? block->box.high[axis] : -1);
}

static ptrdiff_t step_inwards(const Block *block, int face) {
    return face % 2 ? -block->stride[face / 2] : block->stride[face / 2];
}

Walls walls_create(const Block *block, const Domain *domain) {
    const Lattice *lattice = &block->layout.lattice;
    Walls walls = {.block = block};
    for (int face = 0; face < FACE_COUNT; face++) {
        const int axis = face / 2;
        const bool at_end = face % 2 ? block->box.high[axis] == lattice->cells[axis] : block->box.low[axis] == 0;
        walls.touches[face] = at_end && domain_has_face(domain, face);
        for (int component = 0; component < block->dim && walls.touches[face]; component++) {
            Expression *velocity = domain->boundaries[face].velocity[component];
            if (velocity && component != axis)
                walls.sliding[face][component] = samples_create(velocity, lattice, component, ghost_layer(block, face));
        }
    }
    return walls;
}

void walls_destroy(Walls *walls) {
    for (int face = 0; face < FACE_COUNT; face++)
        for (int component = 0; component < 3; component++)
            samples_destroy(&walls->sliding[face][component]);
}

bool walls_update(Walls *walls, double time, Error *error) {
    for (int face = 0; face < FACE_COUNT; face++)
        for (Samples *sliding = walls->sliding[face]; sliding < walls->sliding[face] + 3; sliding++)
            if (sliding->values && !samples_update(sliding, time, error))
                return false;
    return true;
}

void walls_peaks(const Walls *walls, double peaks[3]) {
    for (int component = 0; component < 3; component++) {
        peaks[component] = 0;
        for (int face = 0; face < FACE_COUNT; face++)
            if (walls->sliding[face][component].peak > peaks[component])
                peaks[component] = walls->sliding[face][component].peak;
    }
}

// ghost = wall_weight * wall + weights[0] * (the value next to the wall) + weights[1] * (the one after that)
typedef struct {
    const Samples *wall;
    real wall_weight, weights[2];
} GhostRule;

KERNEL void set_layer(const Block *block, Box layer, ptrdiff_t inwards, GhostRule rule, real *values, int64_t length) {
    for (Row row = row_first(block, layer); row.valid; row_next(&row)) {
        const real *wall = rule.wall ? samples_row(rule.wall, row.cell) : NULL;
        real *ghost = values + row.index;
#pragma omp simd
        for (int64_t i = 0; i < length; i++)
            ghost[i] = (rule.wall ? rule.wall_weight * wall[i * rule.wall->stride[0]] : 0) +
                       (rule.weights[0] != 0 ? rule.weights[0] * ghost[i + inwards] : 0) +
                       (rule.weights[1] != 0 ? rule.weights[1] * ghost[i + 2 * inwards] : 0);
    }
}

KERNEL void set_values(const Block *block, int face, Box layer, GhostRule rule, real *values) {
    if (face / 2 == 0)
        set_layer(block, layer, step_inwards(block, face), rule, values, 1);
    else
        set_layer(block, layer, step_inwards(block, face), rule, values, box_extent(layer, 0));
}

KERNEL void set_ghosts(const Block *block, int face, GhostRule rule, real *values) {
    set_values(block, face, ghost_layer(block, face), rule, values);
}

// Next to a rank that is one cell thick, the low wall's faces lie in the halo of a rank that does not touch it.
void walls_seal(const Walls *walls, real *const field[3]) {
    const Block *block = walls->block;
    const Lattice *lattice = &block->layout.lattice;
    const Box stored = box_grown(block->box, block->dim, 1);
    for (int face = 0; face < 2 * block->dim; face++) {
        const int axis = face / 2;
        const Box wall = box_layer(stored, axis, face % 2 ? lattice->cells[axis] : 0);
        if (!lattice->periodic[axis])
            set_values(block, face, box_intersection(wall, stored), (GhostRule){0}, field[axis]);
    }
}

void walls_apply(const Walls *walls, real *const velocity[3]) {
    for (int face = 0; face < FACE_COUNT; face++)
        for (int component = 0; component < walls->block->dim && walls->touches[face]; component++) {
            const Samples *sliding = &walls->sliding[face][component];
            if (sliding->values) // the mean of the ghost and its neighbour is the wall's velocity
                set_ghosts(walls->block, face, (GhostRule){sliding, 2, {-1}}, velocity[component]);
            else if (component != face / 2) // no shear
                set_ghosts(walls->block, face, (GhostRule){.weights = {1}}, velocity[component]);
        }
    walls_seal(walls, velocity);
}

void walls_extrapolate(const Walls *walls, real *values) {
    for (int face = 0; face < FACE_COUNT; face++) {
        if (walls->touches[face] && walls->block->layout.lattice.cells[face / 2] > 1)
            set_ghosts(walls->block, face, (GhostRule){.weights = {2, -1}}, values);
        else if (walls->touches[face])
            set_ghosts(walls->block, face, (GhostRule){.weights = {1}}, values);
    }
}
