#include "sim/clock.h"
#include "support/support.h"

#include <math.h>

static TimeSettings fixed_steps(double dt, double end) {
    return (TimeSettings){.end = end, .until_steady = NAN, .dt = dt, .cfl = 0.9, .max_dt = NAN, .steps = -1};
}

static Clock run_to_end(const TimeSettings *settings) {
    Clock clock = {.settings = settings};
    while (!clock_is_finished(&clock)) {
        const double now = clock.last.end;
        const Step step = clock_advance(&clock, INFINITY);
        CHECK_NEAR(step.start, now, 0);
        CHECK_NEAR(step.start + step.dt, step.end, 8 * DBL_EPSILON * step.end);
    }
    return clock;
}

TEST(round_off_never_adds_or_shortens_a_step) {
    for (int per_unit = 1; per_unit <= 100; per_unit++) {
        const TimeSettings settings = fixed_steps(1.0 / per_unit, 100);
        describe_case("dt = 1/%d", per_unit);
        const Clock clock = run_to_end(&settings);
        CHECK_NEAR((double)clock.steps, 100 * per_unit, 0);
        CHECK_NEAR(clock.last.end, 100, 0);
        CHECK_NEAR(clock.last.dt, settings.dt, 0);
    }
}

TEST(the_last_step_is_cut_to_meet_the_end) {
    const TimeSettings settings = fixed_steps(0.375, 1);
    const Clock clock = run_to_end(&settings);
    assert_int_equal(clock.steps, 3);
    CHECK_NEAR(clock.last.dt, 0.25, 0);
    CHECK_NEAR(clock_fraction(&clock), 1, 0);
}

TEST(the_first_limit_reached_stops_the_run) {
    TimeSettings settings = fixed_steps(0.25, 1);
    for (settings.steps = 0; settings.steps < 7; settings.steps++)
        assert_int_equal(run_to_end(&settings).steps, settings.steps < 4 ? settings.steps : 4);
    settings.end = NAN;
    assert_int_equal(run_to_end(&settings).steps, 7);
}

TEST(a_run_without_a_limit_is_refused) {
    const TimeSettings settings = fixed_steps(0.25, NAN);
    Error error = {0};
    assert_false(time_settings_validate(&settings, &error));
    CHECK_ERROR(&error, STATUS_INPUT, "time.end, time.steps or time.until_steady");
}

TEST(a_chosen_step_follows_cfl_and_max_dt) {
    TimeSettings settings = {.end = 10, .dt = NAN, .cfl = 0.5, .max_dt = NAN, .steps = -1};
    CHECK_NEAR(clock_step_length(&settings, 3), 1.5, 0);
    CHECK_NEAR(clock_step_length(&settings, INFINITY), 10, 0);
    settings.max_dt = 1;
    CHECK_NEAR(clock_step_length(&settings, 3), 1, 0);
    CHECK_NEAR(clock_step_length(&settings, 1), 0.5, 0);
}

// With steps of `step` hundredths and output every `period` hundredths, whole numbers say when it is due.
static void check_schedule(int64_t step, int64_t period) {
    const TimeSettings settings = fixed_steps((double)step / 100, 50);
    const Schedule schedule = {(double)period / 100, -1};
    describe_case("dt %g, every %g", settings.dt, schedule.every);
    for (Clock clock = {.settings = &settings}; !clock_is_finished(&clock); clock_advance(&clock, INFINITY)) {
        const int64_t now = clock.steps * step;
        const bool due = now == 0 || now / period > (now - step) / period;
        CHECK(schedule_is_due(schedule, &clock) == due, "wrong at step %lld", (long long)clock.steps);
    }
}

TEST(output_is_due_at_the_first_step_at_or_after_each_multiple) {
    for (int step = 1; step <= 12; step++)
        for (int period = 1; period <= 40; period++)
            check_schedule(step, period);
}

TEST(the_first_and_last_states_are_always_due) {
    const TimeSettings settings = fixed_steps(1, 7);
    const Schedule every_third = {NAN, 3}, unset = {NAN, -1};
    assert_true(schedule_is_set(every_third) && !schedule_is_set(unset));
    Clock clock = {.settings = &settings};
    for (int step = 0; step <= 7; step++) {
        assert_true(schedule_is_due(every_third, &clock) == (step % 3 == 0 || step == 7));
        assert_true(schedule_is_due(unset, &clock) == (step == 0 || step == 7));
        clock_advance(&clock, INFINITY);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(round_off_never_adds_or_shortens_a_step),
        cmocka_unit_test(the_last_step_is_cut_to_meet_the_end),
        cmocka_unit_test(the_first_limit_reached_stops_the_run),
        cmocka_unit_test(a_run_without_a_limit_is_refused),
        cmocka_unit_test(a_chosen_step_follows_cfl_and_max_dt),
        cmocka_unit_test(output_is_due_at_the_first_step_at_or_after_each_multiple),
        cmocka_unit_test(the_first_and_last_states_are_always_due),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
