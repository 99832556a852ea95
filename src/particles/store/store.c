// The store's lifetime, and migration.
#include "particles/store/packing.h"
#include "particles/store/parts.h"

#include "core/memory.h"
#include "core/simd.h"

#include <stdlib.h>

// The cuts move when a rank has this many times its share.
static const double TOLERATED_LOAD = 1.03;

void store_create(Store *store, Team *team, const Domain *domain, const Layout *layout) {
    *store = (Store){team,
                     domain->size.dim,
                     .territories = territories_create(layout, team->size),
                     .follows_layout = layout != NULL,
                     .post = {team},
                     .ghosts = ghosts_create(team),
                     .search = search_create()};
    store->id = columns_add(&store->rows, "id", 1, COLUMN_INTEGER | COLUMN_GHOSTED | COLUMN_SHOWN | COLUMN_SAVED);
    for (int axis = 0; axis < store->dim; axis++) {
        store->domain.high.at[axis] = (real)domain->size.length[axis];
        store->rows.origin[axis] = domain->origin[axis];
        store->rows.period[axis] = domain->periodic & 1U << axis ? store->domain.high.at[axis] : 0;
    }
}

void store_destroy(Store *store) {
    columns_destroy(&store->rows);
    territories_destroy(&store->territories);
    post_destroy(&store->post);
    ghosts_destroy(store->ghosts);
    search_destroy(store->search);
    free(store->dropped);
}

// Passes over whole registers of rows inside the box. Only for positions in arrays of their own.
KERNEL int64_t skip_inside(const Store *store, const Bounds *box, int64_t row, int dim) {
    for (; row < store->rows.count; row += LANES) {
        WideMask inside = wide_first(LANES);
        for (int axis = 0; axis < dim; axis++) {
            const Wide at = wide_load_unaligned((const real *)store->position->strips[axis]->rows + row);
            inside &= (at > (real)box->low.at[axis]) & (at < (real)box->high.at[axis]);
        }
        if (!wide_all(inside))
            break;
    }
    return row;
}

KERNEL int64_t next_outside(const Store *store, const Bounds *box, int64_t row, int dim) {
    const bool has_own_arrays = store->position->strips[0]->width == sizeof(real);
    const int64_t count = store->rows.count;
    for (; row < count; row++) {
        if (has_own_arrays && row % LANES == 0 && (row = skip_inside(store, box, row, dim)) >= count)
            break;
        bool is_inside = true;
        for (int axis = 0; axis < dim; axis++) {
            const real at = *(const real *)column_at(store->position, axis, row);
            is_inside &= (at >= box->low.at[axis]) & (at < box->high.at[axis]);
        }
        if (!is_inside)
            return row;
    }
    return count;
}

int64_t store_next_outside(const Store *store, const Bounds *box, int64_t row) {
    return store->dim == 3 ? next_outside(store, box, row, 3) : next_outside(store, box, row, 2);
}

Bounds store_interior(const Store *store, double margin) {
    const double slack = 4 * DBL_EPSILON * vector_length(store->domain.high);
    Bounds box = store->domain;
    territories_clip(&store->territories, store->team->rank, margin + slack, box.low.at, box.high.at);
    for (int axis = 0; axis < store->dim; axis++)
        if (store->rows.period[axis] > 0) {
            box.low.at[axis] = larger(box.low.at[axis], margin);
            box.high.at[axis] = smaller(box.high.at[axis], store->rows.period[axis] - margin);
        }
    return box;
}

static bool is_dropped(const Store *store, int64_t row) {
    return column_integers(store->id)[row] == DROPPED;
}

void store_drop(Store *store, int64_t row) {
    column_integers(store->id)[row] = DROPPED;
    store->dropped = memory_reserve(store->dropped, &store->dropped_capacity, store->dropped_count + 1, sizeof row);
    store->dropped[store->dropped_count++] = row;
}

// The last rows fill the gaps.
static void remove_dropped(Store *store) {
    Columns *rows = &store->rows;
    for (size_t i = 0; i < store->dropped_count; i++) {
        while (rows->count && is_dropped(store, rows->count - 1))
            rows->count--;
        if (store->dropped[i] < rows->count && is_dropped(store, store->dropped[i]))
            columns_copy_row(rows, --rows->count, store->dropped[i]);
    }
    store->dropped_count = 0;
}

static void wrap(const Store *store, int64_t row) {
    for (int axis = 0; axis < store->dim; axis++) {
        real *at = column_at(store->position, axis, row);
        const double period = store->rows.period[axis];
        if (period == 0 || (*at >= 0 && *at < period) || !isfinite(*at))
            continue;
        *at = (real)(*at - period * floor(*at / period));
        *at = *at >= 0 && *at < period ? *at : 0; // one that was an ulp outside can round to the far face
    }
}

static bool is_uneven(const Store *store) {
    double most = (double)store->rows.count, total = most;
    team_max(store->team, &most, 1);
    team_sum(store->team, &total, 1);
    return most > TOLERATED_LOAD * total / store->team->size + 1;
}

static void balance(Store *store) {
    for (int64_t row = -1; (row = store_next_outside(store, &store->domain, row + 1)) < store->rows.count;)
        wrap(store, row);
    territories_balance(&store->territories, store->team, store->position, store->rows.count);
}

static void send_to_owners(Store *store) {
    Columns *rows = &store->rows;
    const Bounds interior = store_interior(store, 0);
    for (int64_t row = -1; (row = store_next_outside(store, &interior, row + 1)) < rows->count;) {
        wrap(store, row);
        const int owner = territories_owner(&store->territories, store_position(store, row).at);
        if (owner != store->team->rank) {
            packing_write(rows, row, false, &store->post, owner);
            store_drop(store, row);
        }
    }
    remove_dropped(store);
    post_deliver(&store->post);
    for (size_t i = 0; i < store->post.in.count; i++)
        packing_read(rows, &store->post.in.items[i], false);
    post_clear(&store->post);
}

void store_migrate(Store *store) {
    store->rows.ghost_count = 0;
    remove_dropped(store);
    // The load is known only once the particles have moved, but new ones may all belong to one rank until the cuts do.
    const bool may_balance = !store->follows_layout && store->team->size > 1;
    if (may_balance && isinf(store->territories.cuts[0].offset))
        balance(store);
    send_to_owners(store);
    if (may_balance && is_uneven(store)) {
        balance(store);
        send_to_owners(store);
    }
}
