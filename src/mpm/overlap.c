#include "mpm/overlap.h"

#include "core/random.h"
#include "domain/post.h"
#include "particles/seeding/region.h"

#include <stdlib.h>

// Two bodies overlap in a cell of which each fills most. Uneven particles do that now and then where bodies only touch,
// so it counts once it happens to a share of the smaller body.
static const double MOST_OF_A_CELL = 0.7, TOLERATED_SHARE = 0.02;

static bool reaches_into(const Region *region, const Shape *other) {
    enum { SAMPLES = 500, TRIES = 20 };
    Vector point;
    for (uint64_t seed = 0; seed < SAMPLES; seed++)
        if (region_draw(region, seed, 0, TRIES, &point) && region_shape_holds(region, other, point))
            return true;
    return false;
}

static const Shape *shape_of(const SetSettings *settings) {
    return settings->place ? settings->place->shape : NULL;
}

// Either of two shapes may be too small to be hit from within the other.
static bool shapes_overlap(const Scene *scene, const Shape *const pair[2]) {
    bool overlaps = false;
    for (int i = 0; i < 2 && !overlaps; i++) {
        Region region = region_create(scene, pair[i], false);
        overlaps = reaches_into(&region, pair[1 - i]);
        region_destroy(&region);
    }
    return overlaps;
}

static bool bounds_meet(const Shape *const pair[2], int dim) {
    const Bounds common = bounds_intersection(pair[0]->bounds, pair[1]->bounds);
    for (int axis = 0; axis < dim; axis++)
        if (common.high.at[axis] <= common.low.at[axis])
            return false;
    return true;
}

Text overlap_describe(ParticleCase source, const SetSettings *settings) {
    const SetSettings *all = source.sets->items;
    Text names = {""};
    for (int i = 0; all + i < settings && shape_of(settings) && !source.inherits; i++) {
        const Shape *const pair[2] = {shape_of(settings), shape_of(all + i)};
        if (pair[1] && bounds_meet(pair, source.scene->domain.size.dim) && shapes_overlap(source.scene, pair))
            text_append(&names, "%s%s", names.text[0] ? " and " : "", source.sets->names[i]);
    }
    return names.text[0] ? text_format("%s leaves the space that it shares to %s, as it is listed later",
                                       source.sets->names[settings - all], names.text)
                         : names;
}

static bool fills_shape(const Population *population, int index) {
    return shape_of(population->sets[index].settings) && !population->state.particles.sets[index].is_inherited;
}

void overlap_give_way(Population *population) {
    const Placement *previous = NULL;
    for (int i = 0; i < population->set_count; i++)
        if (fills_shape(population, i)) {
            population->sets[i].settings->place->previous = previous;
            previous = population->sets[i].settings->place;
        }
}

typedef struct {
    int64_t cell, set;
    double share; // of the cell's volume
} Filling;

static Filling filling_of(const Continuum *continuum, int64_t row) {
    const Population *population = &continuum->population;
    Filling filling = {0, population_set(population, row) - population->sets,
                       column_get(continuum->volume, 0, row) / continuum_cell_volume(continuum)};
    for (int axis = 0; axis < continuum->dim; axis++)
        filling.cell = filling.cell * (population->source.scene->domain.cells[axis] + 1) +
                       (int64_t)(column_get(continuum->position, axis, row) / continuum->spacing[axis]);
    return filling;
}

static int compare_fillings(const void *first, const void *second) {
    const Filling *a = first, *b = second;
    return a->cell != b->cell ? (a->cell < b->cell ? -1 : 1) : (int)(a->set - b->set);
}

// Those of this rank's share of the cells, by cell and set. For the caller to free.
static Filling *gather_fillings(const Continuum *continuum, size_t *count) {
    Post post = {continuum->population.team};
    for (int64_t row = 0; row < continuum->population.store.rows.count; row++) {
        const Filling filling = filling_of(continuum, row);
        const int rank = (int)(random_mix((uint64_t)filling.cell) % (uint64_t)post.team->size);
        memcpy(post_write(&post, rank, sizeof filling), &filling, sizeof filling);
    }
    post_deliver(&post);
    size_t capacity = 0;
    Filling *all = memory_reserve(NULL, &capacity, 1, sizeof *all);
    *count = 0;
    for (const Parcel *parcel = post.in.items; parcel < post.in.items + post.in.count; parcel++) {
        all = memory_reserve(all, &capacity, *count + parcel->length / sizeof *all, sizeof *all);
        if (parcel->length)
            memcpy(all + *count, parcel->bytes, parcel->length);
        *count += parcel->length / sizeof *all;
    }
    post_destroy(&post);
    qsort(all, *count, sizeof *all, compare_fillings);
    return all;
}

// In cells: each set's own volume on the diagonal, and below it what it shares with each earlier one.
static void measure_overlaps(const Continuum *continuum, double table[]) {
    const int sets = continuum->population.set_count;
    size_t count;
    Filling *all = gather_fillings(continuum, &count), holder = {.cell = -1};
    for (size_t i = 0; i < count;) {
        Filling sum = {all[i].cell, all[i].set};
        for (; i < count && compare_fillings(&all[i], &sum) == 0; i++)
            sum.share += all[i].share;
        table[sum.set * (sets + 1)] += sum.share;
        if (sum.share > MOST_OF_A_CELL && holder.cell == sum.cell)
            table[sum.set * sets + holder.set]++;
        holder = sum.share > MOST_OF_A_CELL ? sum : holder;
    }
    free(all);
    team_sum(continuum->population.team, table, sets * sets);
}

// Bodies that come from an earlier run may have mixed, and shapes have made way for each other.
static bool is_in_doubt(const Population *population, int first, int second) {
    const RowSet *sets = population->state.particles.sets;
    return !(sets[first].is_inherited && sets[second].is_inherited) &&
           !(fills_shape(population, first) && fills_shape(population, second));
}

bool overlap_check(const Continuum *continuum, Error *error) {
    const Population *population = &continuum->population;
    const Set *sets = population->sets;
    const int64_t count = population->set_count;
    double *table = NULL;
    for (int later = 1; later < count; later++)
        for (int earlier = 0; earlier < later; earlier++) {
            if (!is_in_doubt(population, earlier, later))
                continue;
            if (!table)
                measure_overlaps(continuum, table = ALLOCATE(double, count *count));
            const double shared = table[later * count + earlier];
            if (shared > TOLERATED_SHARE * smaller(table[later * (count + 1)], table[earlier * (count + 1)]))
                error_at_key(error, set_key(sets[later].settings, sets[later].name).text,
                             "overlaps %s in %.0f cells. A shape makes way only for earlier shapes, not for particles "
                             "from a file or from initial.from; move one of the two, or cut the shape with difference",
                             sets[earlier].name, shared);
        }
    free(table);
    return error->status == STATUS_OK;
}
