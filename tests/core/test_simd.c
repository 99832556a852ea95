#include "core/wide_math.h"
#include "support/support.h"

#include <math.h>

// first, first + 1, ...
static Wide counting_from(int first) {
    Wide value = {0};
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = (real)(first + lane);
    return value;
}

TEST(a_transpose_swaps_rows_and_lanes) {
    Wide square[LANES];
    for (int row = 0; row < LANES; row++)
        square[row] = counting_from(100 * row);
    wide_transpose(square);
    for (int row = 0; row < LANES; row++)
        for (int lane = 0; lane < LANES; lane++)
            CHECK_NEAR(square[row][lane], 100 * lane + row, 0);
}

TEST(a_mask_removes_the_tail_even_if_it_is_nan) {
    for (int count = 0; count <= LANES; count++) {
        Wide value = counting_from(1);
        for (int lane = count; lane < LANES; lane++)
            value[lane] = NAN;
        CHECK_NEAR(wide_sum(wide_keep(value, wide_first(count))), count * (count + 1) / 2.0, 0);
    }
}

TEST(the_largest_magnitude_is_found_in_any_lane) {
    for (int lane = 0; lane < LANES; lane++) {
        Wide value = counting_from(-1);
        value[lane] = -99;
        value[(lane + 1) % LANES] = NAN;
        CHECK_NEAR(wide_largest(wide_max((Wide){0}, wide_abs(value))), 99, 0);
    }
}

TEST(times_i_turns_each_pair_a_quarter) {
    const Wide value = counting_from(1), turned = wide_times_i(value);
    for (int lane = 0; lane < LANES; lane += 2) {
        CHECK_NEAR(turned[lane], -value[lane + 1], 0);
        CHECK_NEAR(turned[lane + 1], value[lane], 0);
    }
}

static void exp_and_log_are_right_to_round_off(void **state) {
    (void)state;
    for (int i = -7900; i < 7900; i += LANES) {
        const Wide x = counting_from(i) / 100, power = wide_exp(x), logarithm = wide_log(power);
        for (int lane = 0; lane < LANES; lane++) {
            assert_true(fabs(power[lane] / exp(x[lane]) - 1) < 4 * REAL_EPSILON);
            assert_true(fabs(logarithm[lane] - log(power[lane])) <= 4 * REAL_EPSILON * fabs(log(power[lane])));
        }
    }
}

static void expm1_and_log1p_keep_the_digits_of_small_numbers(void **state) {
    (void)state;
    for (int power = -20; power <= 0; power++)
        for (int i = -500; i < 2000; i += LANES) {
            const Wide x = counting_from(i) / 100 * (real)pow(10, power), excess = wide_expm1(x),
                       logarithm = wide_log1p(excess);
            for (int lane = 0; lane < LANES; lane++) {
                assert_true(fabs(excess[lane] - expm1(x[lane])) <= 4 * REAL_EPSILON * fabs(expm1(x[lane])));
                assert_true(fabs(logarithm[lane] - log1p(excess[lane])) <= 4 * REAL_EPSILON * fabs(x[lane]));
            }
        }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_transpose_swaps_rows_and_lanes),
        cmocka_unit_test(a_mask_removes_the_tail_even_if_it_is_nan),
        cmocka_unit_test(the_largest_magnitude_is_found_in_any_lane),
        cmocka_unit_test(exp_and_log_are_right_to_round_off),
        cmocka_unit_test(expm1_and_log1p_keep_the_digits_of_small_numbers),
        cmocka_unit_test(times_i_turns_each_pair_a_quarter),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
