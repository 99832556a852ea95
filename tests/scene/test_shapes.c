#include "io/file.h"
#include "scene/stage.h"
#include "support/support.h"

#include <stdlib.h>

typedef struct {
    const char *domain, *shape;
    Vector point;
    double distance;
    Vector normal; // zero where there is more than one
} Known;

#define BRICK "box: {min: [0, 0, 0], max: [4, 2, 6]}"
#define DRUM "cylinder: {center: [1, 0, 0], axis: [0, 2, 0], radius: 2, length: 6}"
#define SPIKE "cone: {base: [0, 0, 0], tip: [0, 0, 4], radius: 3}"
#define LENS "union: [{sphere: {center: [-4, 0, 0], radius: 5}}, {sphere: {center: [4, 0, 0], radius: 5}}]"
#define NOTCH "difference: [{box: {min: [0, 0], max: [6, 4]}}, {box: {min: [1, 2], max: [5, 4]}}]"

static const Known KNOWN[] = {
    {CUBE, BRICK, {{7, 6, 1}}, 5, {{0.6, 0.8, 0}}},
    {CUBE, BRICK, {{1, 1.5, 3}}, -0.5, {{0, 1, 0}}},
    {CUBE, BRICK, {{0, 1, 1}}, 0, {{-1, 0, 0}}},
    {CUBE, BRICK, {{4, 2, 6}}, 0},
    {CUBE, BRICK, {{2, 1, 3}}, -1},
    {SQUARE, "box: {size: [40, 6], center: [0, 1]}", {{0, 2}}, -2, {{0, 1}}},
    {CUBE, "sphere: {center: [1, 1, 1], radius: 2}", {{1, 4, 5}}, 3, {{0, 0.6, 0.8}}},
    {SQUARE, "sphere: {radius: 2}", {{0, 0}}, -2},
    {CUBE, DRUM, {{6, 7, 0}}, 5, {{0.6, 0.8, 0}}},
    {CUBE, DRUM, {{1, -2.5, 1}}, -0.5, {{0, -1, 0}}},
    {CUBE, DRUM, {{3, 3, 0}}, 0},
    {CUBE, "cylinder: {axis: [1, 1, 1], radius: 2}", {{3, 3, 3}}, -2},
    {SQUARE, "cylinder: {radius: 1}", {{3, 4}}, 4, {{0.6, 0.8}}},
    {SQUARE, "cylinder: {axis: [4, -3], radius: 1}", {{3, 4}}, 4, {{0.6, 0.8}}},
    {CUBE, SPIKE, {{3, 0, 4}}, 2.4, {{0.8, 0, 0.6}}},
    {CUBE, SPIKE, {{0, 0, 6}}, 2, {{0, 0, 1}}},
    {CUBE, SPIKE, {{0, 0, 4}}, 0},
    {CUBE, SPIKE, {{0, 6, -4}}, 5, {{0, 0.6, -0.8}}},
    {SQUARE, "cone: {base: [0, 0], tip: [4, 0], radius: 3}", {{3, 0}}, -0.6},
    {CUBE, "capsule: {radius: 1, length: 4}", {{3, 0, 6}}, 4, {{0.6, 0, 0.8}}},
    {SQUARE, "capsule: {radius: 1, length: 4}", {{-0.5, 2}}, -0.5, {{-1, 0}}},
    {CUBE, "halfspace: {point: [0, 1, 0], normal: [0, 3, 4]}", {{5, 1, -5}}, -4, {{0, 0.6, 0.8}}},
    {SQUARE, "expression: 10*(3*x + 4*y)", {{3, 4}}, 5, {{0.6, 0.8}}},
    {SQUARE, "outside: {sphere: {radius: 2}}", {{3, 4}}, -3, {{-0.6, -0.8}}},
    // The nearest point is on an edge between two parts.
    {CUBE, LENS, {{0, 1, 0}}, -2, {{0, 1, 0}}},
    {CUBE, LENS, {{0, 0, 0}}, -3},
    {SQUARE, "intersection: [{sphere: {radius: 5}}, {halfspace: {normal: [0, 1]}}]", {{5.6, 0.8}}, 1, {{0.6, 0.8}}},
    // Faces that touch.
    {SQUARE, NOTCH, {{2, 4}}, 1, {{1, 0}}},
    {CUBE,
     "union: [{" DRUM "}, {cylinder: {center: [1, 5, 0], axis: [0, 1, 0], radius: 2, length: 4}}]",
     {{1, 3, 0.5}},
     -1.5,
     {{0, 0, 1}}},
    {SQUARE,
     "union: [{sphere: {radius: 2}}, {difference: [{sphere: {radius: 3}}, {sphere: {radius: 2}}]}]",
     {{0, 2}},
     -1,
     {{0, 1}}},
    {SQUARE, "box: {min: [0, -8], max: [4, 0]}", {{1, -8}}, -1, {{-1, 0}}},
    {SQUARE ", periodic: [x]", "box: {min: [-8, 0], max: [8, 3]}", {{-8, 1}}, -1, {{0, -1}}},
    // Periodic faces repeat what has ends, and cut the rest.
    {SQUARE ", periodic: [x, y]", "sphere: {center: [7, 7], radius: 1}", {{-6, -5}}, 4, {{0.6, 0.8}}},
    {SQUARE ", periodic: [x, y]", "outside: {sphere: {radius: 7}}", {{0, 17}}, 6, {{0, -1}}},
};

TEST(distances_and_normals_are_exact) {
    for (const Known *known = KNOWN; known < KNOWN + LENGTH(KNOWN); known++) {
        Stage *stage = stage_of_shape(known->domain, known->shape);
        describe_case("%s at %s", known->shape, text_point(known->point.at, 3).text);
        const Nearest nearest = stage_nearest(stage, known->point);
        CHECK_NEAR(nearest.distance, known->distance, 1e-9);
        CHECK_NEAR(hypot(hypot(nearest.normal[0], nearest.normal[1]), nearest.normal[2]), 1, 1e-12);
        if (vector_length(known->normal) > 0)
            check_vector(nearest.normal, known->normal, 1e-5);
        stage_destroy(stage);
    }
}

static const char *const PRIMITIVES[] = {BRICK,
                                         DRUM,
                                         SPIKE,
                                         "cone: {base: [1, -2, 0], tip: [-1, 2, 3], radius: 1, tip_radius: 4}",
                                         "cylinder: {axis: [1, 2, 3], radius: 2, length: 1}",
                                         "capsule: {axis: [1, 2, 3], radius: 2, length: 3}"};

// Together these leave only the true distance.
TEST(normal_leads_to_the_surface_and_no_surface_is_nearer) {
    for (int shape = 0; shape < LENGTH(PRIMITIVES); shape++) {
        Stage *stage = stage_of_shape(CUBE, PRIMITIVES[shape]);
        for (int i = 0; i < 5000; i++) {
            const Vector point = scattered_point(3, i, 6), step = scattered_point(3, -1 - i, 0.3);
            const Nearest nearest = stage_nearest(stage, point);
            const Vector normal = {{nearest.normal[0], nearest.normal[1], nearest.normal[2]}};
            CHECK_NEAR(stage_nearest(stage, vector_step(point, -nearest.distance, normal)).distance, 0, 1e-12);
            CHECK_NEAR(stage_nearest(stage, vector_add(point, step)).distance, nearest.distance, vector_length(step));
        }
        stage_destroy(stage);
    }
}

// Boxes with whole corners touch in every way, and what is made of them is a set of unit cubes.
enum { SIDE = 8, BOX_COUNT = 5 };
typedef bool Cubes[SIDE * SIDE * SIDE];

static Bounds unit_cube(int index) {
    const int corner[3] = {index % SIDE - SIDE / 2, index / SIDE % SIDE - SIDE / 2, index / SIDE / SIDE - SIDE / 2};
    const Vector low = {{corner[0], corner[1], corner[2]}};
    return (Bounds){low, vector_add(low, (Vector){{1, 1, 1}})};
}

static double gap_to(Bounds bounds, Vector point) {
    Vector gap;
    for (int axis = 0; axis < 3; axis++)
        gap.at[axis] = fmax(bounds_excess(&bounds, point, axis), 0);
    return vector_length(gap);
}

static Text add_random_box(int key, bool is_solid, Cubes cubes) {
    Bounds box;
    for (int axis = 0; axis < 3; axis++) {
        box.low.at[axis] = floor(2 * scramble(6 * key + axis)) - 1;
        box.high.at[axis] = box.low.at[axis] + 2 + floor(scramble(6 * key + 3 + axis) + 1);
    }
    for (int i = 0; i < SIDE * SIDE * SIDE; i++)
        if (gap_to(box, bounds_centre(unit_cube(i), (Vector){0})) == 0)
            cubes[i] = is_solid;
    return text_format("{box: {min: [%g, %g, %g], max: [%g, %g, %g]}}", box.low.at[0], box.low.at[1], box.low.at[2],
                       box.high.at[0], box.high.at[1], box.high.at[2]);
}

static double distance_to_cubes(const Cubes cubes, Vector point) {
    double gaps[2] = {INFINITY, INFINITY};
    for (int i = 0; i < SIDE * SIDE * SIDE; i++)
        gaps[cubes[i]] = fmin(gaps[cubes[i]], gap_to(unit_cube(i), point));
    return gaps[true] - gaps[false];
}

// One obstacle is a union with a box taken out, and each other a box.
static Stage *stage_of_random_boxes(int seed, Cubes cubes) {
    Text boxes[BOX_COUNT];
    for (int i = 0; i < BOX_COUNT; i++)
        boxes[i] = add_random_box(BOX_COUNT * seed + i, i != 2, cubes);
    return stage_create(CUBE,
                        text_format("a: {shape: {difference: [{union: [%s, %s]}, %s]}}, b: {shape: %s}, c: {shape: %s}",
                                    boxes[0].text, boxes[1].text, boxes[2].text, boxes[3].text, boxes[4].text)
                            .text);
}

TEST(boxes_that_touch_or_overlap_have_the_distance_of_what_they_fill) {
    for (int seed = 0; seed < 100; seed++) {
        Cubes cubes = {0};
        Stage *stage = stage_of_random_boxes(seed, cubes);
        for (int i = 0; i < 300; i++) {
            Vector point = scattered_point(3, 300 * seed + i, 3.5);
            for (int axis = 0; axis < i % 4; axis++) // onto faces, edges and corners
                point.at[(axis + seed) % 3] = round(point.at[(axis + seed) % 3]);
            const double expected = distance_to_cubes(cubes, point);
            describe_case("seed %d at %s", seed, text_point(point.at, 3).text);
            CHECK_NEAR(stage_nearest(stage, point).distance, expected, 1e-9);
            int inside = 0;
            if (obstacles_are_clear(stage->obstacles, point.at, 0.3, &inside))
                CHECK(fabs(expected) > 0.3 && (inside >= 0) == (expected < 0), "it is not clear");
        }
        stage_destroy(stage);
    }
}

TEST(nearest_of_many_is_found_through_periodic_faces) {
    enum { COUNT = 300 };
    Buffer text = {0};
    for (int i = 0; i < COUNT; i++) {
        const Vector centre = scattered_point(3, i, 8);
        buffer_print(&text, "s%d: {shape: {sphere: {center: [%.17g, %.17g, %.17g], radius: 0.1}}}, ", i, centre.at[0],
                     centre.at[1], centre.at[2]);
    }
    Stage *stage = stage_create(CUBE ", periodic: [x, y, z]", text.bytes);
    for (int i = 0; i < 1000; i++) {
        const Vector point = scattered_point(3, -1 - i, 20);
        const Nearest nearest = stage_nearest(stage, point);
        double expected = INFINITY;
        for (int other = 0; other < COUNT; other++) {
            Vector arm = vector_subtract(point, scattered_point(3, other, 8));
            for (int axis = 0; axis < 3; axis++)
                arm.at[axis] = remainder(arm.at[axis], 16);
            expected = fmin(expected, vector_length(arm) - 0.1);
            if (other == nearest.obstacle)
                check_vector(nearest.point, vector_add(scattered_point(3, other, 8), arm), 1e-12);
        }
        CHECK_NEAR(nearest.distance, expected, 1e-12);
        CHECK(obstacles_are_clear(stage->obstacles, point.at, 1, &(int){0}) == (expected > 1), "wrongly clear, or not");
    }
    stage_destroy(stage);
    free(text.bytes);
}

#define BITTEN                                                                                                         \
    "difference: [{sphere: {radius: 3}}, {sphere: {radius: 2, center: [2, 0, 0]}}, {cone: {base: [0, 0, 4], tip: [0, " \
    "0, 0], radius: 2}}]"
#define CLUSTER                                                                                                        \
    "union: [{sphere: {radius: 2, center: [1, 1, 1]}}, {sphere: {radius: 2, center: [1, -1, -1]}}, {sphere: {radius: " \
    "2, center: [-1, 1, -1]}}, {sphere: {radius: 2, center: [-1, -1, 1]}}]"

TEST(curved_parts_leave_no_jump_near_the_surface) {
    const char *const shapes[] = {BITTEN, CLUSTER};
    const double step = 0.25;
    for (int shape = 0; shape < LENGTH(shapes); shape++) {
        Stage *stage = stage_of_shape(CUBE, shapes[shape]);
        for (int i = 0; i < 33 * 33 * 33; i++) {
            const int index[3] = {i % 33 - 16, i / 33 % 33 - 16, i / 33 / 33 - 16};
            const Vector point = {{step * index[0], step * index[1], step * index[2]}};
            const double distance = stage_nearest(stage, point).distance;
            describe_case("shape %d at %s", shape, text_point(point.at, 3).text);
            if (fabs(distance) < step / 2)
                CHECK_NEAR(stage_nearest(stage, vector_add(point, vector_along(i % 3, step))).distance, distance,
                           1.01 * step);
        }
        stage_destroy(stage);
    }
}

TEST(flat_spot_of_an_expression_is_not_taken_for_clear) {
    Stage *stage = stage_of_shape(SQUARE, "expression: x^2 + y^2 - 1");
    int inside = -1;
    CHECK(!obstacles_are_clear(stage->obstacles, (double[3]){0}, 1.1, &inside), "the surface is within reach");
    CHECK(obstacles_are_clear(stage->obstacles, (double[3]){0}, 0.3, &inside) && inside == 0, "it is well inside");
    CHECK(stage_nearest(stage, (Vector){0}).distance < 0, "the centre is inside");
    stage_destroy(stage);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distances_and_normals_are_exact),
        cmocka_unit_test(normal_leads_to_the_surface_and_no_surface_is_nearer),
        cmocka_unit_test(boxes_that_touch_or_overlap_have_the_distance_of_what_they_fill),
        cmocka_unit_test(nearest_of_many_is_found_through_periodic_faces),
        cmocka_unit_test(curved_parts_leave_no_jump_near_the_surface),
        cmocka_unit_test(flat_spot_of_an_expression_is_not_taken_for_clear),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
