#include "grid/walls.h"

#include <math.h>

Walls walls_create(const Block *block, const Domain *domain, double viscosity, bool is_upwind) {
    Walls walls = {block, domain, viscosity, is_upwind};
    for (int face = 0; face < FACE_COUNT; face++)
        for (int component = 0; component < block->dim; component++) {
            Expression *velocity = domain->boundaries[face].velocity[component];
            walls.changes |= velocity && expression_variables(velocity) & USES_TIME;
            const bool is_across = component == face / 2;
            const Box box =
                is_across ? ghost_own_layer(block, face, component, 0) : ghost_layer(block, face, CELL_CENTRE, 1);
            if (velocity && box_volume(box) > 0 && (!is_across || face_is_open(domain, face)))
                walls.velocity[face][component] = samples_create(velocity, &block->layout.lattice, component, box);
        }
    return walls;
}

void walls_destroy(Walls *walls) {
    for (int face = 0; face < FACE_COUNT; face++)
        for (int component = 0; component < 3; component++)
            samples_destroy(&walls->velocity[face][component]);
}

bool walls_update(Walls *walls, double time, Error *error) {
    for (int face = 0; face < FACE_COUNT; face++)
        for (Samples *given = walls->velocity[face]; given < walls->velocity[face] + 3; given++)
            if (given->values && !samples_update(given, time, error))
                return false;
    return true;
}

void walls_peaks(const Walls *walls, double peaks[3]) {
    for (int component = 0; component < 3; component++) {
        peaks[component] = 0;
        for (int face = 0; face < FACE_COUNT; face++)
            peaks[component] = fmax(peaks[component], interval_peak(walls->velocity[face][component].interval));
    }
}

void walls_seal(const Walls *walls, real *const field[3]) {
    const Block *block = walls->block;
    for (int face = 0; face < FACE_COUNT; face++)
        if (domain_has_face(walls->domain, face) && !face_is_open(walls->domain, face))
            ghosts_set_layer(block, face, ghost_layer(block, face, face / 2, 0), (GhostRule){0}, field[face / 2]);
}

static void let_in(const Walls *walls, int face, real *values, const float *apertures, bool is_rate) {
    const Block *block = walls->block;
    const Box layer = ghost_own_layer(block, face, face / 2, 0);
    ghosts_set_layer(block, face, layer, (GhostRule){&walls->velocity[face][face / 2], !is_rate}, values);
    for (Row row = row_first(block, layer); row.valid && apertures; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            values[i] *= apertures[i];
}

// The face takes the value of the one before it, and the projection, with no pressure outside, does the rest. Fluid
// that comes back in meets a pressure of -u^2 / 2 half a cell away, which takes out the energy that it would bring (the
// directional condition of Braack and Mucha, 2014).
static void let_out(const Walls *walls, int face, real *values, const float *apertures, double dt) {
    const Block *block = walls->block;
    const Lattice *lattice = &block->layout.lattice;
    const int axis = face / 2;
    const ptrdiff_t inwards = ghost_step_inwards(block, face);
    const real braking = (real)((face % 2 ? -dt : dt) / lattice_end_width(lattice, face));
    for (Row row = row_first(block, ghost_own_layer(block, face, axis, 0)); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            const real before = values[i + inwards], backflow = braking * before;
            if (apertures && apertures[i] == 0) // a solid that moves out keeps its velocity
                values[i] = apertures[i + inwards] == 0 ? before : 0;
            else
                values[i] = backflow > 0 ? before / (1 + backflow) : before;
        }
}

void walls_let_in(const Walls *walls, real *const field[3], float *const apertures[3], bool is_rate) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (face_is(walls->domain, face, BOUNDARY_INFLOW))
            let_in(walls, face, field[face / 2], apertures[face / 2], is_rate);
}

void walls_let_out(const Walls *walls, real *const field[3], float *const apertures[3], double dt) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (face_is(walls->domain, face, BOUNDARY_OUTFLOW))
            let_out(walls, face, field[face / 2], apertures[face / 2], dt);
}

// Backflow brings in only half the momentum along the face, which leaves it no energy to bring. The ghost is lowered by
// as much as takes that half out of advection and viscosity together.
static void weaken_backflow(const Walls *walls, int face, int component, real *const velocity[3]) {
    const Block *block = walls->block;
    const Lattice *lattice = &block->layout.lattice;
    const ptrdiff_t to_face = face % 2 ? 0 : ghost_step_inwards(block, face), back = block->stride[component];
    const real viscous_speed = (real)(2 * walls->viscosity / lattice_end_width(lattice, face));
    Box layer = ghost_layer(block, face, CELL_CENTRE, 1);
    layer.low[component] = block->box.low[component] - 1;
    if (!lattice->periodic[component]) {
        layer.low[component] = layer.low[component] > 1 ? layer.low[component] : 1;
        layer.high[component] =
            layer.high[component] < lattice->cells[component] ? layer.high[component] : lattice->cells[component];
    }
    for (Row row = row_first(block, layer); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            const real *across = velocity[face / 2] + i + to_face;
            const real backflow = (*across + across[-back]) / (face % 2 ? -2 : 2);
            if (backflow > 0)
                velocity[component][i] *= viscous_speed / (viscous_speed + backflow);
        }
}

static void set_tangential_ghosts(const Walls *walls, int face, int component, real *const velocity[3]) {
    const Block *block = walls->block;
    real *values = velocity[component];
    const Samples *given = &walls->velocity[face][component];
    if (given->values) // the mean of the ghost and its neighbour is the face's velocity
        ghosts_set(block, face, 1, (GhostRule){given, 2, {-1}}, values);
    else // no shear
        ghosts_set(block, face, 1, (GhostRule){.weights = {1}}, values);
    if (face_is(walls->domain, face, BOUNDARY_OUTFLOW))
        weaken_backflow(walls, face, component, velocity);
    if (walls->is_upwind && face_is_open(walls->domain, face)) // no third difference, so no damping through the face
        ghosts_set(block, face, 2, (GhostRule){.weights = {3, -3, 1}}, values);
}

void walls_apply(const Walls *walls, real *const velocity[3]) {
    const Block *block = walls->block;
    for (int face = 0; face < FACE_COUNT; face++)
        for (int component = 0; component < block->dim && domain_has_face(walls->domain, face); component++)
            if (component != face / 2)
                set_tangential_ghosts(walls, face, component, velocity);
    walls_seal(walls, velocity);
    for (int face = 0; face < FACE_COUNT && walls->is_upwind; face++)
        if (domain_has_face(walls->domain, face))
            ghosts_set_layer(block, face, ghost_layer(block, face, face / 2, 1), (GhostRule){.weights = {2, -1}},
                             velocity[face / 2]);
}

void walls_bound_pressure(const Walls *walls, real *pressure) {
    for (int face = 0; face < FACE_COUNT; face++)
        if (face_is_open(walls->domain, face))
            ghosts_set(walls->block, face, 1,
                       (GhostRule){.weights = {face_is(walls->domain, face, BOUNDARY_OUTFLOW) ? -1 : 1}}, pressure);
}

void walls_extrapolate(const Walls *walls, real *pressure) {
    const Lattice *lattice = &walls->block->layout.lattice;
    for (int face = 0; face < 2 * lattice->dim; face++) {
        const int64_t cells = lattice->cells[face / 2], outermost = face % 2 ? cells - 1 : 0;
        const double width = lattice_width(lattice, face / 2, outermost);
        const double next_width = lattice_width(lattice, face / 2, outermost + (face % 2 ? -1 : 1));
        const real reach = cells > 1 ? (real)(2 * width / (width + next_width)) : 0;
        if (face_is(walls->domain, face, BOUNDARY_OUTFLOW))
            ghosts_set(walls->block, face, 1, (GhostRule){.weights = {-1}}, pressure);
        else if (domain_has_face(walls->domain, face))
            ghosts_set(walls->block, face, 1, (GhostRule){.weights = {1 + reach, -reach}}, pressure);
    }
}
