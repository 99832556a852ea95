#include "scene/stage.h"
#include "support/support.h"

#define BAR "box: {min: [1, -1], max: [5, 1]}"
#define DISC "sphere: {center: [1, 2], radius: 1}"

static Stage *stage_of_motion(const char *domain, const char *shape, const char *motion) {
    return stage_create(domain, text_format("body: {shape: {%s}, motion: {%s}}", shape, motion).text);
}

static Twist twist_at(Stage *stage, double time) {
    stage_move(stage, time);
    return obstacles_twist(stage->obstacles, 0);
}

TEST(body_turns_about_its_centre_and_then_shifts) {
    Stage *stage = stage_of_motion(SQUARE, BAR, "position: [-t, 0], rotation: 45*t");
    const Twist twist = twist_at(stage, 2);
    check_vector(twist.pivot, (Vector){{1, 0}}, 1e-15);
    check_vector(twist.velocity, (Vector){{-1, 0}}, 1e-11);
    check_vector(twist.spin, (Vector){{0, 0, M_PI / 4}}, 1e-11);
    const Nearest nearest = stage_nearest(stage, (Vector){{5, 6}});
    CHECK_NEAR(nearest.distance, 5, 1e-14);
    check_vector(nearest.normal, (Vector){{0.6, 0.8}}, 1e-14);
    stage_destroy(stage);
}

TEST(third_of_a_turn_about_the_diagonal_takes_x_to_y) {
    Stage *stage = stage_of_motion(CUBE, "sphere: {center: [3, 0, 0], radius: 1}",
                                   "rotation: {center: [1, 1, 1], axis: [2, 2, 2], angle: 120*t}");
    stage_move(stage, 1);
    CHECK_NEAR(stage_nearest(stage, (Vector){{0, 3, 0}}).distance, -1, 1e-14);
    stage_destroy(stage);
}

TEST(towed_body_comes_round_a_periodic_box) {
    Stage *stage = stage_of_motion(SQUARE ", periodic: [x]", DISC, "position: [t, 0]");
    const Twist twist = twist_at(stage, 10 * 16 + 7);
    const Nearest nearest = stage_nearest(stage, (Vector){{-7.5, 2}});
    CHECK_NEAR(nearest.distance, -0.5, 1e-12);
    CHECK_NEAR(nearest.point[0] - twist.pivot[0], 0.5, 1e-12);
    stage_destroy(stage);
}

TEST(velocity_is_accurate_at_any_time_scale) {
    for (int power = -6; power <= 6; power += 3) {
        const double rate = pow(10, power), phases[] = {0, 1e-9, 1e-4, 1, 5000};
        Stage *stage =
            stage_of_motion(SQUARE, DISC, text_format("position: [sin(%g*t), cos(%g*t) - 1]", rate, rate).text);
        for (int i = 0; i < LENGTH(phases); i++)
            check_vector(twist_at(stage, phases[i] / rate).velocity,
                         (Vector){{rate * cos(phases[i]), -rate * sin(phases[i])}}, (i < 4 ? 1e-8 : 1e-7) * rate);
        stage_destroy(stage);
    }
}

TEST(corner_in_a_motion_is_not_smeared) {
    Stage *stage = stage_of_motion(SQUARE, DISC, "position: [\"max(0, t - 1)\", \"min(t, 1)\"]");
    check_vector(twist_at(stage, 0).velocity, (Vector){{0, 1}}, 1e-9);
    check_vector(twist_at(stage, 1).velocity, (Vector){{0, 1}}, 1e-9);
    check_vector(twist_at(stage, 1.0001).velocity, (Vector){{1, 0}}, 1e-9);
    stage_destroy(stage);
}

TEST(motion_that_stops_being_finite_names_its_key) {
    Stage *stage = stage_of_motion(SQUARE, DISC, "rotation: sqrt(1 - t)");
    Error error = {0};
    CHECK(!obstacles_move(stage->obstacles, 2, &error), "it moved");
    assert_string_equal(error.key, "obstacles.body.motion.rotation.angle");
    stage_destroy(stage);
}

TEST(keyframes_are_met_smoothly_and_a_hold_is_still) {
    const double times[] = {1, 2, 4, 4.5, 6}, places[] = {0, 3, 1, 2, 2}, tiny = 1e-6;
    Text text = {"keyframes: ["};
    for (int i = 0; i < LENGTH(times); i++)
        text_append(&text, "{time: %g, position: [%g, 0]}, ", times[i], places[i]);
    text_append(&text, "]");
    Stage *stage = stage_of_motion(SQUARE, "sphere: {radius: 1}", text.text);
    for (int i = 0; i < LENGTH(times); i++) {
        const Twist before = twist_at(stage, times[i] - tiny), at = twist_at(stage, times[i]);
        const Twist after = twist_at(stage, times[i] + tiny);
        CHECK_NEAR(at.pivot[0], places[i], 1e-14);
        CHECK_NEAR((after.pivot[0] - before.pivot[0]) / (2 * tiny), at.velocity[0], 1e-4);
        if (i == 1 || i == 2)
            CHECK_NEAR((after.velocity[0] - at.velocity[0]) / tiny, (at.velocity[0] - before.velocity[0]) / tiny, 1e-3);
    }
    CHECK_NEAR(twist_at(stage, 5).pivot[0], 2, 0);
    CHECK_NEAR(twist_at(stage, 0).velocity[0], 0, 0);
    stage_destroy(stage);
}

TEST(only_what_changes_its_place_sweeps) {
    const struct {
        const char *shape, *motion;
        bool sweeps;
    } cases[] = {{DISC, "rotation: t", false},
                 {"outside: {" DISC "}", "rotation: t", false},
                 {BAR, "rotation: 30, position: [1, 1]", false},
                 {DISC, "rotation: {center: [0, 0], angle: t}", true},
                 {BAR, "keyframes: [{time: 0, angle: 0}, {time: 1, angle: 5}]", true},
                 {DISC, "position: [0, t]", true}};
    for (int i = 0; i < LENGTH(cases); i++) {
        Stage *stage = stage_of_motion(SQUARE, cases[i].shape, cases[i].motion);
        CHECK(obstacles_sweeps(stage->obstacles, 0) == cases[i].sweeps, "it is taken for the opposite");
        stage_destroy(stage);
    }
}

static double step_limit(const char *shape, const char *motion, double time) {
    Stage *stage = stage_of_motion(SQUARE, shape, motion);
    const double dt = obstacles_step_limit(stage->obstacles, time, 1, 0.1, 1000);
    stage_destroy(stage);
    return dt;
}

TEST(step_follows_speed_and_wobble) {
    CHECK_NEAR(step_limit(DISC, "position: [3*t, 4*t]", 500), 0.1 / 5, 1e-9);
    CHECK_NEAR(step_limit(BAR, "rotation: 180/pi*t", 0), 0.1 / sqrt(5), 1e-9);
    CHECK_NEAR(step_limit(DISC, "rotation: 1000*t", 0), 1, 0);
    const double wobbling = step_limit(DISC, "position: [0.1*t + 1e-4*sin(2*pi*50*t), 0]", 0);
    CHECK(wobbling < 0.02 / 10 && wobbling > 0.02 / 200, "a period of 0.02 gets steps of %g", wobbling);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(body_turns_about_its_centre_and_then_shifts),
        cmocka_unit_test(third_of_a_turn_about_the_diagonal_takes_x_to_y),
        cmocka_unit_test(towed_body_comes_round_a_periodic_box),
        cmocka_unit_test(velocity_is_accurate_at_any_time_scale),
        cmocka_unit_test(corner_in_a_motion_is_not_smeared),
        cmocka_unit_test(motion_that_stops_being_finite_names_its_key),
        cmocka_unit_test(keyframes_are_met_smoothly_and_a_hold_is_still),
        cmocka_unit_test(only_what_changes_its_place_sweeps),
        cmocka_unit_test(step_follows_speed_and_wobble),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
