// Meshes with the faults of real ones, against the exact distances of the solids that they stand for.
#include "scene/soup.h"
#include "support/support.h"

#include <stdlib.h>

static const Bounds BLOCK = {{{0, 0, 0}}, {{2, 1, 1.5}}};
static const Bounds HOLLOW = {{{0.25, 0.25, 0.25}}, {{1.75, 0.75, 1.25}}};
static const Bounds CORE = {{{0.5, 0.4, 0.5}}, {{1, 0.6, 1}}};
static const Bounds ROUND_BALL = {{{-1, -1, -1}}, {{1, 1, 1}}};

// Files hold floats. Where parts meet, faces are cut to within their tolerance of contact.
static const double EXACT = 1e-6, JOINED = 2e-4;

static double block(Vector point) {
    return box_distance(BLOCK, point);
}

static double ball(Vector point) {
    return vector_length(point) - 1;
}

static Bounds slice(Bounds box, int axis, double low, double high) {
    box.low.at[axis] = low, box.high.at[axis] = high;
    return box;
}

static void check_soup(Soup *soup, Bounds region, double (*exact)(Vector), double tolerance) {
    check_mesh(mesh_of("part.stl", soup_as_binary(soup), &AS_IT_IS), region, exact, tolerance);
}

static void flip_some(Soup *soup, double share, int64_t seed) {
    for (size_t i = 0; i < soup->count; i++)
        if ((scramble(seed * 100000 + (int64_t)i) + 1) / 2 < share)
            soup_flip(soup, i, 1);
}

static void shake(Soup *soup, double reach) {
    for (size_t n = 0; n < 9 * soup->count; n++)
        soup->at[n / 9].at[n / 3 % 3].at[n % 3] += reach * scramble((int64_t)n);
}

TEST(a_box_is_exact_whichever_way_its_faces_turn) {
    for (int quarters = 0; quarters <= 4; quarters++) {
        describe_case("%d quarters flipped", quarters);
        Soup soup = {0};
        soup_add_box(&soup, BLOCK, 1 + 3 * quarters);
        flip_some(&soup, quarters / 4.0, 0);
        check_soup(&soup, BLOCK, block, EXACT);
    }
}

TEST(a_sphere_converges_at_second_order) {
    for (int cuts = 4; cuts <= 64; cuts *= 4) {
        Soup soup = {0};
        soup_add_sphere(&soup, (Vector){0}, 1, cuts);
        check_soup(&soup, ROUND_BALL, ball, 1.0 / (cuts * cuts));
    }
}

static double placed_block(Vector point) {
    // Scaled to [-4, 0] x [0, 3] x [0, 1.5]; turned about x to [-4, 0] x [-1.5, 0] x [0, 3], and then about z.
    const double x = point.at[0] - 10, y = point.at[1] - 20, cosine = sqrt(3) / 2;
    return box_distance((Bounds){{{-4, -1.5, 0}}, {{0, 0, 3}}},
                        (Vector){{cosine * x + y / 2, cosine * y - x / 2, point.at[2] - 30}});
}

TEST(scale_comes_before_rotation_and_offset) {
    Soup soup = {0};
    soup_add_box(&soup, BLOCK, 1);
    const MeshSettings settings = {.scale = {-2, 3, 1}, .rotation = {90, 0, 30}, .offset = {10, 20, 30}};
    Mesh *mesh = mesh_of("part.stl", soup_as_binary(&soup), &settings);
    const Bounds bounds = mesh_bounds(mesh);
    CHECK_NEAR(bounds.low.at[0], 10 - 2 * sqrt(3), EXACT);
    CHECK_NEAR(bounds.high.at[2], 33, EXACT);
    double volume = 0;
    for (int32_t triangle = 0; triangle < mesh_triangles(mesh)->count; triangle++) {
        const Facet facet = facet_of(mesh_triangles(mesh), triangle);
        volume += vector_dot(facet.at[0], facet_cross(&facet)) / 6;
    }
    CHECK_NEAR(volume, 18, EXACT);
    check_mesh(mesh, bounds, placed_block, EXACT);
}

TEST(degenerate_and_repeated_triangles_change_nothing) {
    Soup soup = {0};
    soup_add_box(&soup, BLOCK, 2);
    for (size_t i = 0; i < 48; i += 3) {
        const Vector a = soup.at[i].at[0], b = soup.at[i].at[1];
        soup_add(&soup, (Facet){{a, a, b}});
        soup_add(&soup, (Facet){{a, vector_between(a, b, 0.3), b}});
        soup_add(&soup, soup.at[i]);
        soup_flip(&soup, soup.count - 1, i % 2);
    }
    soup_add(&soup, (Facet){{{{-0.25, 0, 0}}, {{-0.25, 0.5, 0}}, {{-0.25, 1, 0}}}});
    check_soup(&soup, BLOCK, block, EXACT);
    soup_add_box(&soup, BLOCK, 2);
    soup_add_box(&soup, BLOCK, 2);
    check_soup(&soup, BLOCK, block, EXACT);
}

TEST(gaps_and_t_junctions_are_closed) {
    const double gaps[] = {0, 1e-7, 1e-6, 1e-5, 1e-4, 2e-3};
    for (int n = 0; n < LENGTH(gaps); n++) {
        describe_case("gaps of %g", gaps[n]);
        Soup soup = {0};
        for (int face = 0; face < 6; face++)
            soup_add_face(&soup, BLOCK, face, 1 + face);
        flip_some(&soup, 0.5, n);
        shake(&soup, gaps[n]);
        check_soup(&soup, BLOCK, block, EXACT + 2 * gaps[n]);
    }
}

TEST(curved_patches_need_not_match) {
    Soup soup = {0};
    for (int face = 0; face < 6; face++)
        soup_add_face(&soup, ROUND_BALL, face, 11 + 3 * face);
    for (size_t n = 0; n < 3 * soup.count; n++)
        soup.at[n / 3].at[n % 3] = vector_direction(soup.at[n / 3].at[n % 3]);
    check_soup(&soup, ROUND_BALL, ball, 0.01);
}

TEST(a_few_missing_triangles_are_filled_in) {
    Soup soup = {0};
    soup_add_sphere(&soup, (Vector){0}, 1, 12);
    for (size_t i = 100; i < 1000; i += 299)
        soup.at[i] = soup.at[i + 1] = soup.at[0];
    check_soup(&soup, ROUND_BALL, ball, 0.01);
}

static void add_bricks(Soup *soup, bool match) {
    for (int n = 0; n < 27; n++) {
        const int place[3] = {n % 3, n / 3 % 3, n / 9};
        const double joints[4] = {0, 0.25, 0.5, 1};
        Bounds brick;
        for (int axis = 0; axis < 3; axis++) {
            brick.low.at[axis] = joints[place[axis]] * BLOCK.high.at[axis];
            brick.high.at[axis] = joints[place[axis] + 1] * BLOCK.high.at[axis];
        }
        soup_add_box(soup, brick, match ? 1 : 1 + n % 4);
    }
}

TEST(walls_between_parts_that_touch_are_no_surface) {
    for (int variant = 0; variant < 12; variant++) {
        describe_case("variant %d", variant);
        Soup soup = {0};
        add_bricks(&soup, variant % 2);
        flip_some(&soup, variant < 2 ? 0 : variant < 4 ? 1 : 0.3, variant);
        check_soup(&soup, BLOCK, block, JOINED);
    }
}

TEST(a_hairline_crack_between_parts_is_solid) {
    Soup soup = {0};
    soup_add_box(&soup, slice(BLOCK, 0, 0, 1 - 3e-6), 1);
    soup_add_box(&soup, slice(BLOCK, 0, 1 + 3e-6, 2), 3);
    check_soup(&soup, BLOCK, block, JOINED);
}

TEST(parts_that_overlap_form_their_union) {
    for (int variant = 0; variant < 8; variant++) {
        describe_case("variant %d", variant);
        Soup soup = {0};
        soup_add_box(&soup, slice(BLOCK, 0, variant & 1 ? 0 : 0.75, 2), 1);
        soup_flip(&soup, 0, variant & 2 ? soup.count : 0);
        soup_add_box(&soup, slice(BLOCK, 0, 0, 1.25), variant & 4 ? 3 : 1);
        check_soup(&soup, BLOCK, block, JOINED);
    }
}

// Balls of radius 1 about x = -0.5 and 0.5. From inside, the nearest point may lie on the circle where they meet.
static double two_balls(Vector point) {
    const double along = fabs(point.at[0]), out = hypot(point.at[1], point.at[2]), waist = sqrt(0.75);
    if (out * 0.5 < (0.5 - along) * waist)
        return -hypot(along, waist - out);
    return hypot(along - 0.5, out) - 1;
}

TEST(buried_faces_are_cut_where_they_emerge) {
    Soup soup = {0};
    soup_add_sphere(&soup, (Vector){{-0.5, 0, 0}}, 1, 24);
    soup_flip(&soup, 0, soup.count);
    soup_add_sphere(&soup, (Vector){{0.5, 0, 0}}, 1, 19);
    check_soup(&soup, slice(ROUND_BALL, 0, -1.5, 1.5), two_balls, 0.004);
}

TEST(a_part_that_passes_through_itself_hides_its_buried_faces) {
    // A square tube is wound one and a half times round the z axis.
    const double radii[4] = {1, 2, 2, 1}, heights[4] = {0, 0, 1, 1};
    Vector rings[8][4];
    for (int n = 0; n < 32; n++) {
        const int ring = n / 4, k = n % 4;
        const double inset = 0.01 * ring, radius = radii[k] + (radii[k] > 1 ? -inset : inset);
        rings[ring][k] = (Vector){{radius * cos(ring * 1.3), radius * sin(ring * 1.3), heights[k] + 2 * inset}};
    }
    Soup soup = {0};
    for (int n = 0; n < 28; n++) {
        const Vector *from = rings[n / 4], *to = rings[n / 4 + 1];
        soup_add(&soup, (Facet){{from[n % 4], from[(n + 1) % 4], to[n % 4]}});
        soup_add(&soup, (Facet){{to[n % 4], from[(n + 1) % 4], to[(n + 1) % 4]}});
    }
    for (int ring = 0; ring < 8; ring += 7)
        for (int k = 1; k < 3; k++)
            soup_add(&soup, (Facet){{rings[ring][0], rings[ring][k], rings[ring][k + 1]}});
    Mesh *mesh = mesh_of("coil.stl", soup_as_binary(&soup), &AS_IT_IS);
    Vector normal;
    CHECK(mesh_distance(mesh, (double[3]){1.3, 0, 0.5}, normal.at) < -0.3, "the buried end counts as surface");
    mesh_destroy(mesh);
}

static double hollow_block(Vector point) {
    return fmin(fmax(block(point), -box_distance(HOLLOW, point)), box_distance(CORE, point));
}

TEST(a_part_inside_another_is_a_cavity_if_it_faces_the_other_way) {
    for (int inverted = 0; inverted < 2; inverted++) {
        Soup soup = {0};
        soup_add_box(&soup, HOLLOW, 2);
        soup_flip(&soup, 0, soup.count);
        soup_add_box(&soup, CORE, 1);
        soup_add_box(&soup, BLOCK, 3);
        flip_some(&soup, inverted ? 0.9 : 0.1, 0);
        check_soup(&soup, BLOCK, hollow_block, EXACT);
    }
    Soup soup = {0};
    soup_add_box(&soup, HOLLOW, 2);
    soup_add_box(&soup, BLOCK, 1);
    check_soup(&soup, BLOCK, block, EXACT);
}

TEST(a_buried_sheet_is_no_opening) {
    Soup soup = {0};
    soup_add_face(&soup, slice(BLOCK, 0, 1, 2), 0, 2);
    soup_add_box(&soup, BLOCK, 2);
    soup_add_face(&soup, CORE, 3, 1);
    check_soup(&soup, BLOCK, block, JOINED);
}

static Soup open_block(void) {
    Soup soup = {0};
    for (int face = 0; face < 5; face++)
        soup_add_face(&soup, BLOCK, face, 1);
    return soup;
}

TEST(an_open_mesh_is_refused_with_the_place) {
    Soup soup = open_block();
    check_refused("tray.stl", soup_as_binary(&soup), &(MeshSettings){.scale = {1, 1, 1}, .offset = {500000, 0, 0}},
                  "beyond the edge from (500000, 1, 1.5) to (500002, 1, 1.5)");
    soup_add_face(&soup, slice(BLOCK, 1, 0, 0.002), 4, 1);
    check_refused("strip.stl", soup_as_binary(&soup), &AS_IT_IS, "`thickness`");
    soup_add_box(&soup, slice(BLOCK, 2, 0, 0), 1);
    check_refused("flat.stl", soup_as_binary(&soup), &AS_IT_IS, "`thickness`");
    soup_add_box(&soup, BLOCK, 1);
    check_refused("box.stl", soup_as_binary(&soup), &(MeshSettings){.scale = {1, 1, 1}, .thickness = 0.1}, "closed");
}

static double plate_beside_core(Vector point) {
    return fmin(box_distance(slice(BLOCK, 2, 0, 0), point) - 0.2, box_distance(CORE, point));
}

TEST(thickness_fleshes_out_the_open_parts_only) {
    Soup soup = {0};
    soup_add_face(&soup, BLOCK, 4, 5);
    soup_add_box(&soup, CORE, 1);
    flip_some(&soup, 0.5, 0);
    Mesh *mesh = mesh_of("plate.stl", soup_as_binary(&soup), &(MeshSettings){.scale = {1, 1, 1}, .thickness = 0.4});
    check_mesh(mesh, BLOCK, plate_beside_core, EXACT);
}

TEST(a_fin_leaves_its_body_solid) {
    for (int seed = 0; seed < 4; seed++) {
        Soup soup = {0};
        for (int n = 0; n < 9; n++)
            if (n != 4)
                soup_add_face(&soup,
                              slice(slice(slice(BLOCK, 2, 0.75, 1), 0, 2 * (n % 3) - 2, 2 * (n % 3)), 1,
                                    floor(n / 3.0) - 1, floor(n / 3.0)),
                              4, 2);
        soup_add_box(&soup, BLOCK, 2);
        flip_some(&soup, 0.5, seed);
        Mesh *mesh = mesh_of("hat.stl", soup_as_binary(&soup), &(MeshSettings){.scale = {1, 1, 1}, .thickness = 0.1});
        Vector normal;
        CHECK_NEAR(mesh_distance(mesh, (double[3]){1, 0.5, 0.75}, normal.at), -0.5, EXACT);
        CHECK_NEAR(mesh_distance(mesh, (double[3]){3, 0.5, 1}, normal.at), 0.2, EXACT);
        CHECK_NEAR(mesh_distance(mesh, (double[3]){1, 0.5, 2}, normal.at), 0.5, EXACT);
        mesh_destroy(mesh);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_box_is_exact_whichever_way_its_faces_turn),
        cmocka_unit_test(a_sphere_converges_at_second_order),
        cmocka_unit_test(scale_comes_before_rotation_and_offset),
        cmocka_unit_test(degenerate_and_repeated_triangles_change_nothing),
        cmocka_unit_test(gaps_and_t_junctions_are_closed),
        cmocka_unit_test(curved_patches_need_not_match),
        cmocka_unit_test(a_few_missing_triangles_are_filled_in),
        cmocka_unit_test(walls_between_parts_that_touch_are_no_surface),
        cmocka_unit_test(a_hairline_crack_between_parts_is_solid),
        cmocka_unit_test(parts_that_overlap_form_their_union),
        cmocka_unit_test(buried_faces_are_cut_where_they_emerge),
        cmocka_unit_test(a_part_that_passes_through_itself_hides_its_buried_faces),
        cmocka_unit_test(a_part_inside_another_is_a_cavity_if_it_faces_the_other_way),
        cmocka_unit_test(a_buried_sheet_is_no_opening),
        cmocka_unit_test(an_open_mesh_is_refused_with_the_place),
        cmocka_unit_test(thickness_fleshes_out_the_open_parts_only),
        cmocka_unit_test(a_fin_leaves_its_body_solid),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
