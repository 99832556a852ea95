// Verlet lists: the pairs within reach + skin serve until a particle is half a skin from its anchor. They are renewed
// between steps, ahead of need. The anchors are saved, so a restart finds the same pairs in the same order.
#include "particles/points/swarm.h"

#include "particles/tally.h"

static const double SKIN_SHARE = 0.15; // of the reach
// A particle is expected to go at most this many times as far in the next step as its present velocity takes it.
static const double HEADROOM = 1.25;

void neighbours_create(Swarm *swarm) {
    Store *store = &swarm->population.store;
    Neighbours *neighbours = &swarm->neighbours;
    neighbours->reach = point_reach(swarm->settings);
    if (neighbours->reach == 0)
        return;
    neighbours->skin = SKIN_SHARE * neighbours->reach;
    for (int axis = 0; axis < store->dim; axis++)
        if (store->rows.period[axis] > 0)
            neighbours->skin = smaller(neighbours->skin, 0.9 * (store->rows.period[axis] / 2 - neighbours->reach));
    neighbours->anchor = columns_add(&store->rows, "anchor", store->dim, COLUMN_SAVED);
    neighbours->departure = (Motions){columns_add(&store->rows, "departure_position", store->dim, 0),
                                      columns_add(&store->rows, "departure_velocity", store->dim, 0)};
}

static void find_pairs(Swarm *swarm) {
    Neighbours *neighbours = &swarm->neighbours;
    store_gather_ghosts(&swarm->population.store, neighbours->reach + neighbours->skin);
    neighbours->pairs = store_find_pairs(&swarm->population.store, neighbours->reach + neighbours->skin);
}

void neighbours_list(Swarm *swarm) {
    Store *store = &swarm->population.store;
    const Neighbours *neighbours = &swarm->neighbours;
    if (neighbours->reach == 0)
        return;
    const Phase outer = timer_enter(&store->team->timer, PHASE_NEIGHBOURS);
    store_sort(store, neighbours->reach + neighbours->skin);
    swarm_copy(swarm, neighbours->anchor, store->position);
    find_pairs(swarm);
    timer_leave(&store->team->timer, outer);
}

void neighbours_restore(Swarm *swarm) {
    const Column *position = swarm->population.store.position, *anchor = swarm->neighbours.anchor;
    if (!anchor)
        return;
    swarm_swap(swarm, position, anchor);
    find_pairs(swarm);
    swarm_swap(swarm, position, anchor);
}

// On this rank, and squared.
static double furthest_from_anchor(const Swarm *swarm) {
    const Column *position = swarm->population.store.position;
    double furthest = 0;
    for (int64_t row = 0; row < swarm_count(swarm); row++)
        furthest =
            swarm_longer(furthest, vector_subtract(swarm_get(position, row), swarm_get(swarm->neighbours.anchor, row)));
    return furthest;
}

// The registers are columns, so they go with their rows. Those that hold places must wrap as the position does.
static void migrate_within_step(Swarm *swarm) {
    Store *store = &swarm->population.store;
    const Column *before = swarm->neighbours.anchor;
    const Column *const places[] = {swarm->registers[REGISTER_SUM].position, swarm->registers[REGISTER_START].position,
                                    swarm->neighbours.departure.position};
    swarm_copy(swarm, before, store->position);
    store_migrate(store);
    for (int i = 0; i < LENGTH(places); i++)
        for (int64_t row = 0; places[i] && row < swarm_count(swarm); row++) {
            const Vector wrap = vector_subtract(swarm_get(store->position, row), swarm_get(before, row));
            swarm_put(places[i], row, vector_add(swarm_get(places[i], row), wrap));
        }
    swarm->neighbours.has_strayed = true;
}

void neighbours_follow(Swarm *swarm) {
    double furthest = furthest_from_anchor(swarm);
    team_max(swarm->population.team, &furthest, 1);
    // With a position that is not finite the step is lost anyway.
    if (sqrt(furthest) <= swarm->neighbours.skin / 2 || isinf(furthest))
        return;
    migrate_within_step(swarm);
    neighbours_list(swarm);
}

static bool any_has_left(const Population *population) {
    const Store *store = &population->store;
    for (int64_t row = 0; row < store->rows.count; row++) {
        row = population->birth_time ? row : store_next_outside(store, &store->domain, row);
        if (row < store->rows.count && tally_fate(population, row) != FATE_STAYS)
            return true;
    }
    return store->dropped_count > 0;
}

bool neighbours_are_stale(Swarm *swarm, double dt) {
    Population *population = &swarm->population;
    struct {
        double distance, speed, has_left;
    } most = {furthest_from_anchor(swarm), 0, any_has_left(population)};
    for (int64_t row = 0; row < swarm_count(swarm); row++)
        most.speed = swarm_longer(most.speed, swarm_get(population->velocity, row));
    team_max(population->team, (double *)&most, 3);
    const double room = swarm->neighbours.skin / 2 - sqrt(most.distance), travel = HEADROOM * dt * sqrt(most.speed);
    // A step that outruns even fresh lists renews them on its way.
    return most.has_left || seeding_is_due(population, population->sets) || room < 0 ||
           (travel > room && travel < swarm->neighbours.skin / 2);
}
