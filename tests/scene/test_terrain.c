#include "io/file.h"
#include "scene/mesh/facet.h"
#include "scene/mesh/terrain.h"
#include "support/support.h"

#include <stdlib.h>
#include <string.h>

static const TerrainSettings AS_IT_IS = {.dim = 3, .scale = {1, 1, 1}};

static Terrain *terrain_of(const char *text, const TerrainSettings *settings) {
    Error error = {0};
    Terrain *terrain = terrain_create("hill.asc", text, strlen(text), settings, &error);
    CHECK(terrain, "%s", error.message);
    return terrain;
}

static double distance_at(const Terrain *terrain, double x, double y, double z) {
    double normal[3];
    return terrain_distance(terrain, (double[3]){x, y, z}, normal);
}

TEST(a_slope_in_map_coordinates_is_exact_in_every_spelling) {
    // The height is (x - 500000) / 2 + (y - 5400000) / 4, with the north first.
    const char *const files[] = {
        "ncols 3\nnrows 2\nxllcorner 499998\nyllcorner 5399998\ncellsize 4\nNODATA_value -9999\n1 3 5\n0 2 4\n",
        "NROWS\t2\r\nNCOLS 3\r\nXLLCENTER 500000\r\nYllCenter 5.4e6\r\nDX 2\r\nDY 8\r\n2 3\r\n4 0 1 2",
        ("\xEF\xBB\xBFncols 3\nnrows 2\n\nxllcorner 499998,0\nyllcorner 5399998\ncellsize 4,000\n1,000 3 5\n\n0 2,00 "
         "4\n"),
    };
    for (int n = 0; n < LENGTH(files); n++) {
        Terrain *terrain = terrain_of(files[n], &AS_IT_IS);
        const double length = sqrt(1 + 0.25 + 0.0625);
        for (int step = -2; step <= 2; step++) {
            double normal[3];
            CHECK_NEAR(terrain_distance(terrain, (double[3]){500003, 5400002, 2 + step / 2.0}, normal),
                       step / 2.0 / length, 1e-9);
            CHECK_NEAR(normal[0], -0.5 / length, 1e-8);
            CHECK_NEAR(normal[1], -0.25 / length, 1e-8);
        }
        terrain_destroy(terrain);
    }
}

TEST(the_edges_go_on_without_end) {
    Terrain *terrain = terrain_of("ncols 2 nrows 2 xllcenter 0 yllcenter 0 cellsize 10 10 10 0 0", &AS_IT_IS);
    CHECK_NEAR(distance_at(terrain, -1e6, -1e6, 3), 3, 1e-9);
    CHECK_NEAR(distance_at(terrain, 1e6, 1e6, 3), -7, 1e-9);
    CHECK_NEAR(distance_at(terrain, 1e6, 5, 7), sqrt(2), 1e-9);
    CHECK_NEAR(distance_at(terrain, 5, -5, -1e4), -1e4, 1e-9);
    terrain_destroy(terrain);
}

// The distance by trying every triangle, and the side by counting those above.
static double plain_distance(const Triangles *triangles, Vector point) {
    Approach nearest = {.squared = INFINITY};
    int above = 0;
    for (int32_t triangle = 0; triangle < triangles->count; triangle++) {
        const Facet facet = facet_of(triangles, triangle);
        facet_approach(&facet, point, &nearest);
        above += facet_crossing(&facet, point);
    }
    return (1 - 2 * above) * sqrt(nearest.squared);
}

static void add_facet(void *triangles, const Facet *facet, double rounding) {
    (void)rounding;
    int32_t corners[3];
    for (int k = 0; k < 3; k++)
        corners[k] = triangles_add_vertex(triangles, facet->at[k].at);
    triangles_add(triangles, corners[0], corners[1], corners[2]);
}

TEST(the_search_misses_no_triangle_of_rough_ground) {
    Buffer file = {0};
    buffer_print(&file, "ncols 23\nnrows 16\nxllcorner 100\nyllcorner 200\ncellsize 1\n");
    for (int n = 0; n < 23 * 16; n++)
        buffer_print(&file, "%g ", 4 * scramble(n));
    Terrain *terrain = terrain_of(file.bytes, &(TerrainSettings){3, {2, 1, 0.5}, {-200, -200, 7}});
    Triangles triangles = {0};
    terrain_visit(terrain, (Vector){{23, 8, 7}}, 100, add_facet, &triangles);
    const Bounds bounds = terrain_bounds(terrain);
    CHECK(triangles.count == 2 * 24 * 17, "it visits %d triangles", triangles.count);
    CHECK_NEAR(bounds.high.at[0], 46, 0);
    CHECK_NEAR(bounds.low.at[2], 5, 0.1);
    for (int64_t n = 1000; n < 2000; n++) {
        const Vector point = {{23 + 23 * scramble(3 * n), 8 + 8 * scramble(3 * n + 1), 7 + 6 * scramble(3 * n + 2)}};
        const double expected = plain_distance(&triangles, point);
        bool inside;
        CHECK_NEAR(distance_at(terrain, point.at[0], point.at[1], point.at[2]), expected, 1e-12);
        CHECK(!terrain_is_clear(terrain, point.at, 1.01 * fabs(expected), &inside), "too clear");
        CHECK(terrain_is_clear(terrain, point.at, 0.99 * fabs(expected), &inside), "not clear");
        CHECK(inside == (expected < 0), "on the wrong side");
    }
    triangles_free(&triangles);
    terrain_destroy(terrain);
    free(file.bytes);
}

TEST(missing_heights_come_from_their_neighbours) {
    const char *const marks[][2] = {{"-1", "-1.0"}, {"nan", "NaN"}, {"-3.4028234663852886e+38", "-3.40282e+38"}};
    for (int n = 0; n < LENGTH(marks); n++) {
        const char *gap = marks[n][1];
        const Text file =
            text_format("ncols 6 nrows 1 xllcenter 0 yllcenter 0 cellsize 1 nodata_value %s %s 2 %s %s %s 6",
                        marks[n][0], gap, gap, gap, gap);
        Terrain *terrain = terrain_of(file.text, &AS_IT_IS);
        const double heights[6] = {2, 2, 2, 4, 6, 6};
        for (int x = 0; x < 6; x++)
            CHECK_NEAR(distance_at(terrain, x, 0, heights[x]), 0, 1e-12);
        terrain_destroy(terrain);
    }
}

TEST(in_two_dimensions_a_row_is_a_profile) {
    const TerrainSettings settings = {.dim = 2, .scale = {1, 2}, .offset = {0, 1}};
    Terrain *terrain = terrain_of("ncols 3 nrows 1 xllcenter 0 yllcenter 77 cellsize 2 0 1 0", &settings);
    double normal[3];
    CHECK_NEAR(terrain_distance(terrain, (double[3]){3, 3, 0}, normal), sqrt(0.5), 1e-12);
    CHECK_NEAR(normal[1], sqrt(0.5), 1e-12);
    CHECK_NEAR(normal[2], 0, 1e-12);
    CHECK_NEAR(distance_at(terrain, -9, -1, 0), -2, 1e-12);
    terrain_destroy(terrain);
    const char *square = "ncols 1 nrows 2 xllcenter 0 yllcenter 0 cellsize 2 0 1";
    Error error = {0};
    CHECK(!terrain_create("hill.asc", square, strlen(square), &settings, &error), "accepted");
    CHECK_ERROR(&error, STATUS_INPUT, "nrows 1");
}

TEST(faults_are_named) {
#define PLACE "xllcorner 0\nyllcorner 0\n"
#define HEADER "ncols 2\nnrows 1\n" PLACE "cellsize 1\n"
    const char *const cases[][2] = {
        {"", "hill.asc: the header needs ncols"},
        {"II*\x01", "hill.asc:1: 'II*?' is not a key"},
        {"ncols 2.5\n", "a positive whole number"},
        {"ncols\n2\n", ":1: expected a number after ncols"},
        {"ncols 2\nncols 2\n", ":2: ncols is given twice"},
        {"ncols 2\nnrows 1\n" PLACE "1 2", "either cellsize or dx"},
        {"ncols 2\nnrows 1\n" PLACE "cellsize 0\n1 2", "must be positive"},
        {"ncols 2e9\nnrows 2e9\n" PLACE "cellsize 1\n1 2", "fewer heights"},
        {HEADER "xllcenter 0\n1 2", "either xllcorner or xllcenter"},
        {HEADER "1\n", "fewer heights than the 2 x 1"},
        {HEADER "1 2 3\n", "more heights"},
        {HEADER "1 2;5\n", ":6: expected a height, found '2;5'"},
        {HEADER "1.5 2,5\n", ":6: '2,5' has a ','"},
        {HEADER "950 1,025\n", ":6: the ',' in '1,025' may mark decimals or thousands"},
        {HEADER "1 inf\n", "expected a height"},
        {HEADER "-9999 -9999\n", "every height is NODATA"},
    };
    for (int n = 0; n < LENGTH(cases); n++) {
        Error error = {0};
        CHECK(!terrain_create("hill.asc", cases[n][0], strlen(cases[n][0]), &AS_IT_IS, &error), "accepted case %d", n);
        CHECK_ERROR(&error, STATUS_INPUT, cases[n][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slope_in_map_coordinates_is_exact_in_every_spelling),
        cmocka_unit_test(the_edges_go_on_without_end),
        cmocka_unit_test(the_search_misses_no_triangle_of_rough_ground),
        cmocka_unit_test(missing_heights_come_from_their_neighbours),
        cmocka_unit_test(in_two_dimensions_a_row_is_a_profile),
        cmocka_unit_test(faults_are_named),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
