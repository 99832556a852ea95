// Sorting, and the search for close pairs. Particles are binned in levels by size, each with cells to suit it, so a few
// large ones do not make the cells of the small ones coarse (Ogarko and Luding 2012).
#include "particles/store/bins.h"
#include "particles/store/parts.h"

#include "core/floats.h"
#include "core/memory.h"

#include <stdlib.h>

enum { MOST_LEVELS = 8 };
static const double LEVEL_RATIO = 2.5;
// With several levels each is thinly filled, and it pays to look in fewer cells that are this much wider.
static const double MIXED_WIDENING = 2;

typedef struct {
    int32_t *at;
    size_t capacity;
} Integers;

typedef struct {
    Bins bins;
    double largest, cell; // diameter, and the size of a cell
    int64_t count;
    int32_t first_cell;
} Level;

struct Search {
    Integers cells, starts, order;
    Integers first, second;
    void *scratch; // the spheres in their cells' order, or a strip that is being sorted
    size_t scratch_capacity;
    Level levels[MOST_LEVELS];
};

Search *search_create(void) {
    return ALLOCATE(Search, 1);
}

void search_destroy(Search *search) {
    const Integers lists[] = {search->cells, search->starts, search->order, search->first, search->second};
    for (int i = 0; i < LENGTH(lists); i++)
        free(lists[i].at);
    free(search->scratch);
    free(search);
}

static int32_t *reserve(Integers *list, int64_t count) {
    return list->at = memory_reserve(list->at, &list->capacity, (size_t)count + FLOAT_LANES, sizeof(int32_t));
}

// What it held is never wanted, so it is not copied as it grows.
static void *reserve_scratch(Search *search, size_t bytes) {
    if (!search->scratch || bytes > search->scratch_capacity) {
        free(search->scratch);
        search->scratch_capacity = bytes + bytes / 2;
        search->scratch = memory_set_aside(search->scratch_capacity, 1);
    }
    return search->scratch;
}

void *store_lend_scratch(Store *store, size_t bytes) {
    return memset(reserve_scratch(store->search, bytes), 0, bytes);
}

static void sort_by_cell(Search *search, int64_t count, int64_t cell_count) {
    bins_sort(search->cells.at, count, reserve(&search->starts, team_count(cell_count + 2)), cell_count,
              reserve(&search->order, count));
}

static void reorder(Search *search, Columns *table, const int32_t order[], int64_t count) {
    for (size_t i = 0; i < table->strip_count; i++) {
        const size_t bytes = (size_t)count * table->strips[i]->width;
        strip_gather(table->strips[i], order, count, reserve_scratch(search, bytes));
        memcpy(table->strips[i]->rows, search->scratch, bytes);
    }
    table->count = count;
}

void store_keep_links(Store *store, const int32_t rows[], int64_t count) {
    reorder(store->search, store->rows.links.table, rows, count);
}

int32_t *store_keys(Store *store) {
    return reserve(&store->search->cells, team_count(store->rows.count));
}

void store_sort_by_keys(Store *store, int64_t key_count) {
    Search *search = store->search;
    Columns *rows = &store->rows;
    rows->ghost_count = 0;
    sort_by_cell(search, rows->count, key_count);
    reorder(search, rows, search->order.at, rows->count);
}

void store_sort(Store *store, double cell) {
    const int64_t count = store->rows.count;
    const Bins bins = bins_create(bins_bounds(store, count), cell, count);
    int32_t *cells = store_keys(store);
    for (int64_t row = 0; row < count; row++)
        cells[row] = bins_index(&bins, store_position(store, row));
    store_sort_by_keys(store, bins.count);
}

// Floats are enough to choose candidates, with some slack, and twice as many fit a register.
typedef struct {
    float *centre[3], *radius;
    const int32_t *row;
    Vector corner; // that centres count from
    double gap;
} Spheres;

// Returns the number of cells. Each row's level is left in `cells`.
static int64_t form_levels(const Store *store, int64_t count, Bounds bounds, double gap) {
    Level *levels = store->search->levels;
    double largest = 0;
    for (int64_t row = 0; row < count; row++)
        largest = larger(store_diameter(store, row), largest);
    memset(levels, 0, MOST_LEVELS * sizeof *levels);
    for (int64_t row = 0; row < count; row++) {
        const double diameter = store_diameter(store, row);
        int level = 0;
        for (double size = LEVEL_RATIO * (diameter + gap); size < largest + gap && level < MOST_LEVELS - 1; level++)
            size *= LEVEL_RATIO;
        store->search->cells.at[row] = level;
        levels[level].count++;
        if (diameter > levels[level].largest)
            levels[level].largest = diameter;
    }
    int64_t cell_count = 0;
    for (Level *level = levels; level < levels + MOST_LEVELS; level++) {
        if (!level->count)
            continue;
        level->cell = (level->largest + gap) * (level->count == count ? 1 : MIXED_WIDENING);
        level->bins = bins_create(bounds, level->cell, level->count);
        level->first_cell = team_count(cell_count);
        cell_count += level->bins.count;
    }
    return cell_count;
}

static Spheres bin_spheres(const Store *store, double gap) {
    Search *search = store->search;
    const int64_t count = team_count(store->rows.count + store->rows.ghost_count), padded = count + FLOAT_LANES;
    const Bounds bounds = bins_bounds(store, count);
    int32_t *cells = reserve(&search->cells, count);
    const int64_t cell_count = form_levels(store, count, bounds, gap);
    for (int64_t row = 0; row < count; row++) {
        const Level *level = &search->levels[cells[row]];
        cells[row] = level->first_cell + bins_index(&level->bins, store_position(store, row));
    }
    sort_by_cell(search, count, cell_count);

    float *values = reserve_scratch(search, 4 * (size_t)padded * sizeof(float));
    const Spheres spheres = {{values, values + padded, values + 2 * padded},
                             values + 3 * padded,
                             search->order.at,
                             bounds.low,
                             gap + 4 * FLT_EPSILON * bounds_diagonal(bounds)};
    for (int64_t slot = 0; slot < padded; slot++) {
        const int64_t row = spheres.row[slot < count ? slot : 0];
        const Vector centre = vector_subtract(store_position(store, row), spheres.corner);
        for (int axis = 0; axis < 3; axis++)
            spheres.centre[axis][slot] = (float)centre.at[axis];
        spheres.radius[slot] = (float)(store_diameter(store, row) / 2);
    }
    return spheres;
}

// One row, on the lookout for later ones.
typedef struct {
    int32_t row;
    Vector position;
    double radius;
    float centre[3], reach;
} Seeker;

// Returns the new number of pairs.
KERNEL int64_t scan(Search *search, const Spheres *spheres, const Seeker *seeker, int32_t slot, int32_t end,
                    int64_t found) {
    if ((size_t)(found + end - slot + FLOAT_LANES) > search->second.capacity)
        reserve(&search->second, found + end - slot);
    do {
        Floats squared = {0};
        for (int axis = 0; axis < 3; axis++) {
            const Floats apart = floats_load(spheres->centre[axis] + slot) - seeker->centre[axis];
            squared += apart * apart;
        }
        const Floats reach = floats_load(spheres->radius + slot) + seeker->reach;
        const Ints rows = *(const Ints *)(spheres->row + slot);
        const FloatsMask is_pair =
            (squared <= reach * reach) & (rows > seeker->row) & ((Ints){FLOAT_LANES_FROM(0)} < end - slot);
        found += ints_pack(search->second.at + found, rows, floats_bits(is_pair));
        slot += FLOAT_LANES;
    } while (slot < end);
    return found;
}

KERNEL int64_t scan_level(Search *search, const Spheres *spheres, const Level *level, const Seeker *seeker, double gap,
                          int64_t found) {
    const Bins *bins = &level->bins;
    // A reach of nearly a cell counts as a whole one: loops of constant length are worth the few more cells.
    double reach = seeker->radius + level->largest / 2 + gap;
    reach = reach > 0.8 * level->cell ? larger(reach, level->cell) : reach;
    int32_t low[3], high[3];
    for (int order = 0; order < 3; order++) {
        const double coordinate = seeker->position.at[bins->axes[order]];
        low[order] = bins_coordinate(bins, order, coordinate - reach);
        high[order] = bins_coordinate(bins, order, coordinate + reach);
        if (high[order] - low[order] > bins->folds[order]) // no cell is visited twice
            high[order] = low[order] + bins->folds[order];
    }
    const int32_t *starts = search->starts.at + level->first_cell;
    for (int32_t i = low[0], last; i <= high[0]; i = last + 1) {
        last = high[0] < (i | bins->folds[0]) ? high[0] : i | bins->folds[0];
        for (int32_t k = low[2]; k <= high[2]; k++)
            for (int32_t j = low[1]; j <= high[1]; j++) {
                const int32_t cell = (i & bins->folds[0]) + (j & bins->folds[1]) * bins->strides[1] +
                                     (k & bins->folds[2]) * bins->strides[2];
                found = scan(search, spheres, seeker, starts[cell], starts[cell + last - i + 1], found);
            }
    }
    return found;
}

Pairs store_find_pairs(Store *store, double gap) {
    Search *search = store->search;
    const Spheres spheres = store->rows.count ? bin_spheres(store, gap) : (Spheres){0};
    int64_t found = 0;
    for (int32_t row = 0; row < store->rows.count; row++) {
        Seeker seeker = {row, store_position(store, row), store_diameter(store, row) / 2};
        for (int axis = 0; axis < 3; axis++)
            seeker.centre[axis] = (float)(seeker.position.at[axis] - spheres.corner.at[axis]);
        seeker.reach = (float)((seeker.radius + spheres.gap) * (1 + 4 * FLT_EPSILON));
        int64_t pair = found;
        for (const Level *level = search->levels; level < search->levels + MOST_LEVELS; level++)
            if (level->count)
                found = scan_level(search, &spheres, level, &seeker, gap, found);
        if ((size_t)found + FLOAT_LANES > search->first.capacity)
            reserve(&search->first, found);
        do
            *(Ints *)(search->first.at + pair) = (Ints){0} + row;
        while ((pair += FLOAT_LANES) < found);
    }
    *(Ints *)(reserve(&search->first, found) + found) = *(Ints *)(reserve(&search->second, found) + found) = (Ints){0};
    return (Pairs){search->first.at, search->second.at, found};
}
