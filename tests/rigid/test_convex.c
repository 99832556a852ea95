// The solids of rigid bodies: their mass properties, and their extent.
#include "rigid/collide/hull.h"
#include "rigid/specimen.h"
#include "scene/stage.h"
#include "support/support.h"

// About a line through the centre of mass, with the body where its shape is.
static double moment_about(const Convex *convex, Vector line) {
    const Vector own = quaternion_turn(quaternion_invert(convex->principal), line);
    double moment = 0;
    for (int axis = 0; axis < 3; axis++)
        moment += convex->moments.at[axis] * own.at[axis] * own.at[axis];
    return moment;
}

static const struct {
    int dim;
    const char *shape;
    double volume;
    Vector centre, moments; // the latter about x, y and z
} KNOWN[] = {
    {3, "sphere: {radius: 3, center: [1, 2, 3]}", 36 * M_PI, {{1, 2, 3}}, {{3.6, 3.6, 3.6}}},
    {3, "box: {min: [0, 0, 0], max: [6, 12, 3]}", 216, {{3, 6, 1.5}}, {{12.75, 3.75, 15}}},
    {3, "box: {size: [3, 12, 6]}", 216, {{0}}, {{15, 3.75, 12.75}}},
    {3, "cylinder: {radius: 2, length: 6}", 24 * M_PI, {{0}}, {{4, 4, 2}}},
    {3, "cone: {base: [0, 0, 0], tip: [0, 4, 0], radius: 2}", 16 * M_PI / 3, {{0, 1, 0}}, {{1.2, 1.2, 1.2}}},
    {3, "capsule: {radius: 1, length: 2}", 10 * M_PI / 3, {{0}}, {{1.21, 1.21, 0.46}}},
    {2, "cylinder: {radius: 2}", 4 * M_PI, {{0}}, {{2, 2, 2}}},
    {2, "box: {size: [6, 12]}", 72, {{0}}, {{15, 15, 15}}},
    {2, "cone: {base: [0, 0], tip: [0, 6], radius: 3}", 18, {{0, 2}}, {{3.5, 3.5, 3.5}}},
#ifdef SLURRY_HULLS
    {3, "mesh: {file: corner.obj, scale: 4}", 32.0 / 3, {{1, 1, 1}}, {{1.2, 1.2, 1.2}}},
    {3, "mesh: {file: cube.obj, scale: [6, 12, 3]}", 216, {{3, 6, 1.5}}, {{12.75, 3.75, 15}}},
#endif
};

TEST(mass_properties_are_those_of_the_textbook) {
    for (size_t i = 0; i < sizeof KNOWN / sizeof *KNOWN; i++) {
        Specimen *specimen = specimen_create(KNOWN[i].dim, KNOWN[i].shape);
        CHECK_NEAR(specimen->convex.volume, KNOWN[i].volume, 1e-11);
        check_vector(specimen->convex.centre.at, KNOWN[i].centre, 1e-12);
        for (int axis = 0; axis < 3; axis++)
            CHECK_NEAR(moment_about(&specimen->convex, vector_along(axis, 1)), KNOWN[i].moments.at[axis], 1e-12);
        specimen_destroy(specimen);
    }
}

static void for_each_shape(void (*check)(const Specimen *)) {
    for (int dim = 2; dim <= 3; dim++)
        for (const char *const *shape = specimen_shapes(dim); *shape; shape++) {
            Specimen *specimen = specimen_create(dim, *shape);
            check(specimen);
            specimen_destroy(specimen);
        }
}

// Over points that fill the box round it evenly, by steps of irrational length.
static void check_against_sums(const Specimen *specimen) {
    enum { POINTS = 200000 };
    const Convex *convex = &specimen->convex;
    const Frame frame = frame_create((Vector){0}, NO_TURN);
    const Vector steps = {{0.8191725134, 0.6710436067, 0.5497004779}}, half = convex->half;
    double inside = 0;
    Vector first = {0}, squares = {0}, products = {0};
    for (int k = 0; k < POINTS; k++) {
        Vector point;
        for (int axis = 0; axis < 3; axis++)
            point.at[axis] = half.at[axis] * (2 * fmod(k * steps.at[axis], 1) - 1);
        if (specimen_distance(specimen, &frame, point) > 0)
            continue;
        inside++;
        first = vector_add(first, point);
        for (int axis = 0; axis < 3; axis++) {
            squares.at[axis] += vector_dot(point, point) - point.at[axis] * point.at[axis];
            products.at[axis] += point.at[axis] * point.at[(axis + 1) % 3];
        }
    }
    const double box = 4 * half.at[0] * half.at[1] * (convex->dim == 2 ? 1 : 2 * half.at[2]);
    CHECK_NEAR(box * inside / POINTS / convex->volume, 1, 0.01);
    for (int axis = 0; axis < 3; axis++) {
        CHECK_NEAR(first.at[axis] / inside, 0, 0.005 * convex->outer_radius);
        CHECK_NEAR(products.at[axis] / inside, 0, 0.01 * convex->moments.at[1]);
        CHECK_NEAR(squares.at[convex->dim == 2 ? 2 : axis] / inside / convex->moments.at[axis], 1, 0.01);
    }
    const double *moments = convex->moments.at;
    CHECK((moments[1] - moments[0]) * (moments[1] - moments[2]) <= 0, "the second moment is not the middle one");
}

TEST(mass_properties_are_those_of_the_shape_in_its_principal_axes) {
    for_each_shape(check_against_sums);
}

static void check_supports(const Specimen *specimen) {
    const Convex *convex = &specimen->convex;
    const Frame frame = frame_create(scattered_point(convex->dim, 0, 5), scattered_turn(convex->dim, 1));
    const Vector extent = convex_extent(convex, &frame);
    CHECK_NEAR(specimen_distance(specimen, &frame, frame.centre), -convex->inner_radius, 1e-5);
    for (int k = 0; k < 500; k++) {
        const Vector direction = scattered_direction(convex->dim, k);
        const Vector point = placed_support((Placed){convex, &frame}, direction),
                     arm = vector_subtract(point, frame.centre);
        // Only from the furthest point does the distance grow as fast as one walks.
        CHECK_NEAR(specimen_distance(specimen, &frame, vector_add(point, direction)), 1, 1e-5);
        CHECK(vector_length(arm) < convex->outer_radius + 1e-12, "it leaves its outer sphere");
        for (int axis = 0; axis < 3; axis++)
            CHECK(fabs(arm.at[axis]) < extent.at[axis] + 1e-12, "it leaves its extent");
    }
}

TEST(furthest_points_are_those_of_the_shape_and_lie_within_its_bounds) {
    for_each_shape(check_supports);
}

static const struct {
    const char *shape, *key, *words;
} REFUSED[] = {
    {"halfspace: {normal: [0, 0, 1]}", "shape", "a body must be"},
    {"cylinder: {radius: 1}", "shape.cylinder", "needs a length"},
#ifdef SLURRY_HULLS
    {"mesh: sheet.obj", "shape.mesh", "flat"},
    {"mesh: {file: sheet.obj, rotation: [10, 20, 30]}", "shape.mesh", "flat"},
    {"mesh: {file: corner.obj, scale: [1, 1, 1e-5]}", "shape.mesh", "flat"},
    {"mesh: {file: cube.obj, thickness: 0.1}", "shape.mesh.thickness", "convex hull"},
#endif
};

TEST(shapes_without_a_finite_volume_are_refused_by_key) {
    for (size_t i = 0; i < sizeof REFUSED / sizeof *REFUSED; i++) {
        Specimen *specimen = specimen_try(3, REFUSED[i].shape);
        CHECK_ERROR(&specimen->error, STATUS_INPUT, REFUSED[i].words);
        assert_string_equal(specimen->error.key, REFUSED[i].key);
        specimen_destroy(specimen);
    }
}

#ifdef SLURRY_HULLS
TEST(triangles_in_one_plane_make_one_face) {
    Specimen *prism = specimen_create(3, "mesh: {file: prism.obj, rotation: [10, 20, 30], offset: [100, 0, 0]}");
    assert_int_equal(prism->convex.hull->face_count, 42);
    assert_int_equal(prism->convex.hull->vertex_count, 80);
    specimen_destroy(prism);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(mass_properties_are_those_of_the_textbook),
        cmocka_unit_test(mass_properties_are_those_of_the_shape_in_its_principal_axes),
        cmocka_unit_test(furthest_points_are_those_of_the_shape_and_lie_within_its_bounds),
        cmocka_unit_test(shapes_without_a_finite_volume_are_refused_by_key),
#ifdef SLURRY_HULLS
        cmocka_unit_test(triangles_in_one_plane_make_one_face),
#endif
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
