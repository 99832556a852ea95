// The particles of one model, spread over the ranks by where they are. Collective unless marked.
#pragma once

#include "domain/post.h"
#include "domain/territories.h"
#include "scene/scene.h"
#include "scene/vector.h"

typedef struct {
    Team *team;
    int dim;
    Columns rows;
    Column *id;       // from 0 within a set; DROPPED in a row that the next migration removes
    Column *position; // from the domain's origin; its owner adds it, with POSITION_FLAGS
    Column *diameter; // NULL unless its owner sets it; particles then meet with their surfaces
    Territories territories;
    bool follows_layout;
    Bounds domain;
    int64_t *dropped;
    size_t dropped_count, dropped_capacity;
    Post post;
    struct Ghosts *ghosts;
    struct Search *search;
} Store;

enum { DROPPED = -1, POSITION_FLAGS = COLUMN_PRIMARY | COLUMN_PLACE | COLUMN_GHOSTED };

// Local. With a layout each rank holds the particles in its cells, and without one the cuts move to balance the load.
void store_create(Store *store, Team *team, const Domain *domain, const Layout *layout);
void store_destroy(Store *store);

// Local.
static inline Vector store_position(const Store *store, int64_t row) {
    Vector position = {0};
    for (int axis = 0; axis < store->dim; axis++)
        position.at[axis] = *(const real *)column_at(store->position, axis, row);
    return position;
}

// Local. The image in the domain of a point that may be past a periodic face.
static inline Vector store_wrapped(const Store *store, Vector point) {
    for (int axis = 0; axis < 3; axis++) {
        const double period = store->rows.period[axis];
        if (period > 0 && (point.at[axis] < 0 || point.at[axis] >= period))
            point.at[axis] -= period * floor(point.at[axis] / period);
    }
    return point;
}

// Local. The same in the case's coordinates, as formulas need it.
static inline Vector store_case_point(const Store *store, Vector point) {
    return vector_add(vector_from(store->rows.origin), store_wrapped(store, point));
}

// Local. The first of the rank's own rows from `row` on that is not in the box, low faces included; their count if
// there is none.
int64_t store_next_outside(const Store *store, const Bounds *box, int64_t row);

// Local.
void store_drop(Store *store, int64_t row);

// Drops the ghosts and the dropped rows, wraps the rest through periodic faces, and sends each to its owner, however
// far. Without a layout it moves the cuts if the load is uneven.
void store_migrate(Store *store);

// Local, and drops the ghosts. Orders the rows by cells of this size, so that neighbours lie close in
// memory. Rows in that order stay as they are.
void store_sort(Store *store, double cell);
// The same, in an order of the caller's. It first gives each row a key below `key_count`, in an array that can be
// written in whole registers.
int32_t *store_keys(Store *store);
void store_sort_by_keys(Store *store, int64_t key_count);

// Local. Keeps only the listed rows of the links' table, in that order.
void store_keep_links(Store *store, const int32_t rows[], int64_t count);

// Local. Zeroed memory, which the store takes back when it next sorts, searches, or drops links or ghosts.
void *store_lend_scratch(Store *store, size_t bytes);

// After a migration. Appends copies of all particles, and of their periodic images, that may lie within `gap` of one of
// this rank's. That distance is under half of any period.
void store_gather_ghosts(Store *store, double gap);
// Renews these columns of the same ghosts, and whatever shares their strips. The list ends with NULL.
void store_refresh_ghosts(Store *store, const Column *const columns[]);

// first < second, and the first is no ghost. So a pair across a cut is listed on both ranks.
typedef struct {
    int32_t *first, *second; // by rising first; both can be read a register past the end, where they are 0
    int64_t count;
} Pairs;

// Local. The rows, ghosts included, that lie within `gap` of each other, and perhaps a few that are a hair further
// apart. The list holds until the next call. Its cost does not depend on empty space or on the spread of diameters.
Pairs store_find_pairs(Store *store, double gap);
// Drops the ghosts that are in none of these pairs, and renumbers the pairs, so that only those that matter are
// refreshed. Beside a few large particles most ghosts are of that kind.
void store_drop_lone_ghosts(Store *store, Pairs pairs);
