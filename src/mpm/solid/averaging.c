// A cell has several particles, and the nodes cannot keep the volume of each and still flow. So, as in the F-bar method
// of Zhao, Jiang and Choo (2023), the tension T = K ln J goes to the nodes and back:
//
//     T_node = sum of w c (T + G.r) / sum of w c,      T += sum of w a (T_node - T - G.r),
//     G = density (dv/dt - g).
//
// The weight c is the first volume over K, so the liquid as a whole keeps its volume. G is the gradient that the
// particle's own motion implies. Without it every steady gradient would diffuse, and a tank at rest would settle.
// The openness a shuts the nodes of solids and obstacles, or pressure would seep through a thin wall. It is in
// proportion to a short step, so that the averaging has a rate of its own.
//
// The velocity's gradient misses what happens within a cell, so stirred particles crowd together unseen. Where their
// volumes overfill the nodes, J falls, at a rate that follows the shear and so leaves rest alone.
#include "mpm/solid/averaging.h"

#include "core/wide_math.h"

#include <stdlib.h>

static const double FULL_STEP = 0.4; // in cells that sound crosses: from here on nodes are wide open
static const double STIRRED = 0.01;  // a rate of shear, times the time in which sound crosses a cell
static const real RELAXATION = 2;    // how fast an excess of volume decays, over the rate of shear

// What a node sums. It then holds a T_node, a and the filling.
enum { TENSION, SOLID_SHARE, FILLING, WEIGHT, OPENNESS = SOLID_SHARE };

struct Averaging {
    Solid *solid;
    Column *earlier_velocity;
    Column *is_near; // NULL without obstacles
    double crossing; // the time in which sound crosses a cell, in the slowest liquid
    Vector gravity;
    real dt;
};

// A register of particles. Solid ones have a bulk modulus of 1, which is not used.
typedef struct {
    WideMask is_liquid;
    Wide part; // that it takes in the averaging, from 0 to 1
    Wide bulk, first_volume, tension, gradient[3];
} Drops;

static bool is_liquid(const Population *population, int set) {
    return population->sets[set].is_liquid;
}

Averaging *averaging_create(Solid *solid) {
    Population *population = &solid->continuum.population;
    if (!mpm_has_liquid(solid->continuum.settings, population->source.scene))
        return NULL;
    Averaging *averaging = ALLOCATE(Averaging, 1);
    *averaging = (Averaging){solid, columns_add(&population->store.rows, "earlier_velocity", solid->continuum.dim, 0)};
    if (population->source.scene->obstacles.count)
        averaging->is_near = columns_add(&population->store.rows, "is_near_obstacle", 1, 0);
    const double cell = solid->continuum.narrowest;
    for (int set = 0; set < population->set_count; set++)
        if (is_liquid(population, set))
            averaging->crossing = fmax(
                averaging->crossing, cell * sqrt((double)solid->responses[set].density / solid->responses[set].lambda));
    return averaging;
}

void averaging_destroy(Averaging *averaging) {
    free(averaging);
}

void averaging_begin(const Averaging *averaging) {
    const Continuum *continuum = &averaging->solid->continuum;
    for (int c = 0; c < continuum->dim; c++)
        for (int64_t row = 0; row < continuum->population.store.rows.count; row += LANES)
            *lanes_at(averaging->earlier_velocity, c, row) = *lanes_at(continuum->velocity, c, row);
}

// sqrt(2 dev D : dev D), which is the rate of a simple shear.
KERNEL Wide shear_rate(const Continuum *continuum, int64_t row) {
    Wide trace = {0}, squares = {0};
    for (int c = 0; c < continuum->dim; c++) {
        trace += *lanes_at(continuum->affine[c], c, row);
        for (int axis = 0; axis < continuum->dim; axis++) {
            const Wide slope = *lanes_at(continuum->affine[c], axis, row);
            squares += slope * (slope + *lanes_at(continuum->affine[axis], c, row));
        }
    }
    return wide_sqrt(wide_max(squares - trace * trace * (real)(2. / 3), (Wide){0}));
}

// Obstacles hold the nodes only to first order, and a liquid that is quite free beside a curved one creeps into it and
// circulates. So there the particles keep their own volumes until they are stirred.
KERNEL Wide part_taken(const Averaging *averaging, int64_t row) {
    const Wide whole = wide_fill(1);
    if (!averaging->is_near)
        return whole;
    const Wide stirring = shear_rate(&averaging->solid->continuum, row) * (real)(averaging->crossing / STIRRED);
    return wide_select(*lanes_at(averaging->is_near, 0, row) > 0, wide_min(stirring * stirring, whole), whole);
}

KERNEL Drops drops_at(const Averaging *averaging, int64_t row) {
    const Solid *solid = averaging->solid;
    const Continuum *continuum = &solid->continuum;
    const Population *population = &continuum->population;
    const Wide density = solid_density(solid, row);
    Drops drops = {.bulk = wide_fill(1), .first_volume = solid_first_volume(solid, row)};
    for (int set = 0; set < population->set_count; set++) {
        if (!is_liquid(population, set))
            continue;
        const WideMask is_own = *lanes_at(continuum->set, 0, row) == (real)set;
        drops.is_liquid |= is_own;
        drops.bulk = wide_select(is_own, wide_fill(solid->responses[set].lambda), drops.bulk);
    }
    drops.part = wide_keep(part_taken(averaging, row), drops.is_liquid);
    drops.tension = drops.bulk * *lanes_at(solid->memory, 0, row);
    for (int c = 0; c < continuum->dim; c++) {
        const Wide gain = *lanes_at(continuum->velocity, c, row) - *lanes_at(averaging->earlier_velocity, c, row);
        drops.gradient[c] = density * (gain * (1 / averaging->dt) - (real)averaging->gravity.at[c]);
    }
    return drops;
}

static void give(void *context, int64_t first, int count, Affine lanes[]) {
    const Averaging *averaging = context;
    const Continuum *continuum = &averaging->solid->continuum;
    const real inverse_cell = (real)(1 / continuum_cell_volume(continuum));
    for (int64_t i = 0; i < count; i++) {
        const Drops drops = drops_at(averaging, first + i * LANES);
        const Wide share = drops.first_volume * inverse_cell, weight = drops.part * share / drops.bulk;
        lanes[i].value[TENSION] = weight * drops.tension;
        lanes[i].value[SOLID_SHARE] = wide_keep(share, ~drops.is_liquid);
        // The volume of loose sand or torn snow includes gaps, which a liquid may fill.
        lanes[i].value[FILLING] = wide_min(share, *lanes_at(continuum->volume, 0, first + i * LANES) * inverse_cell);
        lanes[i].value[WEIGHT] = weight;
        for (int axis = 0; axis < 3; axis++) {
            lanes[i].slope[TENSION][axis] = weight * drops.gradient[axis];
            lanes[i].slope[1][axis] = lanes[i].slope[2][axis] = (Wide){0};
        }
    }
}

// A node on the surface of a solid is half filled by it, and is the first to be shut.
static void average_nodes(const Averaging *averaging, Quad nodes[]) {
    const Solid *solid = averaging->solid;
    const real widest = (real)fmin(averaging->dt / (FULL_STEP * averaging->crossing), 1);
    for (int64_t node = 0, count = background_node_count(&solid->background); node < count; node += LANES) {
        Wide sums[4];
        wide_load_quads(nodes + node, sums);
        const Wide openness = widest * wide_max(1 - 2 * sums[SOLID_SHARE], (Wide){0});
        const Wide tension = wide_keep(sums[TENSION] / sums[WEIGHT], sums[WEIGHT] > 0);
        wide_store_quads(nodes + node,
                         (Wide[4]){[TENSION] = openness * tension, [OPENNESS] = openness, [FILLING] = sums[FILLING]});
    }
}

KERNEL void replace(const Column *column, int component, int64_t row, WideMask where, Wide value) {
    Wide *lanes = lanes_at(column, component, row);
    *lanes = wide_select(where, value, *lanes);
}

// The liquid parts where the average is a tension. Its viscous stress stays.
KERNEL void store_tension(const Solid *solid, int64_t row, const Drops *drops, Wide average) {
    const Wide tension = wide_min(average, (Wide){0}), squeeze = tension / drops->bulk, ratio = wide_exp(squeeze);
    const Wide mean =
        (*lanes_at(solid->stress, XX, row) + *lanes_at(solid->stress, YY, row) + *lanes_at(solid->stress, ZZ, row)) *
        (real)(1. / 3);
    const Wide change = tension / ratio - mean;
    for (int axis = 0; axis < 3; axis++)
        *lanes_at(solid->stress, tensor_index(axis, axis), row) += wide_keep(change, drops->is_liquid);
    replace(solid->memory, 0, row, drops->is_liquid, squeeze);
    replace(solid->continuum.volume, 0, row, drops->is_liquid, drops->first_volume * ratio);
    replace(solid->energy, 0, row, drops->is_liquid, drops->first_volume * tension * squeeze / 2);
}

static void take(void *context, int64_t first, int count, Affine lanes[]) {
    const Averaging *averaging = context;
    const Continuum *continuum = &averaging->solid->continuum;
    for (int64_t i = 0, row = first; i < count; i++, row += LANES) {
        const Drops drops = drops_at(averaging, row);
        Wide average = lanes[i].value[TENSION] + (1 - lanes[i].value[OPENNESS]) * drops.tension;
        for (int axis = 0; axis < continuum->dim; axis++) {
            const real moment = (real)(continuum->spacing[axis] * continuum->spacing[axis] / 4);
            average -= drops.gradient[axis] * moment * lanes[i].slope[OPENNESS][axis];
        }
        average = drops.tension + drops.part * (average - drops.tension);
        const Wide excess = wide_max(lanes[i].value[FILLING] - 1, (Wide){0});
        average -= drops.bulk * excess * (RELAXATION * averaging->dt * shear_rate(continuum, row));
        store_tension(averaging->solid, row, &drops, average);
    }
}

void averaging_finish(Averaging *averaging, Step step) {
    Solid *solid = averaging->solid;
    Background *background = &solid->background;
    averaging->gravity = population_gravity(&solid->continuum.population, step.start);
    averaging->dt = (real)step.dt;
    if (averaging->is_near)
        supports_mark_near(solid->supports, averaging->is_near);
    background_clear(background, &solid->nodes);
    Quad *nodes = solid->nodes.at;
    transfer_to_nodes(background, give, averaging, nodes);
    background_collect(background, nodes);
    supports_mirror(solid->supports, nodes, FILLING);
    average_nodes(averaging, nodes);
    if (averaging->is_near)
        supports_clear_obstructed(solid->supports, nodes);
    background_share(background, nodes);
    transfer_from_nodes(background, nodes, take, averaging);
}
