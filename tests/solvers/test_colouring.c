#include "support/support.h"

#include "solvers/colouring.h"

enum { NODES = 1000, ITEMS = 6000, FILLER = -1 };

typedef int32_t NodeOf(int32_t item, int end);

// Checks that each item is in one batch, and shares no node there. Returns the number of batches.
static int64_t colour(NodeOf *node_of) {
    Colouring colouring = {0};
    int seen[ITEMS] = {0};
    colouring_begin(&colouring, NODES, FILLER);
    for (int32_t item = 0; item < ITEMS; item++)
        colouring_add(&colouring, item, node_of(item, 0), node_of(item, 1));
    colouring_close(&colouring);
    for (const Colour *batch = colouring.batches; batch < colouring.batches + colouring.count; batch++) {
        int uses[NODES + 1] = {0};
        for (const int32_t *item = batch->items; item < batch->items + LANES && *item != FILLER; item++) {
            seen[*item]++;
            for (int end = 0; end < 2; end++)
                CHECK(!uses[node_of(*item, end)]++ || node_of(*item, end) == NODES, "item %d shares a node", *item);
        }
    }
    for (int item = 0; item < ITEMS; item++)
        assert_int_equal(seen[item], 1);
    colouring_destroy(&colouring);
    return colouring.count;
}

static int32_t in_a_sheet(int32_t item, int end) {
    static const int32_t offsets[] = {1, 2, 39, 40, 41, 80};
    return (item / 6 + end * offsets[item % 6]) % NODES;
}

static int32_t round_a_hub(int32_t item, int end) {
    return end ? 0 : 1 + item % (NODES - 1);
}

static int32_t on_the_ground(int32_t item, int end) {
    return end ? NODES : item % NODES;
}

TEST(a_sheet_fills_its_batches) {
    const int64_t batches = colour(in_a_sheet);
    CHECK(batches >= ITEMS / LANES && batches <= ITEMS / LANES + OPEN_COLOURS, "%lld batches", (long long)batches);
}

TEST(a_node_may_have_more_constraints_than_there_are_colours) {
    assert_int_equal(colour(round_a_hub), ITEMS);
}

TEST(a_fixed_node_may_be_in_every_lane) {
    assert_int_equal(colour(on_the_ground), ITEMS / NODES * wide_round_up(NODES) / LANES);
}

int main(void) {
    support_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sheet_fills_its_batches),
        cmocka_unit_test(a_node_may_have_more_constraints_than_there_are_colours),
        cmocka_unit_test(a_fixed_node_may_be_in_every_lane),
    };
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
