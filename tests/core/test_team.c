#include "support/support.h"

#include <math.h>

TEST(every_rank_gets_sums_and_maxima) {
    double sums[2] = {1, world.rank}, maxima[2] = {-world.rank, world.rank};
    team_sum(&world, sums, 2);
    team_max(&world, maxima, 2);
    CHECK_NEAR(sums[0], world.size, 0);
    CHECK_NEAR(sums[1], world.size * (world.size - 1) / 2.0, 0);
    CHECK_NEAR(maxima[0], 0, 0);
    CHECK_NEAR(maxima[1], world.size - 1, 0);
}

TEST(ranks_without_a_failure_agree_to_go_on) {
    Error error = {0};
    assert_true(team_agree(&world, &error));
    assert_int_equal(error.status, STATUS_OK);
}

TEST(every_rank_gets_the_failure_of_the_lowest) {
    for (int lowest = 0; lowest < world.size; lowest++) {
        Error error = {0};
        if (world.rank == lowest)
            error_at_key(&error, "some.key", "from rank %d", world.rank);
        if (world.rank == world.size - 1)
            error_set(&error, STATUS_RESOURCE, "a later failure");
        assert_false(team_agree(&world, &error));
        CHECK_ERROR(&error, STATUS_INPUT, text_format("from rank %d", lowest).text);
        assert_string_equal(error.key, "some.key");
    }
}

// Each rank in turn offers `winner`, and the rest `others`.
static void check_wins(double winner, double others) {
    describe_case("%g against %g", winner, others);
    for (int holder = 0; holder < world.size; holder++) {
        const Extreme own = {world.rank == holder ? winner : others, {world.rank, 7, INT64_MAX}};
        const Extreme best = team_extreme(&world, own);
        CHECK(best.cell[0] == holder, "rank %d won instead of rank %d", (int)best.cell[0], holder);
        assert_true(best.cell[1] == 7 && best.cell[2] == INT64_MAX);
        assert_true(isnan(winner) ? isnan(best.value) : best.value == winner);
    }
    assert_true(extreme_exceeds(winner, others));
    assert_false(extreme_exceeds(others, winner));
}

TEST(the_extreme_comes_with_its_cell) {
    check_wins(2, 1);
    check_wins(-1, -2);
    check_wins(INFINITY, DBL_MAX);
}

TEST(nan_is_more_extreme_than_any_finite_number) {
    check_wins(NAN, DBL_MAX);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_rank_gets_sums_and_maxima),
        cmocka_unit_test(ranks_without_a_failure_agree_to_go_on),
        cmocka_unit_test(every_rank_gets_the_failure_of_the_lowest),
        cmocka_unit_test(the_extreme_comes_with_its_cell),
        cmocka_unit_test(nan_is_more_extreme_than_any_finite_number),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
