#include "particles/grains/bed.h"

#include "core/wide_math.h"

#include <string.h>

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

void bed_create(Bed *bed, ParticleCase source, Team *team, const Carrier *carrier) {
    *bed = (Bed){carrier, source.fluid, .passes = {-1}};
    for (int i = 0; i < source.scene->obstacles.count; i++)
        bed->has_moving_obstacles |= ((const Obstacle *)source.scene->obstacles.items)[i].motion != NULL;
    deposit_create(&bed->deposit, team, source.fluid->layout, 0);
    const Block *block = &bed->deposit.block;
    bed->open = block_allocate(block, sizeof(Quad));
    bed->solid = block_allocate(block, sizeof(Quad));
    bed->forces = block_allocate(block, sizeof(Quad));
}

void bed_destroy(Bed *bed) {
    block_free(&bed->deposit.block, bed->open, sizeof(Quad));
    block_free(&bed->deposit.block, bed->solid, sizeof(Quad));
    block_free(&bed->deposit.block, bed->forces, sizeof(Quad));
    deposit_destroy(&bed->deposit);
}

static void find_open_volume(Bed *bed) {
    Deposit *deposit = &bed->deposit;
    const Medium *medium = carrier_medium(bed->carrier);
    const real *width = deposit->metrics.values[0][METRIC_WIDTH];
    for (Row row = row_first(&deposit->block, deposit->block.box); row.valid; row_next(&row)) {
        const float *openness = medium->openness ? medium->openness + block_index(medium->block, row.cell) : NULL;
        const double section = metrics_volume(&deposit->metrics, CELL_CENTRE, row.cell) / width[0];
        for (int64_t i = 0; i < row.length; i++)
            bed->open[row.index + i][0] = (real)(section * width[i] * (openness ? openness[i] : 1));
    }
    deposit_as_points(deposit, bed->open);
    deposit_smooth(deposit, bed->passes, bed->open);
    deposit_share(deposit, bed->open, sizeof(Quad));
}

// In squared cells, a deposit and its reading have a variance of 1/3 between them, and each pass adds 1/2.
void bed_prepare(Bed *bed, double diameter) {
    const Lattice *lattice = &bed->fluid->layout->lattice;
    int passes[3] = {0};
    for (int axis = 0; axis < lattice->dim; axis++)
        passes[axis] = (int)ceil(2 * (pow(LEAST_SPREAD * diameter / lattice_narrowest(lattice, axis), 2) - 1. / 3));
    if (!bed->has_moving_obstacles && memcmp(passes, bed->passes, sizeof passes) == 0)
        return;
    memcpy(bed->passes, passes, sizeof passes);
    find_open_volume(bed);
}

// A register of probes. Lanes past the last repeat it, but have no volume and no vector.
typedef struct {
    Probe *probes;
    int count;
    Wide position[3], vector[3], diameter, volume, resistance;
    Footprints at;
} Lanes;

// Walks all the parcels:  for (Walk walk = {parcels}; walk_next(bed, &walk, &lanes);)
typedef struct {
    const Parcels *parcels;
    size_t parcel, next;
} Walk;

static bool walk_next(const Bed *bed, Walk *walk, Lanes *lanes) {
    const Parcels *parcels = walk->parcels;
    for (; walk->parcel < parcels->count && walk->next * sizeof(Probe) >= parcels->items[walk->parcel].length;
         walk->next = 0)
        walk->parcel++;
    if (walk->parcel == parcels->count)
        return false;
    const size_t left = parcels->items[walk->parcel].length / sizeof(Probe) - walk->next;
    lanes->probes = (Probe *)parcels->items[walk->parcel].bytes + walk->next;
    lanes->count = left < LANES ? (int)left : LANES;
    walk->next += LANES;
    for (int lane = 0; lane < LANES; lane++) {
        const Probe *probe = &lanes->probes[lane < lanes->count ? lane : lanes->count - 1];
        for (int axis = 0; axis < 3; axis++) {
            lanes->position[axis][lane] = probe->position[axis];
            lanes->vector[axis][lane] = lane < lanes->count ? probe->vector[axis] : 0;
        }
        lanes->diameter[lane] = probe->diameter;
        lanes->volume[lane] = lane < lanes->count ? (real)particle_volume(bed->deposit.block.dim, probe->diameter) : 0;
        lanes->resistance[lane] = probe->resistance;
    }
    lanes->at = deposit_locate(&bed->deposit, WIDE_ARRAYS(lanes->position), 0);
    return true;
}

// The solid fraction of the cells round a grain is averaged by their solid, not by their volume, so that the clear
// fluid beyond a bed hardly thins its surface. A grain on its own must not count as its own neighbour.
static Wide void_fraction(const Bed *bed, const Lanes *lanes) {
    const Deposit *deposit = &bed->deposit;
    Wide solid[4];
    deposit_read(deposit, &lanes->at, bed->solid, solid);
    const Wide zero = {0}, volume = solid[0], all = solid[1] / volume;
    const Wide own = wide_min(all, all * lanes->volume * deposit_own_share(deposit, &lanes->at, bed->passes) / volume);
    return wide_max(LEAST_VOID - zero, 1 - all + own * wide_max(zero, 1 - (all - own) / CROWDED));
}

static void find_solid(Bed *bed, const Parcels *probes) {
    Deposit *deposit = &bed->deposit;
    const Block *block = &deposit->block;
    Lanes lanes;
    for (Walk walk = {probes}; walk_next(bed, &walk, &lanes);)
        deposit_add(deposit, &lanes.at, bed->solid, (Wide[4]){lanes.volume});
    deposit_collect(deposit, bed->solid, sizeof(Quad));
    deposit_smooth(deposit, bed->passes, bed->solid);
    deposit_share(deposit, bed->solid, sizeof(Quad));
    for (Row row = row_first(block, box_grown(block->box, block->dim, 1)); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            const real solid = bed->solid[i][0], open = bed->open[i][0];
            bed->solid[i][1] = solid < open ? solid * (solid / open) : solid;
        }
}

// Returns how fast the force of those that push the fluid grows with their slip.
static Wide answer(const Bed *bed, Lanes *lanes, Wide void_share, double time) {
    const double viscosity = bed->fluid->kinematic_viscosity;
    Wide flow[3] = {0}, slip[3];
    carrier_velocity(bed->carrier, time, LANES, WIDE_ARRAYS(lanes->position), WIDE_ARRAYS(flow));
    for (int axis = 0; axis < 3; axis++)
        slip[axis] = flow[axis] - lanes->vector[axis];
    const Wide reynolds = wide_sqrt(wide_dot(slip, slip)) * lanes->diameter / (real)viscosity;
    const Wide decades = 1.5F - (real)M_LOG10E * wide_log(reynolds);
    const Wide chi = (real)3.7 - (real)0.65 * wide_exp(-decades * decades / 2);
    const Wide resistance = (real)(BED_LONE_RESISTANCE * bed->fluid->density) * lanes->volume / lanes->diameter *
                            wide_power(void_share, -1 - chi);
    for (int lane = 0; lane < lanes->count; lane++) {
        for (int axis = 0; axis < 3; axis++)
            lanes->probes[lane].vector[axis] = flow[axis][lane];
        lanes->probes[lane].resistance = resistance[lane];
    }
    const Wide inertial = bed_inertial_term(slip), bracket = inertial + bed_viscous_term(lanes->diameter, viscosity);
    return wide_keep(resistance * bracket * (bracket + inertial), (lanes->resistance > 0) & wide_first(lanes->count));
}

static double fastest_rate(Bed *bed) {
    Deposit *deposit = &bed->deposit;
    deposit_collect(deposit, bed->forces, sizeof(Quad));
    deposit_smooth(deposit, bed->passes, bed->forces);
    double most = 0;
    for (Row row = row_first(&deposit->block, deposit->block.box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            if (bed->forces[i][0] > most * bed->open[i][0] && bed->open[i][0] > 0)
                most = bed->forces[i][0] / bed->open[i][0];
    block_clear(&deposit->block, bed->forces, sizeof(Quad));
    return most / bed->fluid->density;
}

double bed_answer(Bed *bed, const Parcels *probes, double time) {
    find_solid(bed, probes);
    Lanes lanes;
    for (Walk walk = {probes}; walk_next(bed, &walk, &lanes);)
        deposit_add(&bed->deposit, &lanes.at, bed->forces,
                    (Wide[4]){answer(bed, &lanes, void_fraction(bed, &lanes), time)});
    block_clear(&bed->deposit.block, bed->solid, sizeof(Quad));
    return fastest_rate(bed);
}

void bed_push_fluid(Bed *bed, const Parcels *probes) {
    Lanes lanes;
    for (Walk walk = {probes}; walk_next(bed, &walk, &lanes);)
        deposit_add(&bed->deposit, &lanes.at, bed->forces,
                    (Wide[4]){lanes.vector[0], lanes.vector[1], lanes.vector[2]});
    feedback_deliver(&bed->deposit, bed->passes, bed->forces, carrier_medium(bed->carrier));
}
