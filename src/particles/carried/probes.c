#include "particles/carried/probes.h"

#include "scene/quad.h"

// As multiples of the best step. One that followed the drag any more closely would swing from step to step.
static const double CHOSEN_STEP = 0.7, LONGEST_CHOSEN_STEP = 1.5, LONGEST_FIXED_STEP = 2;

void probes_create(Probes *probes, const Population *population, const Carrier *carrier) {
    const ParticleCase source = population->source;
    *probes = (Probes){population,
                       carrier,
                       source.fluid,
                       .owners = territories_create(source.fluid->layout, population->team->size),
                       .post = {population->team},
                       .passes = {-1}};
    for (int i = 0; i < source.scene->obstacles.count; i++)
        probes->has_moving_obstacles |= ((const Obstacle *)source.scene->obstacles.items)[i].motion != NULL;
    deposit_create(&probes->deposit, population->team, source.fluid->layout, 0);
    probes->open = block_allocate(&probes->deposit.block, sizeof(Quad));
    probes->forces = block_allocate(&probes->deposit.block, sizeof(Quad));
}

void probes_destroy(Probes *probes) {
    block_free(&probes->deposit.block, probes->open, sizeof(Quad));
    block_free(&probes->deposit.block, probes->forces, sizeof(Quad));
    deposit_destroy(&probes->deposit);
    post_destroy(&probes->post);
    territories_destroy(&probes->owners);
}

static void find_open_volume(Probes *probes) {
    Deposit *deposit = &probes->deposit;
    const Medium *medium = carrier_medium(probes->carrier);
    const real *width = deposit->metrics.values[0][METRIC_WIDTH];
    for (Row row = row_first(&deposit->block, deposit->block.box); row.valid; row_next(&row)) {
        const float *openness = medium->openness ? medium->openness + block_index(medium->block, row.cell) : NULL;
        const double section = metrics_volume(&deposit->metrics, CELL_CENTRE, row.cell) / width[0];
        for (int64_t i = 0; i < row.length; i++)
            probes->open[row.index + i][0] = (real)(section * width[i] * (openness ? openness[i] : 1));
    }
    deposit_as_points(deposit, probes->open);
    deposit_smooth(deposit, probes->passes, probes->open);
    deposit_share(deposit, probes->open, sizeof(Quad));
}

// In squared cells, a deposit and its reading have a variance of 1/3 between them, and each pass adds 1/2.
void probes_spread(Probes *probes, double spread) {
    const Lattice *lattice = &probes->fluid->layout->lattice;
    int passes[3] = {0};
    for (int axis = 0; axis < lattice->dim; axis++)
        passes[axis] = (int)ceil(2 * (pow(spread / lattice_narrowest(lattice, axis), 2) - 1. / 3));
    if (!probes->has_moving_obstacles && memcmp(passes, probes->passes, sizeof passes) == 0)
        return;
    memcpy(probes->passes, passes, sizeof passes);
    find_open_volume(probes);
}

void probes_send(Probes *probes, int64_t row, const Quad *place, const Quad *vector) {
    Vector point = store_wrapped(&probes->population->store, vector_from_quad(place));
    Probe probe = {.diameter = (*place)[3], .resistance = (*vector)[3], .row = row};
    for (int axis = 0; axis < 3; axis++) {
        point.at[axis] = probe.position[axis] = (real)point.at[axis];
        probe.vector[axis] = (*vector)[axis];
    }
    *(Probe *)post_write(&probes->post, territories_owner(&probes->owners, point.at), sizeof probe) = probe;
}

bool probes_next(const Probes *probes, ProbeLanes *lanes) {
    const Parcels *parcels = &probes->post.in;
    for (; lanes->parcel < parcels->count && lanes->next * sizeof(Probe) >= parcels->items[lanes->parcel].length;
         lanes->next = 0)
        lanes->parcel++;
    if (lanes->parcel == parcels->count)
        return false;
    const size_t left = parcels->items[lanes->parcel].length / sizeof(Probe) - lanes->next;
    lanes->probes = (Probe *)parcels->items[lanes->parcel].bytes + lanes->next;
    lanes->count = left < LANES ? (int)left : LANES;
    lanes->next += LANES;
    for (int lane = 0; lane < LANES; lane++) {
        const bool is_used = lane < lanes->count;
        const Probe *probe = &lanes->probes[is_used ? lane : lanes->count - 1];
        for (int axis = 0; axis < 3; axis++) {
            lanes->position[axis][lane] = probe->position[axis];
            lanes->vector[axis][lane] = is_used ? probe->vector[axis] : 0;
        }
        lanes->diameter[lane] = probe->diameter;
        lanes->resistance[lane] = is_used ? probe->resistance : 0;
    }
    lanes->at = deposit_locate(&probes->deposit, WIDE_ARRAYS(lanes->position), 0);
    return true;
}

void probes_answer(const Probes *probes, const ProbeLanes *lanes, double time, Wide flow[3]) {
    flow[2] = (Wide){0};
    carrier_velocity(probes->carrier, time, LANES, WIDE_ARRAYS(lanes->position), WIDE_ARRAYS(flow));
    for (int lane = 0; lane < lanes->count; lane++)
        for (int axis = 0; axis < 3; axis++)
            lanes->probes[lane].vector[axis] = flow[axis][lane];
}

void probes_deposit(Probes *probes) {
    post_deliver(&probes->post);
    for (ProbeLanes lanes = {0}; probes_next(probes, &lanes);)
        deposit_add(&probes->deposit, &lanes.at, probes->forces,
                    (Wide[4]){lanes.vector[0], lanes.vector[1], lanes.vector[2], lanes.resistance});
}

void probes_collect(Probes *probes) {
    deposit_collect(&probes->deposit, probes->forces, sizeof(Quad));
    deposit_smooth(&probes->deposit, probes->passes, probes->forces);
}

void probes_find_drag_rate(Probes *probes) {
    const Block *block = &probes->deposit.block;
    double most = 0;
    for (Row row = row_first(block, block->box); row.valid; row_next(&row))
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++)
            if (probes->forces[i][3] > most * probes->open[i][0] && probes->open[i][0] > 0)
                most = probes->forces[i][3] / probes->open[i][0];
    probes->drag_rate = most / probes->fluid->density;
    team_max(probes->population->team, &probes->drag_rate, 1);
}

void probes_push_fluid(Probes *probes) {
    feedback_give(&probes->deposit, probes->forces, carrier_medium(probes->carrier));
}

double probes_step_limit(const Probes *probes) {
    return CHOSEN_STEP / probes->drag_rate;
}

double probes_share_of_drag(const Probes *probes, Step step) {
    const bool is_chosen = isnan(probes->population->source.time->dt);
    return is_chosen ? 1 / fmax(probes->drag_rate * step.dt / LONGEST_CHOSEN_STEP, 1) : 1;
}

bool probes_check_step(const Probes *probes, const char *what, Error *error) {
    return !(probes->drag_rate * probes->population->source.time->dt > LONGEST_FIXED_STEP) ||
           error_at_key(error, "time.dt",
                        "the fluid cannot follow the drag of the %s; take at most %.3g, or leave it out to have it "
                        "chosen",
                        what, 1 / probes->drag_rate);
}
