// Tiles and blocks. A particle's stencil starts at the node floor(x / h - 1/2). It is sorted into the tile in which
// that is one of the nodes 1 to 4, which leaves the stencil one node of room on either side.
#include "mpm/solid/directory.h"
#include "mpm/solid/routes.h"

#include "core/gather.h"

#include <stdlib.h>

// A block's key holds its three numbers, z highest, each raised so that those beyond the low faces are positive.
enum { KEY_BITS = 21, KEY_BIAS = 4, LAST_NUMBER = (1 << KEY_BITS) - 2 * KEY_BIAS };

static int64_t key_of(Node node) {
    int64_t key = 0;
    for (int axis = 0; axis < 3; axis++)
        key |= (int64_t)((node.at[axis] + KEY_BIAS * BLOCK_SIDE) / BLOCK_SIDE) << KEY_BITS * axis;
    return key;
}

static Node corner_of(int64_t key) {
    Node corner;
    for (int axis = 0; axis < 3; axis++)
        corner.at[axis] = ((int32_t)(key >> KEY_BITS * axis & ((1 << KEY_BITS) - 1)) - KEY_BIAS) * BLOCK_SIDE;
    return corner;
}

static int32_t within_block(Node node) {
    return (node.at[0] & (BLOCK_SIDE - 1)) +
           BLOCK_SIDE * ((node.at[1] & (BLOCK_SIDE - 1)) + BLOCK_SIDE * (node.at[2] & (BLOCK_SIDE - 1)));
}

void background_create(Background *background, Continuum *continuum) {
    Population *population = &continuum->population;
    *background = (Background){continuum,
                               continuum->dim,
                               BLOCK_SIDE * BLOCK_SIDE * (continuum->dim == 3 ? BLOCK_SIDE : 1),
                               columns_add(&population->store.rows, "tile", 1, COLUMN_INTEGER | COLUMN_SAVED),
                               .directory = ALLOCATE(Directory, 1),
                               .routes = routes_create(population->team)};
}

void background_destroy(Background *background) {
    directory_destroy(background->directory);
    routes_destroy(background->routes);
    free(background->directory);
    free(background->tiles);
    free(background->blocks);
}

int64_t background_find(const Background *background, Node node) {
    const int32_t block = directory_find(background->directory, key_of(node));
    return block < 0 ? -1 : (int64_t)block * background->block_nodes + within_block(node);
}

int32_t background_enter(Background *background, Node node) {
    const int32_t block = directory_enter(background->directory, key_of(node));
    if (block == background->block_count) {
        background->blocks =
            memory_reserve(background->blocks, &background->block_capacity, (size_t)block + 1, sizeof(Node));
        background->blocks[background->block_count++] = corner_of(key_of(node));
    }
    return team_count((int64_t)block * background->block_nodes + within_block(node));
}

static void add_tile(Background *background, int64_t key, int64_t end) {
    background->tiles = memory_reserve(background->tiles, &background->tile_capacity,
                                       (size_t)background->tile_count + 1, sizeof(Patch));
    Patch *tile = &background->tiles[background->tile_count++];
    *tile = (Patch){corner_of(key), (int32_t)end};
    for (int block = 0; block < 1 << background->dim; block++) {
        Node corner = tile->corner;
        for (int axis = 0; axis < 3; axis++)
            corner.at[axis] += BLOCK_SIDE * (block >> axis & 1);
        tile->blocks[block] = background_enter(background, corner) / background->block_nodes;
    }
}

void background_restore(Background *background) {
    const int64_t *keys = column_integers(background->tile), count = background->continuum->population.store.rows.count;
    directory_clear(background->directory);
    background->tile_count = background->block_count = 0;
    for (int64_t row = 1; row <= count; row++)
        if (row == count || keys[row] != keys[row - 1])
            add_tile(background, keys[row - 1], row);
    routes_plan(background);
}

// Gives each particle its tile's key, and its cell within the tile.
static void locate(const Background *background, int32_t *restrict cells) {
    const Continuum *continuum = background->continuum;
    const int64_t count = continuum->population.store.rows.count;
    int64_t *restrict keys = column_integers(background->tile);
    for (int64_t row = 0; row < count; row++) {
        keys[row] = background->dim == 3 ? 0 : (int64_t)KEY_BIAS << 2 * KEY_BITS;
        cells[row] = 0;
    }
    for (int axis = 0; axis < background->dim; axis++) {
        const real *position = column_reals(continuum->position, axis);
        const double inverse_spacing = 1 / continuum->spacing[axis];
#pragma omp simd
        for (int64_t row = 0; row < count; row++) {
            const double raised = position[row] * inverse_spacing + (KEY_BIAS * BLOCK_SIDE - 1.5);
            const int32_t cell = (int32_t)smaller(larger(raised, BLOCK_SIDE), (double)LAST_NUMBER * BLOCK_SIDE);
            keys[row] |= (int64_t)(cell / BLOCK_SIDE) << KEY_BITS * axis;
            cells[row] = cells[row] * BLOCK_SIDE + cell % BLOCK_SIDE;
        }
    }
}

typedef struct {
    int64_t key;
    int32_t number;
} Listed;

static int compare_keys(const void *a, const void *b) {
    const int64_t first = ((const Listed *)a)->key, second = ((const Listed *)b)->key;
    return (first > second) - (first < second);
}

// Returns, for the caller to free, the place of each tile among all by its key. Tiles are numbered as they are met.
static int32_t *rank_tiles(const Background *background, int32_t cells[]) {
    const int64_t *keys = column_integers(background->tile), count = background->continuum->population.store.rows.count;
    Directory *directory = background->directory;
    Listed *listed = NULL;
    size_t capacity = 0;
    directory_clear(directory);
    for (int64_t row = 0, start = 0; row < count; row++) {
        if (row == 0 || keys[row] != keys[row - 1]) {
            const int32_t number = directory_enter(directory, keys[row]);
            listed = memory_reserve(listed, &capacity, (size_t)directory->count, sizeof(Listed));
            listed[number] = (Listed){keys[row], number};
            start = team_count(((int64_t)number + 1) * background->block_nodes) - background->block_nodes;
        }
        cells[row] += (int32_t)start;
    }
    int32_t *places = ALLOCATE(int32_t, directory->count);
    if (listed)
        qsort(listed, (size_t)directory->count, sizeof(Listed), compare_keys);
    for (int32_t place = 0; listed && place < directory->count; place++)
        places[listed[place].number] = place;
    free(listed);
    return places;
}

void background_arrange(Background *background) {
    Store *store = &background->continuum->population.store;
    int32_t *cells = store_keys(store);
    locate(background, cells);
    int32_t *places = rank_tiles(background, cells);
    const int shift = __builtin_ctz((unsigned)background->block_nodes);
    for (int64_t row = 0; row < store->rows.count; row++)
        cells[row] = places[cells[row] >> shift] << shift | (cells[row] & (background->block_nodes - 1));
    free(places);
    store_sort_by_keys(store, (int64_t)background->directory->count << shift);
    background_restore(background);
}

void background_clear(const Background *background, Nodes *nodes) {
    const size_t count = (size_t)background_node_count(background);
    nodes->at = registers_reserve(nodes->at, &nodes->capacity, count, sizeof(Quad));
    memset(nodes->at, 0, count * sizeof(Quad));
}
