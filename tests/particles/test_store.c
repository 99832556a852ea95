// The store against brute force: every rank can work out every particle from its id.
#include "support/support.h"

#include "core/memory.h"
#include "core/simd.h"
#include "particles/store/neighbours.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const char *name;
    int dim, count;
    unsigned periodic;
    double size, extent; // of the domain, and of the corner that the particles fill
    double smallest, largest;
    bool is_lattice, has_outliers;
} Cloud;

static const Cloud CLOUDS[] = {
    {"even", 3, 1500, 0, 1, 1, 0.07, 0.08},
    {"periodic", 3, 1500, 7, 1, 1, 0.07, 0.08},
    {"thin periods", 3, 60, 5, 1, 1, 0.3, 0.4},
    {"flat", 2, 1500, 1, 1, 1, 0.02, 0.03},
    {"mixed sizes", 3, 1500, 2, 1, 1, 0.002, 0.4},
    {"points", 3, 1500, 4, 1, 0.3, 0, 0},
    {"lattice in a corner", 3, 1331, 0, 100, 1, 0.09, 0.09, .is_lattice = true},
    {"cluster and outliers", 3, 1500, 7, 300, 1, 0.07, 0.08, .has_outliers = true},
    {"two", 3, 2, 7, 1, 0.1, 0.2, 0.2},
    {"none", 2, 0, 3, 1, 1, 0.1, 0.1},
};

static const double GAP = 0.0213;

static double uniform(int64_t id, int index) {
    return (scramble(4 * id + index) + 1) / 2;
}

static real coordinate(const Cloud *cloud, int64_t id, int axis) {
    const int64_t layer = id / (axis == 0 ? 1 : axis == 1 ? 11 : 121) % 11;
    const double extent = cloud->has_outliers && id % 100 == 0 ? cloud->size : cloud->extent;
    return (real)(cloud->is_lattice ? (double)layer / 11 : uniform(id, axis) * extent);
}

static real diameter(const Cloud *cloud, int64_t id) {
    return (real)(cloud->smallest + (cloud->largest - cloud->smallest) * pow(uniform(id, 3), 8));
}

// They start on the wrong ranks and some periods away, and each has as many links as its id says.
static void fill(Store *store, const Cloud *cloud, const Layout *layout) {
    const Domain domain = {{cloud->dim, {cloud->size, cloud->size, cloud->size}}, .periodic = cloud->periodic};
    store_create(store, &world, &domain, layout);
    store->position = columns_add(&store->rows, "position", cloud->dim, POSITION_FLAGS);
    store->diameter = cloud->largest > 0 ? columns_add(&store->rows, "diameter", 1, COLUMN_GHOSTED) : NULL;
    Columns *links = columns_add_links(&store->rows);
    const Column *tag = columns_add(links, "tag", 1, COLUMN_INTEGER);
    for (int64_t id = world.rank; id < cloud->count; id += world.size) {
        const int64_t row = columns_append(&store->rows, 1), first = columns_append(links, id % 3);
        column_integers(store->id)[row] = id;
        for (int axis = 0; axis < cloud->dim; axis++)
            column_reals(store->position, axis)[row] =
                coordinate(cloud, id, axis) +
                (real)(cloud->size == 1 ? store->rows.period[axis] * (double)(id % 5 - 2) : 0);
        if (store->diameter)
            column_reals(store->diameter, 0)[row] = diameter(cloud, id);
        column_integers(store->rows.links.first)[row] = first;
        column_integers(store->rows.links.count)[row] = id % 3;
        for (int64_t i = 0; i < id % 3; i++)
            column_integers(tag)[first + i] = 10 * id + i;
    }
    store_migrate(store);
}

static void check_links(const Store *store) {
    const Links *links = &store->rows.links;
    for (int64_t row = 0; row < store->rows.count + store->rows.ghost_count; row++) {
        const int64_t id = column_integers(store->id)[row];
        CHECK(column_integers(links->count)[row] == id % 3, "particle %lld lost links", (long long)id);
        for (int64_t i = 0; i < id % 3; i++)
            CHECK(column_integers(links->table->list[0])[column_integers(links->first)[row] + i] == 10 * id + i,
                  "particle %lld has another's link", (long long)id);
    }
}

static void check_ids(const Store *store, int64_t count) {
    double sums[3] = {(double)store->rows.count};
    for (int64_t row = 0; row < store->rows.count; row++) {
        sums[1] += column_get(store->id, 0, row);
        sums[2] += pow(column_get(store->id, 0, row), 2);
    }
    team_sum(&world, sums, 3);
    const double n = (double)count;
    CHECK_NEAR(sums[0], n, 0);
    CHECK_NEAR(sums[1], n * (n - 1) / 2, 0);
    CHECK_NEAR(sums[2], n * (n - 1) * (2 * n - 1) / 6, 0);
}

static double true_gap(const Cloud *cloud, int64_t a, int64_t b) {
    double squared = 0;
    for (int axis = 0; axis < cloud->dim; axis++) {
        const double apart = coordinate(cloud, a, axis) - coordinate(cloud, b, axis);
        squared += pow(cloud->periodic & 1U << axis ? remainder(apart, cloud->size) : apart, 2);
    }
    return sqrt(squared) - (diameter(cloud, a) + diameter(cloud, b)) / 2;
}

static void check_pairs(const Store *store, const Cloud *cloud, Pairs pairs) {
    const int64_t *ids = column_integers(store->id);
    const double sure = GAP - 100 * REAL_EPSILON * cloud->size;
    int64_t missing = 0;
    for (int64_t row = 0; row < store->rows.count; row++)
        for (int64_t other = 0; other < cloud->count; other++)
            missing += other != ids[row] && true_gap(cloud, ids[row], other) < sure;
    for (int64_t pair = 0; pair < pairs.count; pair++) {
        const int32_t first = pairs.first[pair], second = pairs.second[pair];
        CHECK(first < second && first < store->rows.count && (!pair || pairs.first[pair - 1] <= first),
              "pair %lld is out of order", (long long)pair);
        const double gap = true_gap(cloud, ids[first], ids[second]);
        const double seen = vector_length(vector_subtract(store_position(store, first), store_position(store, second)));
        CHECK_NEAR(seen - (diameter(cloud, ids[first]) + diameter(cloud, ids[second])) / 2, gap, GAP - sure);
        CHECK(gap < GAP + 2e-6 * cloud->size, "a pair is %g apart", gap);
        missing -= gap < sure ? 1 + (second < store->rows.count) : 0;
    }
    CHECK(missing == 0, "%lld ends of pairs are missing", (long long)missing);
}

TEST(pairs_are_those_of_brute_force) {
    for (const Cloud *cloud = CLOUDS; cloud < CLOUDS + LENGTH(CLOUDS); cloud++) {
        describe_case("%s", cloud->name);
        Store store;
        fill(&store, cloud, NULL);
        store_sort(&store, cloud->smallest + GAP);
        check_ids(&store, cloud->count);
        store_gather_ghosts(&store, GAP);
        check_links(&store);
        check_pairs(&store, cloud, store_find_pairs(&store, GAP));
        for (int64_t ghost = 0; ghost < store.rows.ghost_count; ghost++)
            column_reals(store.position, 1)[store.rows.count + ghost] = NAN;
        store_refresh_ghosts(&store, (const Column *[]){store.position, NULL});
        check_pairs(&store, cloud, store_find_pairs(&store, GAP));
        store_destroy(&store);
    }
}

static double true_distance(const Cloud *cloud, int64_t a, int64_t b) {
    return true_gap(cloud, a, b) + (diameter(cloud, a) + diameter(cloud, b)) / 2;
}

static void check_neighbours(const Store *store, const Cloud *cloud, const NeighbourLists *lists, int64_t row,
                             double reach) {
    const int64_t *ids = column_integers(store->id), filler = store->rows.count + store->rows.ghost_count;
    const double slack = 100 * REAL_EPSILON * cloud->size;
    int *times = ALLOCATE(int, cloud->count);
    for (int64_t i = lists->starts[row / LANES] + row % LANES; i < lists->starts[row / LANES + 1]; i += LANES) {
        const int32_t other = lists->rows[i];
        CHECK(other >= 0 && other <= filler && other != row, "row %lld lists %d", (long long)row, other);
        if (other == filler)
            continue;
        const double seen = vector_length(vector_subtract(store_position(store, row), store_position(store, other)));
        CHECK_NEAR(seen, true_distance(cloud, ids[row], ids[other]), slack);
        CHECK(seen < reach + 2e-6 * cloud->size, "a neighbour is %g away", seen);
        times[ids[other]]++;
    }
    for (int64_t id = 0; id < cloud->count; id++)
        CHECK(times[id] == 1 || (!times[id] && (id == ids[row] || true_distance(cloud, ids[row], id) > reach - slack)),
              "particle %lld lists %lld %d times", (long long)ids[row], (long long)id, times[id]);
    free(times);
}

// The shorter reach folds the bins of most clouds, and the lists are used again for the longer one.
TEST(neighbours_are_those_of_brute_force) {
    const double reaches[] = {0.033, 0.21};
    for (const Cloud *cloud = CLOUDS; cloud < CLOUDS + LENGTH(CLOUDS); cloud++) {
        Store store;
        NeighbourLists lists = {0};
        fill(&store, cloud, NULL);
        store.diameter = NULL;
        for (const double *reach = reaches; reach < reaches + LENGTH(reaches); reach++) {
            describe_case("%s, within %g", cloud->name, *reach);
            store_list_neighbours(&store, *reach, &lists);
            check_ids(&store, cloud->count);
            for (int64_t row = store.rows.count - 1; row >= 0; row -= 7) // reaches every lane, in a seventh of the time
                check_neighbours(&store, cloud, &lists, row, *reach);
        }
        neighbour_lists_destroy(&lists);
        store_destroy(&store);
    }
}

TEST(ranks_get_equal_shares_of_any_cloud) {
    for (const Cloud *cloud = CLOUDS; cloud < CLOUDS + LENGTH(CLOUDS); cloud++) {
        describe_case("%s", cloud->name);
        Store store;
        fill(&store, cloud, NULL);
        CHECK_NEAR((double)store.rows.count, (double)cloud->count / world.size, 3);
        store_destroy(&store);
    }
}

TEST(particles_follow_a_layout) {
    const Cloud *cloud = &CLOUDS[1];
    const Lattice lattice = {3, {5, 8, 3}, {0}, {1. / 5, 1. / 8, 1. / 3}, {true, true, true}, {1, 1, 1}};
    const Layouts layouts = all_layouts(&lattice, world.size, true);
    for (const Layout *layout = layouts.at; layout < layouts.at + layouts.count; layout++) {
        describe_case("%s", layout_text(layout).text);
        Store store;
        fill(&store, cloud, layout);
        check_ids(&store, cloud->count);
        for (int64_t row = 0; row < store.rows.count; row++) {
            int64_t cell[3];
            for (int axis = 0; axis < 3; axis++)
                cell[axis] = lattice_find_cell(&lattice, axis, store_position(&store, row).at[axis]);
            CHECK(box_contains(layout_box(layout, world.rank), cell), "a particle is on the wrong rank");
        }
        store_destroy(&store);
    }
}

TEST(an_ulp_from_a_periodic_corner_is_inside) {
    const real below = REAL_BYTES == 4 ? nextafterf(1, 0) : (real)nextafter(1, 0);
    const real places[] = {0, -REAL_EPSILON * REAL_EPSILON, below, 1, 1 + REAL_EPSILON, -below, -1};
    Store store;
    fill(&store, &CLOUDS[1], NULL);
    for (int64_t row = 0; row < store.rows.count; row++)
        for (int64_t axis = 0, rest = column_integers(store.id)[row]; axis < 3; axis++, rest /= LENGTH(places))
            column_reals(store.position, (int)axis)[row] = places[rest % LENGTH(places)];
    store_migrate(&store);
    check_ids(&store, CLOUDS[1].count);
    check_links(&store);
    assert_int_equal(store_next_outside(&store, &store.domain, 0), store.rows.count);
    store_destroy(&store);
}

int main(void) {
    support_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pairs_are_those_of_brute_force),
        cmocka_unit_test(neighbours_are_those_of_brute_force),
        cmocka_unit_test(ranks_get_equal_shares_of_any_cloud),
        cmocka_unit_test(particles_follow_a_layout),
        cmocka_unit_test(an_ulp_from_a_periodic_corner_is_inside),
    };
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
