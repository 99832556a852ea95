// A vector scan passes over the particles that are far from all points. Each of the others looks up the points that are
// level with it, in a list that is sorted along one axis.
#include "particles/sounding/vicinity.h"

#include "core/memory.h"
#include "core/simd.h"

#include <stdlib.h>

// Enough for a domain that is one cell thick.
enum { MOST_SHIFTS = 2, MOST_IMAGES = 4 * MOST_SHIFTS + 2 };

// A point, or what a face makes of it. It counts from the domain's origin.
typedef struct {
    double key;
    Vector place;
    int64_t point;
} Image;

typedef struct {
    const Population *population;
    Vicinity vicinity;
    Image *images;
    size_t count, capacity;
    Bounds bounds; // of all that the images reach
    int axes[3];   // those that have a weight, with the sorted one first
    int axis_count;
} Search;

// The coordinates of a point's images along one axis. Returns how many.
static int list_along(const Search *search, int axis, double coordinate, double found[MOST_IMAGES]) {
    const Store *store = &search->population->store;
    const double length = store->domain.high.at[axis],
                 reach = VICINITY_REACH * search->population->soundable.cell[axis];
    const bool wraps = store->rows.period[axis] > 0, folds = !wraps && search->vicinity.column_axis >= 0;
    found[0] = coordinate - store->rows.origin[axis];
    if (axis >= store->dim || axis == search->vicinity.column_axis || !(wraps || folds))
        return 1;
    int count = 0;
    const double own = found[0];
    for (int shift = -MOST_SHIFTS; shift <= MOST_SHIFTS; shift++)
        for (int sign = 1; sign >= (folds ? -1 : 1); sign -= 2) {
            found[count] = sign * own + shift * (folds ? 2 : 1) * length;
            count += found[count] > -reach && found[count] < length + reach;
        }
    return count;
}

static void add_images(Search *search, int64_t point) {
    double along[3][MOST_IMAGES];
    int counts[3];
    for (int axis = 0; axis < 3; axis++)
        counts[axis] = list_along(search, axis, search->vicinity.points[point].at[axis], along[axis]);
    const Vector reach = vector_scale(VICINITY_REACH, vector_from(search->population->soundable.cell));
    for (int i = 0; i < counts[0] * counts[1] * counts[2]; i++) {
        const Vector place = {
            {along[0][i % counts[0]], along[1][i / counts[0] % counts[1]], along[2][i / counts[0] / counts[1]]}};
        search->images = memory_reserve(search->images, &search->capacity, search->count + 1, sizeof(Image));
        search->images[search->count++] = (Image){0, place, point};
        search->bounds = bounds_union(search->bounds, bounds_around(place, reach));
    }
}

static int compare_images(const void *first, const void *second) {
    const Image *a = first, *b = second;
    return (a->key > b->key) - (a->key < b->key);
}

static double cells_spanned(const Search *search, int axis) {
    return (search->bounds.high.at[axis] - search->bounds.low.at[axis]) / search->population->soundable.cell[axis];
}

static void sort_images(Search *search) {
    int *axes = search->axes;
    for (int axis = 0; axis < search->population->store.dim; axis++) {
        if (axis == search->vicinity.column_axis)
            continue;
        const bool is_longest = !search->axis_count || cells_spanned(search, axis) > cells_spanned(search, axes[0]);
        axes[search->axis_count] = axes[0];
        axes[is_longest ? 0 : search->axis_count] = axis;
        search->axis_count++;
    }
    for (size_t i = 0; i < search->count; i++)
        search->images[i].key = search->images[i].place.at[axes[0]];
    qsort(search->images, search->count, sizeof(Image), compare_images);
}

static const Image *first_from(const Search *search, double key) {
    size_t low = 0;
    for (size_t high = search->count; low < high;) {
        const size_t middle = (low + high) / 2;
        if (search->images[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    return search->images + low;
}

static void visit_row(const Search *search, int64_t row, Sighted *visit, void *context) {
    const Population *population = search->population;
    const Store *store = &population->store;
    const Vector place = store_wrapped(store, store_position(store, row));
    const double key = place.at[search->axes[0]], reach = VICINITY_REACH * population->soundable.cell[search->axes[0]];
    const Image *end = search->images + search->count;
    for (const Image *image = first_from(search, key - reach); image < end && image->key < key + reach; image++) {
        Vector offset = vector_subtract(place, image->place);
        double weight = 1;
        for (int axis = 0; axis < store->dim; axis++) {
            offset.at[axis] /= population->soundable.cell[axis];
            weight *= axis == search->vicinity.column_axis ? 1 : vicinity_weight(offset.at[axis]);
        }
        if (weight > 0 && !population->state.particles.has_left(population, row))
            visit(context, image->point, row, offset, weight);
    }
}

// A bit for each lane that may be near a point. One that has yet to be wrapped always may.
KERNEL unsigned may_be_near(const Search *search, int64_t row) {
    const Store *store = &search->population->store;
    unsigned lanes = wide_bits(wide_first(store->rows.count - row));
    for (int i = search->axis_count; lanes && i-- > 0;) {
        const int axis = search->axes[i];
        const real period = (real)store->rows.period[axis];
        const Wide at = wide_load(column_reals(store->position, axis) + row);
        const WideMask is_within =
            (at >= (real)search->bounds.low.at[axis]) & (at <= (real)search->bounds.high.at[axis]);
        lanes &= wide_bits(period > 0 ? is_within | (at < 0) | (at >= period) : is_within);
    }
    return lanes;
}

void vicinity_visit(const Population *population, Vicinity vicinity, Sighted *visit, void *context) {
    Search search = {population, vicinity, .bounds = NOWHERE};
    for (int64_t point = 0; point < vicinity.count; point++)
        add_images(&search, point);
    if (!search.images)
        return;
    sort_images(&search);
    for (int64_t row = 0; row < population->store.rows.count; row += LANES)
        for (unsigned lanes = may_be_near(&search, row); lanes; lanes &= lanes - 1)
            visit_row(&search, row + __builtin_ctz(lanes), visit, context);
    free(search.images);
}
