// What changes the velocity of faces besides the pressure. The viscous stress
//
//     viscosity (grad(u) + grad(u)^T)
//
// acts between faces in proportion to their mass, which is near the least of theirs where they differ much. So it fades
// at the free surface and at walls, keeps momentum, leaves a rigid rotation alone, and is as stable in spray as in the
// bulk. Walls act on the cells beside them.
#include "mpm/liquid/liquid.h"

// The least alone would be too low wherever particles are in disorder.
KERNEL Wide shared_mass(Wide least, Wide mean) {
    return wide_min(1.25F * least, mean);
}

// A face that is closed belongs to the solid.
KERNEL Wide open_mass(const Basin *basin, int c, ptrdiff_t index) {
    return wide_keep(wide_load_unaligned(basin->mass[c] + index),
                     wide_load_floats(basin->apertures[c] + index) >= NARROW_APERTURE);
}

KERNEL Wide difference(const real *values, ptrdiff_t index, ptrdiff_t stride) {
    return wide_load_unaligned(values + index) - wide_load_unaligned(values + index - stride);
}

// Of a cell, or else of the edge that it shares with three before it. Layers act in series, and empty cells not at all.
KERNEL Wide viscosity_at(const Liquid *liquid, ptrdiff_t index, ptrdiff_t first, ptrdiff_t second) {
    const Basin *basin = liquid->basin;
    if (!basin->viscosity)
        return wide_fill((real)liquid->viscosity);
    const ptrdiff_t cells[] = {index, index - first, index - second, index - first - second};
    Wide count = {0}, fluidity = {0};
    for (int i = 0; i < LENGTH(cells); i++) {
        const WideMask is_filled = wide_load_unaligned(basin->density + cells[i]) > 0;
        count += wide_keep(wide_fill(1), is_filled);
        fluidity += wide_keep(1 / wide_load_unaligned(basin->viscosity + cells[i]), is_filled);
    }
    return wide_keep(count / fluidity, count > 0);
}

// Times mass, in the centres of the rank's cells and of those before them.
static void find_normal_stress(const Liquid *liquid, int c, real *stress) {
    const Basin *basin = liquid->basin;
    const ptrdiff_t along = basin->block.stride[c];
    const real factor = (real)(2 / basin->spacing[c]);
    Box cells = basin->block.box;
    cells.low[c]--;
    for (Row row = row_first(&basin->block, cells); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES) {
            const Wide low = wide_load_unaligned(basin->mass[c] + i),
                       high = wide_load_unaligned(basin->mass[c] + i + along);
            const Wide mass = shared_mass(wide_min(low, high), (low + high) / 2);
            wide_store_unaligned(stress + i, factor * mass * viscosity_at(liquid, i, 0, 0) *
                                                 difference(basin->velocity[c], i + along, along));
        }
}

// Times mass, on the edges of the rank's cells that run across both axes.
static void find_shear_stress(const Liquid *liquid, int a, int b, real *stress) {
    const Basin *basin = liquid->basin;
    const ptrdiff_t along_a = basin->block.stride[a], along_b = basin->block.stride[b];
    const real per_a = (real)(1 / basin->spacing[a]), per_b = (real)(1 / basin->spacing[b]);
    Box edges = basin->block.box;
    edges.high[a]++;
    edges.high[b]++;
    for (Row row = row_first(&basin->block, edges); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES) {
            const Wide masses[] = {open_mass(basin, a, i), open_mass(basin, a, i - along_b), open_mass(basin, b, i),
                                   open_mass(basin, b, i - along_a)};
            const Wide mass = shared_mass(wide_min(wide_min(masses[0], masses[1]), wide_min(masses[2], masses[3])),
                                          (masses[0] + masses[1] + masses[2] + masses[3]) / 4);
            const Wide rate =
                per_b * difference(basin->velocity[a], i, along_b) + per_a * difference(basin->velocity[b], i, along_a);
            wide_store_unaligned(stress + i, mass * viscosity_at(liquid, i, along_a, along_b) * rate);
        }
}

// `stress` is that on the high side of each face along the axis.
static void add_stress(const Basin *basin, const real *stress, int axis, real *force) {
    const real factor = (real)(1 / basin->spacing[axis]);
    for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i += LANES)
            *(Wide *)(force + i) += factor * difference(stress, i, basin->block.stride[axis]);
}

static void add_viscosity(const Liquid *liquid, real *const forces[3]) {
    const Basin *basin = liquid->basin;
    real *stress = basin->scratch[0];
    for (int a = 0; a < basin->dim; a++) {
        find_normal_stress(liquid, a, stress);
        add_stress(basin, stress, a, forces[a]);
        for (int b = 0; b < a; b++) {
            find_shear_stress(liquid, a, b, stress);
            add_stress(basin, stress + basin->block.stride[b], b, forces[a]);
            add_stress(basin, stress + basin->block.stride[a], a, forces[b]);
        }
    }
}

// The force per velocity with which a surface holds back the cell beside it, where the liquid slides at `speed`.
// Coulomb's friction takes the pressure of the step before.
static double drag_of(const Liquid *liquid, const Contact *contact, double speed) {
    const Basin *basin = liquid->basin;
    const ptrdiff_t index = contact->index;
    const double area = vector_length(contact->area), half = liquid->continuum.narrowest / 2;
    if (!liquid_sticks_to(liquid, contact->touch.surface))
        return liquid->frictions[contact->touch.surface] * larger(basin->pressure[index], 0) * area / speed;
    const double distance = contact->touch.distance, depth = larger(larger(distance, (distance + half) / 2), half / 8);
    const double wetted = smaller(basin->fill[index] / larger(basin->room[index], DBL_MIN), 1);
    return wetted * basin->density[index] * (basin->viscosity ? basin->viscosity[index] : liquid->viscosity) * area /
           depth;
}

// No force does more than bring the faces to rest against the surface.
static void add_friction(const Liquid *liquid, const Contact *contact, Vector gravity, double dt,
                         real *const forces[3]) {
    const Basin *basin = liquid->basin;
    const Touch *touch = &contact->touch;
    const double ahead = liquid_sticks_to(liquid, touch->surface) ? 0 : dt;
    Vector slide = vector_subtract(vector_scale(ahead, gravity), touch->velocity), force = {0};
    for (int c = 0; c < basin->dim; c++)
        slide.at[c] +=
            (basin->velocity[c][contact->index] + basin->velocity[c][contact->index + basin->block.stride[c]]) / 2;
    slide = vector_across(slide, touch->normal);
    const double speed = vector_length(slide), drag = speed > 0 ? drag_of(liquid, contact, speed) : 0;
    for (int face = 0; face < 2 * basin->dim; face++) {
        const int c = face / 2;
        const ptrdiff_t index = contact->index + face % 2 * basin->block.stride[c];
        const double part = smaller(drag, basin->mass[c][index] / dt) * slide.at[c] / 2;
        forces[c][index] -= (real)part;
        force.at[c] += part;
    }
    barriers_add_load(liquid->continuum.population.barriers, touch, force);
}

static void add_frictions(const Liquid *liquid, Vector gravity, double dt, real *const forces[3]) {
    const Basin *basin = liquid->basin;
    const Shore *shore = &liquid->shore;
    bool has_friction = false;
    for (int surface = 0; surface < scene_surface_count(basin->scene); surface++)
        has_friction |= liquid->frictions[surface] > 0;
    if (!has_friction)
        return;
    for (const Contact *contact = shore->contacts; contact < shore->contacts + shore->contact_count; contact++)
        if (basin->fill[contact->index] > 0 && liquid->frictions[contact->touch.surface] > 0)
            add_friction(liquid, contact, gravity, dt, forces);
    exchange_run(
        basin->halo, EXCHANGE_ADD_BACK,
        &(Cargo){basin->dim, sizeof(real), {forces[0], forces[1], forces[2]}, {forces[0], forces[1], forces[2]}});
}

KERNEL void add_velocity(const Basin *basin, int c, ptrdiff_t index, Wide change) {
    *(Wide *)(basin->velocity[c] + index) += change;
    if (basin->change[c])
        *(Wide *)(basin->change[c] + index) += change;
}

void forces_apply(const Liquid *liquid, Vector gravity, double dt) {
    const Basin *basin = liquid->basin;
    const Block *block = &basin->block;
    real *const *forces = basin->push;
    for (int c = 0; c < basin->dim; c++) {
        block_clear(block, forces[c], sizeof(real));
        if (basin->change[c])
            block_clear(block, basin->change[c], sizeof(real));
    }
    add_frictions(liquid, gravity, dt, forces);
    if (liquid->viscosity > 0)
        add_viscosity(liquid, forces);
    for (int c = 0; c < basin->dim; c++)
        for (Row row = row_first(block, block->box); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i += LANES) {
                const Wide mass = wide_load(basin->mass[c] + row.index + i);
                const Wide rate =
                    (real)gravity.at[c] + wide_keep(wide_load(forces[c] + row.index + i) / mass, mass > 0);
                add_velocity(basin, c, row.index + i, wide_keep((real)dt * rate, wide_first(row.length - i)));
            }
    basin_fill_halos(basin, basin->velocity, basin->dim);
}

// The whole velocity at a face, from the four nearest faces across each other axis.
static Vector velocity_at(const Basin *basin, const ClosedFace *face) {
    Vector velocity = face->touch.velocity;
    for (int c = 0; c < basin->dim; c++) {
        Sum sum = {0};
        for (int i = 0; i < (c == face->axis ? 1 : 4); i++) {
            const ptrdiff_t index =
                face->index - i % 2 * basin->block.stride[face->axis] + i / 2 * basin->block.stride[c];
            sum.amount += basin->mass[c][index] * basin->velocity[c][index];
            sum.weight += basin->mass[c][index];
        }
        velocity.at[c] = sum.weight > 0 ? sum.amount / sum.weight : velocity.at[c];
    }
    return velocity;
}

// The liquid may leave an obstacle unless a cell that is under pressure lies beside the face. The pressure's own load
// stands for what is taken away across the surface.
static real held_velocity(const Liquid *liquid, const ClosedFace *face, double dt) {
    const Basin *basin = liquid->basin;
    const Touch *touch = &face->touch;
    const int c = face->axis;
    const Vector velocity = velocity_at(basin, face), slide = vector_subtract(velocity, touch->velocity);
    if (liquid_sticks_to(liquid, touch->surface)) {
        const double force = basin->mass[c][face->index] * vector_across(slide, touch->normal).at[c] / dt;
        barriers_add_load(liquid->continuum.population.barriers, touch, vector_along(c, force));
        return (real)touch->velocity.at[c];
    }
    const bool is_attached = !basin->fixed[face->index] || !basin->fixed[face->index - basin->block.stride[c]];
    const double away = vector_dot(slide, touch->normal);
    return (real)(velocity.at[c] - (is_attached ? away : smaller(away, 0)) * touch->normal.at[c]);
}

static void set_velocity(const Basin *basin, int c, ptrdiff_t index, real velocity) {
    if (basin->change[c])
        basin->change[c][index] += velocity - basin->velocity[c][index];
    basin->velocity[c][index] = velocity;
}

// Faces that the push did not reach have only spray near them, whose particles meet the solids one by one.
static void hold_to_obstacles(const Liquid *liquid, double dt) {
    const Basin *basin = liquid->basin;
    ClosedFace *const first = liquid->shore.faces, *const end = first + liquid->shore.face_count;
    basin_fill_halos(basin, basin->velocity, basin->dim);
    for (ClosedFace *face = first; face < end; face++)
        face->held = isnan(basin->push[face->axis][face->index]) ? NAN : held_velocity(liquid, face, dt);
    for (const ClosedFace *face = first; face < end; face++)
        if (!isnan(face->held))
            set_velocity(basin, face->axis, face->index, face->held);
}

// What a face in a wall is left with of a velocity that the push has reached.
static real velocity_in_wall(const Liquid *liquid, int face, real velocity) {
    const bool leaves = face % 2 ? velocity < 0 : velocity > 0;
    return leaves && !liquid_sticks_to(liquid, face) ? velocity : 0;
}

// Empty unless the face of the domain is solid.
static Box faces_in_wall(const Basin *basin, int face) {
    return scene_surface_is_solid(basin->scene, face)
               ? basin_layer(basin->block.box, face / 2, basin_face_index(basin, face))
               : (Box){0};
}

static void hold_to_wall(const Liquid *liquid, int face) {
    const Basin *basin = liquid->basin;
    const int c = face / 2;
    for (Row row = row_first(&basin->block, faces_in_wall(basin, face)); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            if (!isnan(basin->push[c][i]))
                set_velocity(basin, c, i, velocity_in_wall(liquid, face, basin->velocity[c][i]));
}

// Half of a face's mass is that of its image.
void forces_load_walls(const Liquid *liquid, double dt) {
    const Basin *basin = liquid->basin;
    for (int face = 0; face < FACE_COUNT; face++)
        for (Row row = row_first(&basin->block, faces_in_wall(basin, face)); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i++) {
                const int c = face / 2;
                const real velocity = basin->velocity[c][row.index + i], push = basin->push[c][row.index + i];
                if (isnan(push))
                    continue;
                const double lost = velocity - velocity_in_wall(liquid, face, velocity + push);
                const int64_t cell[3] = {row.cell[0] + i, row.cell[1], row.cell[2]};
                const Touch touch = shore_touch(liquid, face, basin_point(basin, cell, c));
                barriers_add_load(liquid->continuum.population.barriers, &touch,
                                  vector_along(c, basin->mass[c][row.index + i] / 2 * lost / dt));
            }
}

void forces_add_push(const Liquid *liquid, double dt) {
    const Basin *basin = liquid->basin;
    for (int c = 0; c < basin->dim; c++)
        for (Row row = row_first(&basin->block, basin->block.box); row.valid; row_next(&row))
            for (int64_t i = 0; i < row.length; i += LANES) {
                const Wide push = wide_load(basin->push[c] + row.index + i);
                add_velocity(basin, c, row.index + i,
                             wide_keep(push, (wide_abs(push) >= 0) & wide_first(row.length - i)));
            }
    if (basin->scene->obstacles.count)
        hold_to_obstacles(liquid, dt);
    for (int face = 0; face < FACE_COUNT; face++)
        hold_to_wall(liquid, face);
}
