// A node's home is on the rank whose territory holds the middle of its block, at its numbers within one period.
#include "mpm/solid/routes.h"

#include "core/memory.h"

#include <stdlib.h>

// The parcels of all three lie in the order of the ranks.
struct Routes {
    Post values;
    Post copies, homes; // the indices of the nodes in each parcel that goes out, and that comes in; never sent
};

Routes *routes_create(Team *team) {
    Routes *routes = ALLOCATE(Routes, 1);
    *routes = (Routes){{team}, {team}, {team}};
    return routes;
}

void routes_destroy(Routes *routes) {
    post_destroy(&routes->values);
    post_destroy(&routes->copies);
    post_destroy(&routes->homes);
    free(routes);
}

static const Domain *domain_of(const Background *background) {
    return &background->continuum->population.source.scene->domain;
}

static Node wrap(const Domain *domain, Node node) {
    for (int axis = 0; axis < domain->size.dim; axis++) {
        const int32_t cells = (int32_t)domain->cells[axis];
        if (domain->periodic & 1U << axis)
            node.at[axis] = (node.at[axis] % cells + cells) % cells;
    }
    return node;
}

// Blocks beyond a face go with the last one inside, which holds their mirror images.
static int home_rank(const Background *background, Node node) {
    double middle[3] = {0};
    for (int axis = 0; axis < background->dim; axis++) {
        const double within = smaller(larger(node.at[axis], 0), (double)domain_of(background)->cells[axis] - 1);
        middle[axis] = (floor(within / BLOCK_SIDE) + 0.5) * BLOCK_SIDE * background->continuum->spacing[axis];
    }
    return territories_owner(&background->continuum->population.store.territories, middle);
}

static bool is_same(Node a, Node b) {
    return a.at[0] == b.at[0] && a.at[1] == b.at[1] && a.at[2] == b.at[2];
}

static void send_copies(const Background *background, int32_t block) {
    Routes *routes = background->routes;
    const Domain *domain = domain_of(background);
    const int32_t begin = block * background->block_nodes, end = begin + background->block_nodes;
    const Node lowest = background->blocks[block], highest = background_node(background, end - 1);
    const bool wraps = !is_same(wrap(domain, lowest), lowest) || !is_same(wrap(domain, highest), highest);
    const int own = routes->values.team->rank, block_rank = home_rank(background, lowest);
    for (int32_t index = begin; index < end && (wraps || block_rank != own); index++) {
        const Node node = background_node(background, index), home = wraps ? wrap(domain, node) : node;
        const int rank = wraps ? home_rank(background, home) : block_rank;
        if (rank == own && is_same(home, node))
            continue;
        *(Node *)post_write(&routes->values, rank, sizeof home) = home;
        *(int32_t *)post_write(&routes->copies, rank, sizeof index) = index;
    }
}

static size_t index_count(const Parcel *indices) {
    return indices->length / sizeof(int32_t);
}

void routes_plan(Background *background) {
    Routes *routes = background->routes;
    Post *values = &routes->values;
    post_clear(values);
    post_clear(&routes->copies);
    post_clear(&routes->homes);
    for (int32_t block = 0; block < background->block_count; block++)
        send_copies(background, block);
    post_deliver(values);
    for (size_t i = 0; i < values->in.count; i++) {
        Parcel *parcel = &values->in.items[i];
        const size_t count = parcel->length / sizeof(Node);
        int32_t *homes = post_write(&routes->homes, parcel->rank, count * sizeof(int32_t));
        for (size_t node = 0; node < count; node++)
            homes[node] = background_enter(background, ((const Node *)parcel->bytes)[node]);
        parcel_resize(parcel, count * sizeof(Quad));
    }
    for (size_t i = 0; i < values->out.count; i++)
        parcel_resize(&values->out.items[i], index_count(&routes->copies.out.items[i]) * sizeof(Quad));
}

typedef enum { PACK, PACK_AND_CLEAR, UNPACK, UNPACK_ADDING } Handling;

KERNEL void handle(const Parcels *values, const Parcels *indices, Quad nodes[], Handling handling) {
    for (size_t i = 0; i < values->count; i++) {
        QuadUnaligned *packed = (QuadUnaligned *)values->items[i].bytes;
        const int32_t *index = (const int32_t *)indices->items[i].bytes;
        for (size_t at = 0, count = index_count(&indices->items[i]); at < count; at++) {
            Quad *node = &nodes[index[at]];
            if (handling == PACK || handling == PACK_AND_CLEAR)
                packed[at] = *node;
            if (handling != PACK)
                *node = handling == UNPACK ? packed[at] : handling == UNPACK_ADDING ? *node + packed[at] : (Quad){0};
        }
    }
}

void background_collect(Background *background, Quad nodes[]) {
    Routes *routes = background->routes;
    handle(&routes->values.out, &routes->copies.out, nodes, PACK_AND_CLEAR);
    post_repeat(&routes->values);
    handle(&routes->values.in, &routes->homes.out, nodes, UNPACK_ADDING);
}

void background_share(Background *background, Quad nodes[]) {
    Routes *routes = background->routes;
    handle(&routes->values.in, &routes->homes.out, nodes, PACK);
    post_return(&routes->values);
    handle(&routes->values.out, &routes->copies.out, nodes, UNPACK);
}
