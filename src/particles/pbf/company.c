// Who is near whom, laid out for kernels with a particle in each lane.
#include "particles/pbf/pbf.h"

// On the lattice there are pairs at exactly the kernel's reach. Round-off must not decide whether they are listed, as
// the corrections may bring them closer.
static const double LISTED_SHARE = 1 - 1e-4;

static void fill_arrays(Pool *pool) {
    const Population *population = &pool->population;
    const int64_t count = pool_count_with_ghosts(pool), room = wide_round_up(count + 1);
    pool->points = registers_reserve(pool->points, &pool->capacity, (size_t)room, sizeof(Quad) + 5 * sizeof(real));
    pool->mobility = (real *)(pool->points + room);
    pool->compliance = pool->mobility + room;
    pool->multiplier = pool->compliance + room;
    pool->change = pool->multiplier + room;
    pool->beyond = pool->change + room;
    memset(pool->mobility, 0, 5 * (size_t)room * sizeof(real));
    memset(column_quads(pool->correction), 0, (size_t)wide_round_up(count) * sizeof(Quad));
    for (int64_t row = 0; row < count; row++)
        pool->mobility[row] =
            population->membership ? (real)(population->sets->mass / population_set(population, row)->mass) : 1;
    for (int64_t row = 0; row < room; row += LANES) {
        Wide parts[4] = {[3] = wide_load(pool->mobility + row)};
        for (int axis = 0; axis < pool->dim; axis++)
            parts[axis] = wide_keep(wide_load(pool_positions(pool, axis) + row), wide_first(count - row));
        parts[0] = wide_select(wide_first(count - row), parts[0], wide_fill(-pool->kernel.far));
        wide_store_quads(pool->points + row, parts);
    }
}

void company_find(Pool *pool) {
    Store *store = &pool->population.store;
    const Phase outer = timer_enter(&store->team->timer, PHASE_NEIGHBOURS);
    store_list_neighbours(store, LISTED_SHARE * pool->kernel.reach, &pool->company);
    fill_arrays(pool);
    timer_enter(&store->team->timer, PHASE_BOUNDARIES);
    banks_find(pool);
    timer_leave(&store->team->timer, outer);
}
