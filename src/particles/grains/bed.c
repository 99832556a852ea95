#include "particles/grains/bed.h"

#include "core/wide_math.h"

// In diameters: the narrowest cell, and the least standard deviation of the weight with which a grain sees another.
// Less would show the packing as noise, and more would blur the surface of a bed.
static const double NARROWEST_CELL = 0.3, LEAST_SPREAD = 0.9;

// From this solid fraction on a grain has cleared its own volume of others, and so counts towards the mean.
static const real CROWDED = 0.3F;
// About that of close-packed discs.
static const real LEAST_VOID = 0.09F;

bool bed_check_cells(const Lattice *lattice, double diameter, Error *error) {
    for (int axis = 0; axis < lattice->dim; axis++)
        if (lattice_narrowest(lattice, axis) < NARROWEST_CELL * diameter)
            return error_at_key(error, "domain.cells",
                                "cells of %.3g along %s are too narrow for grains of diameter %.3g. The flow between "
                                "grains is modelled, not resolved: use cells of one to three diameters",
                                lattice_narrowest(lattice, axis), axis_name(axis), diameter);
    return true;
}

void bed_create(Bed *bed, const Population *population, const Carrier *carrier) {
    probes_create(&bed->probes, population, carrier);
    bed->solid = block_allocate(&bed->probes.deposit.block, sizeof(Quad));
}

void bed_destroy(Bed *bed) {
    block_free(&bed->probes.deposit.block, bed->solid, sizeof(Quad));
    probes_destroy(&bed->probes);
}

static Wide volumes_of(const Bed *bed, const ProbeLanes *lanes) {
    Wide volume;
    for (int lane = 0; lane < LANES; lane++)
        volume[lane] = (real)particle_volume(bed->probes.deposit.block.dim, lanes->diameter[lane]);
    return wide_keep(volume, wide_first(lanes->count));
}

// The solid fraction of the cells round a grain is averaged by their solid, not by their volume, so that the clear
// fluid beyond a bed hardly thins its surface. A grain on its own must not count as its own neighbour.
static Wide void_fraction(const Bed *bed, const ProbeLanes *lanes, Wide own_volume) {
    const Deposit *deposit = &bed->probes.deposit;
    Wide solid[4];
    deposit_read(deposit, &lanes->at, bed->solid, solid);
    const Wide zero = {0}, volume = solid[0], all = solid[1] / volume;
    const Wide own =
        wide_min(all, all * own_volume * deposit_own_share(deposit, &lanes->at, bed->probes.passes) / volume);
    return wide_max(LEAST_VOID - zero, 1 - all + own * wide_max(zero, 1 - (all - own) / CROWDED));
}

static void find_solid(Bed *bed) {
    Deposit *deposit = &bed->probes.deposit;
    const Block *block = &deposit->block;
    for (ProbeLanes lanes = {0}; probes_next(&bed->probes, &lanes);)
        deposit_add(deposit, &lanes.at, bed->solid, (Wide[4]){volumes_of(bed, &lanes)});
    deposit_collect(deposit, bed->solid, sizeof(Quad));
    deposit_smooth(deposit, bed->probes.passes, bed->solid);
    deposit_share(deposit, bed->solid, sizeof(Quad));
    for (Row row = row_first(block, box_grown(block->box, block->dim, 1)); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            const real solid = bed->solid[i][0], open = bed->probes.open[i][0];
            bed->solid[i][1] = solid < open ? solid * (solid / open) : solid;
        }
}

// Returns how fast the force of those that push the fluid grows with their slip.
static Wide answer(const Bed *bed, const ProbeLanes *lanes, double time) {
    const double viscosity = bed->probes.fluid->kinematic_viscosity;
    const Wide volume = volumes_of(bed, lanes), void_share = void_fraction(bed, lanes, volume);
    Wide flow[3], slip[3];
    probes_answer(&bed->probes, lanes, time, flow);
    for (int axis = 0; axis < 3; axis++)
        slip[axis] = flow[axis] - lanes->vector[axis];
    const Wide reynolds = wide_sqrt(wide_dot(slip, slip)) * lanes->diameter / (real)viscosity;
    const Wide decades = 1.5F - (real)M_LOG10E * wide_log(reynolds);
    const Wide chi = (real)3.7 - (real)0.65 * wide_exp(-decades * decades / 2);
    const Wide resistance = (real)(BED_LONE_RESISTANCE * bed->probes.fluid->density) * volume / lanes->diameter *
                            wide_power(void_share, -1 - chi);
    for (int lane = 0; lane < lanes->count; lane++)
        lanes->probes[lane].resistance = resistance[lane];
    const Wide inertial = bed_inertial_term(slip), bracket = inertial + bed_viscous_term(lanes->diameter, viscosity);
    return wide_keep(resistance * bracket * (bracket + inertial), lanes->resistance > 0);
}

void bed_answer(Bed *bed, double diameter, double time) {
    Probes *probes = &bed->probes;
    post_deliver(&probes->post);
    probes_spread(probes, LEAST_SPREAD * diameter);
    find_solid(bed);
    for (ProbeLanes lanes = {0}; probes_next(probes, &lanes);)
        deposit_add(&probes->deposit, &lanes.at, probes->forces, (Wide[4]){[3] = answer(bed, &lanes, time)});
    post_return(&probes->post);
    probes_collect(probes);
    probes_find_drag_rate(probes);
    block_clear(&probes->deposit.block, bed->solid, sizeof(Quad));
    block_clear(&probes->deposit.block, probes->forces, sizeof(Quad));
}
