#include "particles/springs/net.h"

#include "core/random.h"
#include "particles/tally.h"

// Where it matters, nodes move to their owners once one has drifted this many of its spacings. A pass adds up to one
// more.
static const double DRIFT = 3;
enum { KEYS_PER_NODE = 16 };

Net *net_create(Cloth *cloth) {
    Columns *rows = &cloth->population.store.rows;
    Net *net = ALLOCATE(Net, 1);
    net->anchor = columns_add_strip(rows, sizeof(Quad), false);
    columns_add_within(rows, net->anchor, 0, "anchor", cloth->dim, COLUMN_SAVED);
    return net;
}

void net_destroy(Net *net) {
    if (!net)
        return;
    colouring_destroy(&net->colouring);
    void *const owned[] = {net->strands, net->rows, net->used, net};
    for (int i = 0; i < LENGTH(owned); i++)
        free(owned[i]);
}

static Columns *table_of(const Cloth *cloth) {
    return (Columns *)&cloth->population.store.rows;
}

// Those of rows that have gone, and of ghosts, would pile up otherwise. The rest then follow their rows' order.
static void tidy_links(Cloth *cloth) {
    Columns *rows = table_of(cloth);
    int32_t *kept = ALLOCATE(int32_t, rows->links.table->count), count = 0;
    for (int64_t row = 0; row < rows->count; row++) {
        const Portion links = cloth_links(cloth, row);
        column_integers(rows->links.first)[row] = count;
        for (int64_t link = links.first; link < links.end; link++)
            kept[count++] = (int32_t)link;
    }
    store_keep_links(&cloth->population.store, kept, count);
    free(kept);
}

// The rows and ghosts by key, with open addressing.
typedef struct {
    const Population *population;
    int32_t *rows; // each plus one
    uint64_t mask;
} Roster;

static int32_t *look_up(const Roster *index, uint64_t key) {
    uint64_t place = random_mix(key) & index->mask;
    while (index->rows[place] && population_key(index->population, index->rows[place] - 1) != key)
        place = (place + 1) & index->mask;
    return &index->rows[place];
}

// Fills in `rows`, and returns whether every node was found.
static bool find_ends(Cloth *cloth) {
    const Columns *rows = table_of(cloth);
    Net *net = cloth->net;
    Roster index = {&cloth->population, .mask = 1};
    while (index.mask < 2 * (uint64_t)(rows->count + rows->ghost_count))
        index.mask = 2 * index.mask + 1;
    index.rows = store_lend_scratch(&cloth->population.store, (index.mask + 1) * sizeof(int32_t));
    for (int32_t row = (int32_t)(rows->count + rows->ghost_count); row-- > 0;)
        *look_up(&index, population_key(index.population, row)) = row + 1;
    net->rows = memory_reserve(net->rows, &net->row_capacity, (size_t)rows->links.table->count, sizeof *net->rows);
    bool has_all = true;
    for (int64_t row = 0; row < rows->count; row++)
        for (Portion links = cloth_links(cloth, row); links.first < links.end; links.first++)
            for (int i = 0; i < 2; i++) {
                const int64_t id =
                    i ? cloth_spring(cloth, links.first)->third : cloth_spring(cloth, links.first)->partner;
                const uint64_t key = population_set(index.population, row)->key + (uint64_t)id;
                net->rows[links.first][i] = id == NO_NODE ? NO_NODE : *look_up(&index, key) - 1;
                has_all &= id == NO_NODE || net->rows[links.first][i] != NO_NODE;
            }
    return has_all;
}

static bool drift_matters(const Cloth *cloth) {
    return cloth->population.source.scene->domain.periodic ||
           (cloth->collides_with_itself && cloth->population.team->size > 1);
}

// The ghosts reach as far as the springs do, however stretched, and as far as nodes may drift towards each other.
static void gather_ends(Cloth *cloth) {
    Store *store = &cloth->population.store;
    const int64_t link_count = store->rows.links.table->count;
    double gap = 0;
    for (int64_t link = 0; link < link_count; link++)
        gap = larger(gap, cloth_spring(cloth, link)->length);
    for (int64_t row = 0; row < store->rows.count && cloth->collides_with_itself; row++)
        gap = larger(gap, 2 * (DRIFT + 1) * (*cloth_position(cloth, row))[3]);
    team_max(store->team, &gap, 1);
    for (bool looks = true; looks;) {
        store->rows.links.table->count = link_count;
        sharing_label(cloth->sharing);
        store_gather_ghosts(store, gap);
        double lacks_some = !find_ends(cloth) && gap < vector_length(store->domain.high);
        team_max(store->team, &lacks_some, 1);
        looks = lacks_some > 0;
        gap *= 2;
    }
    store->rows.links.table->count = link_count;
}

static void claim_ends(const Cloth *cloth) {
    const Columns *rows = table_of(cloth);
    Net *net = cloth->net;
    net->used_count = 0;
    sharing_find_copies(cloth->sharing);
    for (int32_t *end = *net->rows; end < net->rows[rows->links.table->count]; end++) {
        if (*end < rows->count)
            continue;
        net->used = memory_reserve(net->used, &net->used_capacity, net->used_count + 1, sizeof *net->used);
        net->used[net->used_count++] = *end = sharing_use(cloth->sharing, *end);
    }
    sharing_agree(cloth->sharing);
}

void net_claim(const Cloth *cloth) {
    sharing_find_copies(cloth->sharing);
    for (size_t i = 0; i < cloth->net->used_count; i++)
        sharing_use(cloth->sharing, cloth->net->used[i]);
}

static void weave(Cloth *cloth) {
    tidy_links(cloth);
    gather_ends(cloth);
    claim_ends(cloth);
    net_make_strands(cloth);
    net_bound_rates(cloth);
}

// The ghosts are up to date.
static void cut_off_leavers(const Cloth *cloth) {
    for (int64_t link = 0; link < table_of(cloth)->links.table->count; link++)
        for (int i = 0; i < 2; i++) {
            const int32_t row = cloth->net->rows[link][i];
            if (row == NO_NODE || tally_fate(&cloth->population, row) == FATE_STAYS)
                continue;
            cloth_spring(cloth, link)->third = NO_NODE;
            if (i == 0)
                cloth_spring(cloth, link)->partner = NO_NODE;
        }
}

// Set by set. Where a rank's ids lie far apart, only roughly.
static void sort_by_id(Cloth *cloth) {
    const Population *population = &cloth->population;
    Store *store = &cloth->population.store;
    const int64_t *ids = column_integers(store->id);
    int64_t least = INT64_MAX, most = 0;
    for (int64_t row = 0; row < store->rows.count; row++) {
        least = ids[row] < least ? ids[row] : least;
        most = ids[row] > most ? ids[row] : most;
    }
    if (most < least)
        return;
    const int64_t coarseness = 1 + (most - least) * population->set_count / (KEYS_PER_NODE * store->rows.count),
                  keys_per_set = (most - least) / coarseness + 1;
    int32_t *keys = store_keys(store);
    for (int64_t row = 0; row < store->rows.count; row++)
        keys[row] = (int32_t)(population_set_index(population, row) * keys_per_set + (ids[row] - least) / coarseness);
    store_sort_by_keys(store, population->set_count * keys_per_set);
}

void net_renew(Cloth *cloth) {
    Store *store = &cloth->population.store;
    const Phase outer = timer_enter(&store->team->timer, PHASE_NEIGHBOURS);
    if (cloth->net->rows) {
        store_refresh_ghosts(store, (const Column *[]){store->position, NULL});
        cut_off_leavers(cloth);
    }
    population_renew(&cloth->population);
    sort_by_id(cloth);
    memcpy(cloth->net->anchor->rows, cloth->position->rows, (size_t)store->rows.count * sizeof(Quad));
    weave(cloth);
    timer_leave(&store->team->timer, outer);
}

static void swap_with_anchors(const Cloth *cloth) {
    for (int64_t row = 0; row < table_of(cloth)->count; row++)
        for (int axis = 0; axis < cloth->dim; axis++) {
            Quad *anchor = (Quad *)cloth->net->anchor->rows + row;
            const real kept = (*anchor)[axis];
            (*anchor)[axis] = (*cloth_position(cloth, row))[axis];
            (*cloth_position(cloth, row))[axis] = kept;
        }
}

void net_restore(Cloth *cloth) {
    swap_with_anchors(cloth);
    weave(cloth);
    swap_with_anchors(cloth);
}

// A rope has an edge for each node, and a sheet two or three.
void net_measure_breadth(const Cloth *cloth) {
    const Columns *rows = table_of(cloth);
    double sums[2] = {(double)rows->count, 0};
    for (int64_t link = 0; link < rows->links.table->count; link++)
        sums[1] += cloth_spring(cloth, link)->is_edge;
    team_sum(cloth->population.team, sums, LENGTH(sums));
    const double nodes = sums[0] / cloth->population.set_count;
    cloth->net->breadth = larger((sums[1] > sums[0] ? sqrt(nodes) : nodes) - 1, 1);
}

bool net_is_stale(const Cloth *cloth) {
    const Store *store = &cloth->population.store;
    for (int64_t row = -1; (row = store_next_outside(store, &store->domain, row + 1)) < store->rows.count;)
        if (tally_fate(&cloth->population, row) != FATE_STAYS)
            return true;
    bool has_drifted = false;
    for (int64_t row = 0, count = drift_matters(cloth) ? store->rows.count : 0; row < count; row++) {
        const Quad place = *cloth_position(cloth, row), drift = place - ((const Quad *)cloth->net->anchor->rows)[row];
        has_drifted |= QUAD_DOT(drift, drift) > DRIFT * DRIFT * place[3] * place[3];
    }
    return has_drifted;
}
