#include "scene/stage.h"
#include "support/support.h"

#define BLOCK(place) "{shape: {mesh: {file: cube.obj, scale: [2, 4, 6], " place "}}}"

TEST(meshes_that_touch_each_other_or_the_floor_have_no_seam) {
    Stage *meshes = stage_create(
        CUBE, "a: " BLOCK("offset: [0, 0, -8]") ", b: " BLOCK("rotation: [0, 0, 180], offset: [0, 4, -8]"));
    Stage *whole = stage_of_shape(CUBE, "box: {min: [-2, 0, -8], max: [2, 4, 2]}");
    for (int i = 0; i < 1000; i++) {
        Vector point = vector_add(scattered_point(3, i, 3), (Vector){{0, 2, 0}});
        point.at[0] *= i % 2;
        point.at[2] = i % 3 ? fabs(point.at[2]) - 8 : -8;
        describe_case("%s", text_point(point.at, 3).text);
        // Only near the surface is every face of a mesh found.
        CHECK_NEAR(fmax(stage_nearest(meshes, point).distance, -0.5), fmax(stage_nearest(whole, point).distance, -0.5),
                   1e-5);
    }
    stage_destroy(whole);
    stage_destroy(meshes);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(meshes_that_touch_each_other_or_the_floor_have_no_seam)};
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
