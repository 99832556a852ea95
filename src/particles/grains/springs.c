// The memory of contacts. It is keyed by who touches whom, so it outlives sorting, migration and restarts.
//
// A grain's key is not negative. A surface's is, and its low bytes hold the normal, which tells apart the faces of a
// groove or corner.
#include "particles/grains/grain.h"

#include "core/random.h"

#include <stdlib.h>

enum { NORMAL_BITS = 24, NORMAL_SCALE = 127 };
// A contact is the same one if its normal has turned less than this since the last evaluation.
static const double SAME_NORMAL = 0.97;

static Columns *table_of(const Grains *grains) {
    return grains->population.store.rows.links.table;
}

void springs_declare(Grains *grains, bool rolls) {
    Columns *table = columns_add_links(&grains->population.store.rows);
    Springs *springs = &grains->springs;
    springs->is_filed = true;
    springs->partner = columns_add(table, "partner", 1, COLUMN_INTEGER | COLUMN_SAVED);
    springs->sliding = columns_add_strip(table, sizeof(Quad), false);
    columns_add_within(table, springs->sliding, 0, "sliding", 3, COLUMN_SAVED);
    if (!rolls)
        return;
    springs->rolling = columns_add_strip(table, sizeof(Quad), false);
    columns_add_within(table, springs->rolling, 0, "rolling", 3, COLUMN_SAVED);
}

void springs_destroy(Springs *springs) {
    free(springs->of_pair);
    free(springs->kept);
}

static int64_t key_of_grain(const Grains *grains, int64_t row) {
    return (int64_t)(population_key(&grains->population, row) & INT64_MAX);
}

static int64_t key_of_touch(const Grains *grains, const Touch *touch) {
    uint64_t key = grains->surface_keys[touch->surface] << NORMAL_BITS | (uint64_t)1 << 63;
    for (int axis = 0; axis < 3; axis++)
        key |= (uint64_t)(uint8_t)(int8_t)(NORMAL_SCALE * touch->normal.at[axis]) << 8 * axis;
    return (int64_t)key;
}

// The cosine between the normals of two surfaces' keys; 0 if they are not of the same surface.
static double likeness(int64_t a, int64_t b) {
    int product = 0;
    for (int axis = 0; axis < 3 && a >> NORMAL_BITS == b >> NORMAL_BITS; axis++)
        product += (int8_t)(a >> 8 * axis) * (int8_t)(b >> 8 * axis);
    return product / (double)(NORMAL_SCALE * NORMAL_SCALE);
}

static int32_t add_slack(const Grains *grains) {
    Columns *table = table_of(grains);
    if (table->count == table->capacity)
        columns_reserve(table, table->count + 1);
    ((Quad *)grains->springs.sliding->rows)[table->count] = (Quad){0};
    return team_count(++table->count) - 1;
}

// -1 if the grain has none with that partner.
static int32_t find_filed(const Grains *grains, int64_t row, int64_t partner) {
    const Links *links = &grains->population.store.rows.links;
    const int64_t *partners = column_integers(grains->springs.partner);
    const int64_t first = column_integers(links->first)[row], end = first + column_integers(links->count)[row];
    for (int64_t link = first; link < end; link++)
        if (partners[link] == partner)
            return (int32_t)link;
    return -1;
}

// Springs that were filed under the other grain are stretched the other way.
static int32_t take_up(const Grains *grains, int32_t link, real sign) {
    Quad *sliding = strip_row(grains->springs.sliding, link);
    *sliding = (Quad){sign * (*sliding)[0], sign * (*sliding)[1], sign * (*sliding)[2], grains_stamp(grains)};
    if (grains->springs.rolling)
        *(Quad *)strip_row(grains->springs.rolling, link) *= sign;
    return link;
}

int32_t springs_of_pair(Grains *grains, int32_t first, int32_t second) {
    if (!grains->springs.is_filed)
        return add_slack(grains);
    const int32_t own = find_filed(grains, first, key_of_grain(grains, second));
    if (own >= 0)
        return take_up(grains, own, 1);
    const int32_t other = find_filed(grains, second, key_of_grain(grains, first));
    return other >= 0 ? take_up(grains, other, -1) : add_slack(grains);
}

int32_t springs_of_touch(Grains *grains, Entry *earlier, const Entry *end, const Touch *touch) {
    const int64_t key = key_of_touch(grains, touch);
    Entry *best = NULL;
    double best_likeness = SAME_NORMAL;
    for (Entry *entry = earlier; entry < end; entry++) {
        const double alike = entry->what < 0 ? 0 : likeness(key, column_integers(grains->springs.partner)[entry->what]);
        if (alike > best_likeness) {
            best = entry;
            best_likeness = alike;
        }
    }
    const int32_t link = best ? best->what : add_slack(grains);
    if (best)
        best->what = -1; // no other touch may take them too
    column_integers(grains->springs.partner)[link] = key;
    return link;
}

static void detach_pairs(Grains *grains) {
    Springs *springs = &grains->springs;
    const size_t count = (size_t)team_count(grains->pairs.count + FLOAT_LANES);
    springs->of_pair = memory_reserve(springs->of_pair, &springs->pair_capacity, count, sizeof(int32_t));
    memset(springs->of_pair, -1, count * sizeof(int32_t));
}

void springs_attach(Grains *grains) {
    const Links *links = &grains->population.store.rows.links;
    detach_pairs(grains);
    grains->touching.count = 0;
    for (size_t i = 0; i < grains->near.count; i++) {
        const int32_t row = grains->near.items[i].row;
        const int64_t first = column_integers(links->first)[row], end = first + column_integers(links->count)[row];
        for (int64_t link = first; link < end; link++)
            if (column_integers(grains->springs.partner)[link] < 0)
                entries_add(&grains->touching, (Entry){row, take_up(grains, (int32_t)link, 1)});
    }
}

void springs_drop_copies(const Grains *grains) {
    const Columns *rows = &grains->population.store.rows;
    memset(column_integers(rows->links.count) + rows->count, 0, (size_t)rows->ghost_count * sizeof(int64_t));
}

// A pair's springs go under its first grain. Across a cut or a periodic face, each side keeps its own.
void springs_file(Grains *grains) {
    Springs *springs = &grains->springs;
    Store *store = &grains->population.store;
    const Pairs *pairs = &grains->pairs;
    if (springs->is_filed)
        return;
    springs->kept =
        memory_reserve(springs->kept, &springs->kept_capacity, (size_t)table_of(grains)->count, sizeof(int32_t));
    const Quad *sliding = springs->sliding->rows;
    const real stamp = grains_stamp(grains);
    int64_t *firsts = column_integers(store->rows.links.first), *counts = column_integers(store->rows.links.count);
    int64_t *partners = column_integers(springs->partner), kept = 0, pair = 0;
    size_t touch = 0;
    for (int64_t row = 0; row < store->rows.count + store->rows.ghost_count; row++) {
        firsts[row] = kept;
        for (; pair < pairs->count && pairs->first[pair] == row; pair++) {
            const int32_t link = springs->of_pair[pair];
            if (link >= 0 && sliding[link][3] == stamp)
                partners[springs->kept[kept++] = link] = key_of_grain(grains, pairs->second[pair]);
        }
        for (; touch < grains->touching.count && grains->touching.items[touch].row == row; touch++)
            if (sliding[grains->touching.items[touch].what][3] == stamp)
                springs->kept[kept++] = grains->touching.items[touch].what;
        counts[row] = kept - firsts[row];
    }
    store_keep_links(store, springs->kept, kept);
    springs->is_filed = true;
}
