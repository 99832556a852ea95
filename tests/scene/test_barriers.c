#include "scene/barriers.h"
#include "scene/stage.h"
#include "support/support.h"

static const Vector ORIGIN = {{-8, -8, -8}};

typedef struct {
    Touch items[MOST_TOUCHES];
    int count;
} Touches;

// Of a ball of radius 1, in the case's coordinates.
static Touches touch_at(const Stage *stage, Vector centre, double time) {
    Barriers *barriers = barriers_create(&stage->scene);
    CHECK(barriers_move(barriers, time, &(Error){0}), "cannot move");
    Vector point = vector_subtract(centre, ORIGIN);
    point.at[2] *= stage->scene.domain.size.dim - 2;
    Touches touches;
    touches.count = barriers_touching(barriers, barriers_near(barriers, point, 1), point, 1, touches.items);
    barriers_destroy(barriers);
    return touches;
}

// The ball touches where these vectors lead to its centre from, and nowhere else.
static void check_touches(Stage *stage, Vector centre, int count, const Vector ways[], double tolerance) {
    const Touches touches = touch_at(stage, centre, 0);
    CHECK(touches.count == count, "%d touches instead of %d", touches.count, count);
    for (int i = 0; i < count; i++) {
        const Touch *best = touches.items;
        for (const Touch *touch = best; touch < touches.items + count; touch++)
            best = vector_dot(touch->normal, ways[i]) > vector_dot(best->normal, ways[i]) ? touch : best;
        check_vector(vector_scale(best->distance, best->normal).at, ways[i], tolerance);
    }
    stage_destroy(stage);
}

#define WAYS(...) LENGTH(((Vector[]){__VA_ARGS__})), ((Vector[]){__VA_ARGS__})

TEST(corner_has_three_touches_however_it_is_made) {
    static const Vector ways[] = {{{0.99, 0, 0}}, {{0, -0.95, 0}}, {{0, 0, 0.999}}};
    check_touches(stage_create(CUBE, ""), (Vector){{-7.01, 7.05, -7.001}}, 3, ways, 1e-14);
    const Vector centre = {{-3.01, 3.05, -3.001}};
    check_touches(stage_of_shape(CUBE, "outside: {box: {size: [8, 8, 8]}}"), centre, 3, ways, 1e-14);
    check_touches(stage_of_shape(CUBE, "difference: [box: {size: [9, 9, 9]}, box: {size: [8, 8, 8]}]"), centre, 3, ways,
                  1e-14);
#ifdef SLURRY_ASSIMP
    check_touches(stage_of_shape(CUBE, "outside: {mesh: {file: cube.obj, scale: 8, offset: [-4, -4, -4]}}"), centre, 3,
                  ways, 1e-12);
#endif
}

TEST(groove_has_two_touches_at_any_angle) {
    for (int degrees = 10; degrees <= 85; degrees += 15) {
        const double s = sin(degrees * M_PI / 180), c = cos(degrees * M_PI / 180);
        const Text shape = text_format(
            "union: [halfspace: {normal: [%.17g, %.17g]}, halfspace: {normal: [%.17g, %.17g]}]", c, s, -c, s);
        const Vector centre = {{1e-3, 0.99 / s}}, left = {{c, s}}, right = {{-c, s}};
        check_touches(
            stage_of_shape(SQUARE, shape.text), centre,
            WAYS(vector_scale(vector_dot(centre, left), left), vector_scale(vector_dot(centre, right), right)), 1e-13);
    }
}

TEST(curved_surfaces_and_edges_are_touched_at_their_nearest_points) {
    const Vector centre = {{0.01, 0.3, 1.27}}, left = {{1.51, 0.3, 1.27}}, right = {{-1.49, 0.3, 1.27}};
    check_touches(
        stage_create(CUBE, "a: {shape: {sphere: {center: [-1.5, 0, 0], radius: 1.02}}}, "
                           "b: {shape: {sphere: {center: [1.5, 0, 0], radius: 1.02}}}"),
        centre, WAYS(vector_step(left, -1.02, vector_unit(left)), vector_step(right, -1.02, vector_unit(right))), 2e-6);
    check_touches(stage_of_shape(CUBE, "difference: [box: {size: [9, 9, 2]}, box: {size: [1.2, 20, 20]}]"),
                  (Vector){{0.01, 0.3, 1.78}}, WAYS({{0.61, 0, 0.78}}, {{-0.59, 0, 0.78}}), 1e-12);
    check_touches(stage_of_shape(CUBE, "outside: {cylinder: {axis: [0, 0, 1], radius: 4, length: 8}}"),
                  (Vector){{0.6 * 3.01, 0.8 * 3.01, 3.02}}, WAYS({{-0.6 * 0.99, -0.8 * 0.99, 0}}, {{0, 0, -0.98}}),
                  1e-12);
}

TEST(one_patch_is_touched_once) {
    check_touches(stage_of_shape(CUBE, "union: [box: {min: [-4, -4, -1], max: [0, 4, 0]}, "
                                       "box: {min: [0, -4, -1], max: [4, 4, 0]}]"),
                  (Vector){{0.05, 0, 0.98}}, WAYS({{0, 0, 0.98}}), 1e-14);
    check_touches(stage_of_shape(CUBE, "outside: {sphere: {radius: 2}}"), (Vector){{0, 0, -1.02}}, WAYS({{0, 0, 0.98}}),
                  1e-14);
    check_touches(
        stage_of_shape(CUBE, "difference: [box: {size: [12, 12, 2]}, cylinder: {axis: [0, 0, 1], radius: 3}]"),
        (Vector){{2.4, 0, 1.78}}, WAYS({{-0.6, 0, 0.78}}), 1e-9);
}

TEST(surface_out_of_reach_hides_none_within_it) {
    check_touches(stage_of_shape(SQUARE, "outside: {box: {min: [0, 0], max: [6, 2.1]}}"), (Vector){{0.995, 0.99}},
                  WAYS({{0, 0.99}}, {{0.995, 0}}), 1e-14);
    check_touches(stage_of_shape(SQUARE, "outside: {box: {min: [0, 0], max: [6, 1.98]}}"), (Vector){{0.995, 0.989}},
                  WAYS({{0, 0.989}}, {{0, -0.991}}, {{0.995, 0}}), 1e-14);
}

TEST(obstacle_is_touched_through_a_periodic_face) {
    Stage *stage = stage_of_shape(SQUARE ", periodic: [x]", "sphere: {center: [7, 0], radius: 0.5}");
    check_vector(touch_at(stage, (Vector){{-7.6, 0}}, 0).items->arm.at, (Vector){{0.5, 0}}, 1e-14);
    check_touches(stage, (Vector){{-7.6, 0}}, WAYS({{0.9, 0}}), 1e-14);
}

TEST(touch_has_the_velocity_of_the_surface) {
    Stage *stage = stage_create(SQUARE ", boundaries: {y_min: {velocity: [x*t, 0]}}",
                                "wheel: {shape: {sphere: {radius: 2}}, velocity: [1, 5], "
                                "motion: {position: [t, 0], rotation: 180/pi*3*t}}");
    const Touches wheel = touch_at(stage, (Vector){{2, 2.9}}, 2), floor = touch_at(stage, (Vector){{3, -7.1}}, 2);
    check_vector(wheel.items->velocity.at, (Vector){{1 + 1 - 3 * 2, 0}}, 1e-9);
    check_vector(wheel.items->arm.at, (Vector){{0, 2}}, 1e-14);
    check_vector(floor.items->velocity.at, (Vector){{6, 0}}, 1e-14);
    check_vector(floor.items->arm.at, (Vector){{3, 0}}, 1e-14);

    Barriers *barriers = barriers_create(&stage->scene);
    CHECK(barriers_move(barriers, 2, &(Error){0}), "cannot move");
    CHECK_NEAR(barriers_sweeping_speed(barriers), 1, 1e-9);
    CHECK_NEAR(barriers_surface_speed(barriers), 16, 1e-9);
    barriers_destroy(barriers);
    stage_destroy(stage);
}

TEST(moving_obstacle_is_met_where_it_was_during_the_step) {
    Stage *stage =
        stage_create(SQUARE, "bar: {shape: {box: {size: [6, 0.2]}}, motion: {position: [t, 0], rotation: 90*t}}");
    Barriers *barriers = barriers_create(&stage->scene);
    CHECK(barriers_pass(barriers, 1, 3, &(Error){0}), "cannot move");
    const Encounter met = barriers_meet_obstacle(barriers, ANY_OBSTACLE, (Vector){{8 + 4, 8 + 1}}, 0.5);
    CHECK_NEAR(met.touch.distance, 0.9, 1e-14);
    check_vector(met.touch.normal.at, (Vector){{0, 1}}, 1e-14);
    CHECK_NEAR(met.sweep.angle, M_PI, 1e-14);
    check_vector(met.shift.at, (Vector){{2 - 0.2, 4}}, 1e-13);
    barriers_destroy(barriers);
    stage_destroy(stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(corner_has_three_touches_however_it_is_made),
        cmocka_unit_test(groove_has_two_touches_at_any_angle),
        cmocka_unit_test(curved_surfaces_and_edges_are_touched_at_their_nearest_points),
        cmocka_unit_test(one_patch_is_touched_once),
        cmocka_unit_test(surface_out_of_reach_hides_none_within_it),
        cmocka_unit_test(obstacle_is_touched_through_a_periodic_face),
        cmocka_unit_test(touch_has_the_velocity_of_the_surface),
        cmocka_unit_test(moving_obstacle_is_met_where_it_was_during_the_step),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
