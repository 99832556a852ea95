// Sums over the copies of particles against brute force: every rank can work out every particle from its id.
#include "support/support.h"

#include "core/memory.h"
#include "particles/store/sharing.h"

#include <stdlib.h>

enum { COUNT = 400 };
static const double REACH = 0.3001;

static real coordinate(int64_t id, int axis) {
    return (real)((scramble(3 * id + axis) + 1) / 2);
}

static int count_neighbours(int64_t id, unsigned periodic) {
    int count = 0;
    for (int64_t other = 0; other < COUNT; other++) {
        Vector apart;
        for (int axis = 0; axis < 3; axis++) {
            const double plain = (double)coordinate(id, axis) - coordinate(other, axis);
            apart.at[axis] = periodic >> axis & 1 ? plain - round(plain) : plain;
        }
        count += other != id && vector_length(apart) < REACH;
    }
    return count;
}

static Sharing *fill(Store *store, unsigned periodic) {
    store_create(store, &world, &(Domain){{3, {1, 1, 1}}, .periodic = periodic}, NULL);
    store->position = columns_add(&store->rows, "position", 3, POSITION_FLAGS);
    Sharing *sharing = sharing_create(store);
    for (int64_t id = world.rank; id < COUNT; id += world.size) {
        const int64_t row = columns_append(&store->rows, 1);
        column_integers(store->id)[row] = id;
        for (int axis = 0; axis < 3; axis++)
            column_reals(store->position, axis)[row] = coordinate(id, axis);
    }
    store_migrate(store);
    return sharing;
}

// Each pair is counted at both ends by the rank of the lower id.
static real *count_pairs(Store *store, Sharing *sharing) {
    sharing_label(sharing);
    store_gather_ghosts(store, REACH);
    sharing_find_copies(sharing);
    real *counts = ALLOCATE(real, store->rows.count + store->rows.ghost_count);
    const Pairs pairs = store_find_pairs(store, REACH);
    const int64_t *ids = column_integers(store->id);
    for (int64_t i = 0; i < pairs.count; i++) {
        const int32_t first = pairs.first[i], second = pairs.second[i];
        if (vector_length(vector_subtract(store_position(store, first), store_position(store, second))) < REACH &&
            (second < store->rows.count || ids[first] < ids[second])) {
            counts[first]++;
            counts[sharing_use(sharing, second)]++;
        }
    }
    sharing_agree(sharing);
    return counts;
}

TEST(every_copy_gets_the_sum_and_then_keeps_it_as_the_mean) {
    for (unsigned periodic = 0; periodic < 8; periodic += 7) {
        Store store;
        Sharing *sharing = fill(&store, periodic);
        for (int plan = 0; plan < 2; plan++) {
            real *counts = count_pairs(&store, sharing);
            sharing_add_up(sharing, counts, 1);
            sharing_average(sharing, counts, 1);
            double shares = 0;
            for (int64_t row = 0; row < store.rows.count + store.rows.ghost_count; row++) {
                const int holders = sharing_holders(sharing)[row];
                CHECK_NEAR(counts[row], holders ? count_neighbours(column_integers(store.id)[row], periodic) : 0, 0);
                shares += holders ? 1. / holders : 0;
            }
            team_sum(&world, &shares, 1);
            CHECK_NEAR(shares, COUNT, 1e-9);
            free(counts);
        }
        sharing_destroy(sharing);
        store_destroy(&store);
    }
}

int main(void) {
    support_start();
    const struct CMUnitTest tests[] = {cmocka_unit_test(every_copy_gets_the_sum_and_then_keeps_it_as_the_mean)};
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
