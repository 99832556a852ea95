// Where two solids touch: against a search over directions and the scene's own distances, and in the placements that
// stacks and lattices have.
#include "rigid/collide/patch.h"
#include "rigid/specimen.h"
#include "scene/stage.h"
#include "support/support.h"

enum { POSES = 60 };
static const double MARGIN = 0.3;
static const Vector ORIGIN = {{0, 0, 0}};

typedef struct {
    const Specimen *specimens[2];
    Frame frames[2];
} Pair;

static Placed placed(const Pair *pair, int side) {
    return (Placed){&pair->specimens[side]->convex, &pair->frames[side]};
}

static double gap_along(const Pair *pair, Vector normal) {
    return placed_gap(placed(pair, 0), placed(pair, 1), normal);
}

// Without points if they do not meet.
static Manifold meet(const Pair *pair, double margin) {
    Manifold manifold;
    return manifold_between(&pair->specimens[0]->convex, &pair->frames[0], &pair->specimens[1]->convex,
                            &pair->frames[1], margin, &manifold)
               ? manifold
               : (Manifold){0};
}

// Tries directions at random, ever closer to the best so far.
static double widest_gap(const Pair *pair, Vector *normal) {
    const int dim = pair->specimens[0]->convex.dim;
    double widest = -INFINITY, spread = 4;
    *normal = vector_along(0, 1);
    for (int k = 0; k < 700; k++) {
        spread *= k < 100 ? 1 : 0.985;
        const Vector tried = vector_unit(vector_add(*normal, scattered_point(dim, k, spread)));
        const double gap = gap_along(pair, tried);
        if (gap > widest)
            widest = gap, *normal = tried;
    }
    return widest;
}

// A third of the turns are by right angles. The gap is about one of a few, from deep overlap to beyond the margin.
static void scatter(Pair *pair, int pose) {
    static const double gaps[] = {-0.2, -0.02, -0.001, 0, 0.001, 0.05, 0.25, 0.4};
    const int dim = pair->specimens[0]->convex.dim;
    for (int side = 0; side < 2; side++) {
        const int index = 2 * pose + side;
        const Quaternion square =
            quaternion_about(vector_along(dim == 2 ? 2 : index % 7 % 3, 1), M_PI / 2 * (index % 5));
        pair->frames[side] =
            frame_create(scattered_point(dim, 1000 + index, 1.5), pose % 3 ? scattered_turn(dim, index) : square);
    }
    Vector normal;
    const double gap = widest_gap(pair, &normal);
    pair->frames[0].centre = vector_step(pair->frames[0].centre, gaps[pose % 8] - gap, normal);
}

static void for_each_pose(void (*check)(const Pair *)) {
    int pose = 0;
    for (int dim = 2; dim <= 3; dim++)
        for (const char *const *first = specimen_shapes(dim); *first; first++)
            for (const char *const *second = first; *second; second++) {
                Specimen *a = specimen_create(dim, *first), *b = specimen_create(dim, *second);
                const bool are_boxes = a->convex.kind == CONVEX_BOX && b->convex.kind == CONVEX_BOX;
                for (const int end = pose + (are_boxes ? 10 : 1) * POSES; pose < end; pose++) {
                    describe_case("%s and %s, pose %d", *first, *second, pose);
                    Pair pair = {{pose / 8 % 2 ? a : b, pose / 8 % 2 ? b : a}};
                    scatter(&pair, pose);
                    check(&pair);
                }
                specimen_destroy(a);
                specimen_destroy(b);
            }
}

static double thickness(const Pair *pair) {
    return pair_thickness(placed(pair, 0), placed(pair, 1));
}

// Boxes may take an axis that falls short by a twentieth of the gap.
static double gap_tolerance(const Pair *pair, double gap) {
    const bool are_boxes = placed(pair, 0).convex->kind == CONVEX_BOX && placed(pair, 1).convex->kind == CONVEX_BOX;
    return 3 * GAP_SLACK * thickness(pair) + (are_boxes ? 0.05 * fabs(gap) : 0);
}

// Whether they barely reach past each other along an axis of one that the other shares.
static bool are_flush(const Pair *pair) {
    for (int side = 0; side < 2; side++)
        for (int face = 0; face < 2 * placed(pair, 0).convex->dim; face++) {
            const Vector normal = vector_scale(face % 2 ? 1 : -1, pair->frames[side].axes[face / 2]);
            const Vector seen = frame_inward(&pair->frames[!side], normal);
            if (larger(fabs(seen.at[0]), larger(fabs(seen.at[1]), fabs(seen.at[2]))) > PARALLEL_FACES &&
                fabs(gap_along(pair, normal)) < FLUSH_SLACK * thickness(pair))
                return true;
        }
    return false;
}

static void check_points(const Pair *pair, const Manifold *manifold, double tolerance) {
    CHECK(manifold->count <= 2 * (placed(pair, 0).convex->dim - 1), "%d points", manifold->count);
    CHECK_NEAR(vector_length(manifold->normal), 1, 1e-12);
    for (int k = 0; k < manifold->count; k++) {
        const Vector points[2] = {manifold->points[k],
                                  vector_step(manifold->points[k], -manifold->gaps[k], manifold->normal)};
        for (int side = 0; side < 2; side++) {
            // A point of a capsule belongs to one of the spheres that fill it.
            const double rounding = placed(pair, side).convex->rounding;
            const Vector core = vector_step(points[side], side ? -rounding : rounding, manifold->normal);
            CHECK_NEAR(specimen_distance(pair->specimens[side], &pair->frames[side], core), -rounding, tolerance);
        }
    }
}

static void check_against_search(const Pair *pair) {
    Vector normal;
    const double widest = widest_gap(pair, &normal), tolerance = gap_tolerance(pair, widest);
    const Manifold manifold = meet(pair, MARGIN);
    if (manifold.count == 0) {
        CHECK(widest > MARGIN - 0.01 || are_flush(pair), "they are %g apart, and have no points", widest);
        return;
    }
    const double gap = gap_along(pair, manifold.normal);
    CHECK(gap > widest - tolerance, "the normal parts them by %g, and another by %g", gap, widest);
    CHECK_NEAR(manifold_least_gap(&manifold), gap, gap > 0 ? gap_tolerance(pair, 0) : tolerance);
    check_points(pair, &manifold, tolerance + 0.025 * thickness(pair)); // lines have a width, and clipping some slack
}

TEST(normal_parts_them_best_and_points_join_their_surfaces) {
    for_each_pose(check_against_search);
}

static void check_symmetries(const Pair *pair) {
    const int dim = placed(pair, 0).convex->dim;
    const Frame motion = frame_create(scattered_point(dim, 3, 1000), scattered_turn(dim, 4));
    Pair other = {{pair->specimens[1], pair->specimens[0]}};
    for (int side = 0; side < 2; side++) {
        other.frames[!side].centre = vector_add(motion.centre, frame_outward(&motion, pair->frames[side].centre));
        for (int axis = 0; axis < 3; axis++)
            other.frames[!side].axes[axis] = frame_outward(&motion, pair->frames[side].axes[axis]);
    }
    const Manifold before = meet(pair, MARGIN), after = meet(&other, MARGIN);
    CHECK((before.count > 0) == (after.count > 0), "%d points, and then %d", before.count, after.count);
    if (before.count == 0)
        return;
    const double gap = manifold_least_gap(&before);
    CHECK_NEAR(manifold_least_gap(&after), gap, gap_tolerance(pair, gap));
    CHECK_NEAR(gap_along(pair, vector_scale(-1, frame_inward(&motion, after.normal))), gap, gap_tolerance(pair, gap));
}

TEST(swapping_them_and_moving_both_changes_nothing) {
    for_each_pose(check_symmetries);
}

// As its shape is, but for a turn about z and the round-off of floats.
static Frame upright(const Specimen *specimen, Vector centre, double angle, int seed) {
    const int dim = specimen->convex.dim;
    const Quaternion noise =
        quaternion_about(dim == 2 ? vector_along(2, 1) : scattered_direction(3, seed), seed ? 1e-6 : 0);
    const Quaternion turn =
        quaternion_multiply(quaternion_about(vector_along(2, 1), angle), specimen->convex.principal);
    return frame_create(vector_add(centre, scattered_point(dim, seed, seed ? 1e-6 : 0)),
                        quaternion_multiply(noise, turn));
}

static void check_lattice(int dim, const char *shape) {
    Specimen *cube = specimen_create(dim, shape);
    for (int seed = 0; seed < 9; seed++)
        for (int cell = 0; cell < (dim == 2 ? 9 : 27); cell++) {
            const int x = cell % 3 - 1, y = cell / 3 % 3 - 1, z = dim == 2 ? 0 : cell / 9 - 1,
                      steps = x * x + y * y + z * z;
            const double gap = (const double[]){0, -0.002, 0.002}[seed % 3];
            const Vector offset = {{x, y, z}};
            const Pair pair = {
                {cube, cube},
                {upright(cube, vector_scale(1 + gap, offset), 0, seed), upright(cube, ORIGIN, 0, 10 * seed)}};
            const Manifold manifold = meet(&pair, MARGIN);
            describe_case("%s at %d %d %d, seed %d", shape, x, y, z, seed);
            CHECK(manifold.count == (steps > 1 ? 0 : 2 * (dim - 1)), "%d points", manifold.count);
            if (steps != 1)
                continue;
            check_vector(manifold.normal.at, offset, 1e-5);
            CHECK_NEAR(manifold_least_gap(&manifold), gap, 1e-5);
        }
    specimen_destroy(cube);
}

TEST(cubes_of_a_lattice_meet_only_face_to_face) {
    check_lattice(2, "box: {size: [1, 1]}");
    check_lattice(3, "box: {size: [1, 1, 1]}");
#ifdef SLURRY_HULLS
    check_lattice(3, "mesh: cube.obj");
#endif
}

TEST(body_that_slides_onto_a_flush_box_is_only_lifted) {
    Specimen *floor = specimen_create(3, "box: {size: [4, 4, 1]}");
    for (int round = 0; round < 2; round++) {
        Specimen *slider = specimen_create(3, round ? "cylinder: {radius: 0.5, length: 1}" : "box: {size: [1, 1, 1]}");
        for (int step = 0; step < 2000; step++) {
            const int place = step / 4;
            const Vector centre = {{-3 + 0.002 * place, 0.3, 0.998}};
            const Pair pair = {{slider, floor},
                               {upright(slider, centre, 0.2 * (step % 4), step), upright(floor, ORIGIN, 0, 0)}};
            const Manifold manifold = meet(&pair, MARGIN);
            describe_case("round %d, step %d", round, step);
            CHECK(manifold.count > 0 || centre.at[0] < -2.48, "it falls through");
            if (manifold.count > 0)
                check_vector(manifold.normal.at, vector_along(2, 1), 1e-5);
        }
        specimen_destroy(slider);
    }
    specimen_destroy(floor);
}

TEST(ball_skims_the_next_tile_but_hits_a_step_and_rests_on_an_edge) {
    static const struct {
        Vector centre, move;
        bool is_skimmed;
    } balls[] = {{{{-2.08, 0.3, 0.999}}, {{0.1, 0.05, 0}}, true},
                 {{{-2.2, 0.3, 0.95}}, {{0.2, 0, 0}}, false},
                 {{{-2.08, 0.3, 0.999}}, {{0.1, 0, -0.1}}, false},
                 {{{-2.05, 0.3, 0.997}}, {{0, 0, -0.001}}, false},
                 {{{-1.9, 0.3, 0.999}}, {{0.1, 0, -0.001}}, false}};
    Specimen *ball = specimen_create(3, "sphere: {radius: 0.5}"), *tile = specimen_create(3, "box: {size: [4, 4, 1]}");
    for (size_t i = 0; i < sizeof balls / sizeof *balls; i++)
        for (int side = 0; side < 2; side++) {
            Pair pair;
            pair.specimens[side] = ball, pair.frames[side] = upright(ball, balls[i].centre, 0, 0);
            pair.specimens[!side] = tile, pair.frames[!side] = upright(tile, ORIGIN, 0, 0);
            const Manifold manifold = meet(&pair, MARGIN);
            const Vector move = vector_scale(side ? -1 : 1, balls[i].move);
            CHECK(manifold.count == 1 &&
                      manifold_is_skimmed(&manifold, placed(&pair, 0), placed(&pair, 1), move) == balls[i].is_skimmed,
                  "ball %zu, side %d", i, side);
        }
    specimen_destroy(ball);
    specimen_destroy(tile);
}

static const struct {
    const char *top, *bottom;
    double height, angle;
    int count;
} RESTING[] = {
    {"box: {size: [1, 1, 1]}", "box: {size: [1, 1, 1]}", 1, M_PI / 4, 4},
    {"box: {size: [1, 1, 1]}", "box: {size: [1, 1, 1]}", 1, 0.05, 4},
    {"box: {size: [1, 1, 1]}", "cylinder: {radius: 0.5, length: 1}", 1, 0, 4},
    {"cylinder: {radius: 0.5, length: 1}", "cylinder: {radius: 0.5, length: 1}", 1, 0, 4},
    {"cylinder: {radius: 0.5, length: 1}", "box: {size: [4, 4, 1]}", 1, 1, 4},
    {"cylinder: {radius: 0.5, length: 1, axis: [1, 0, 0]}", "box: {size: [4, 4, 1]}", 1, 1, 2},
    {"capsule: {radius: 0.5, length: 2, axis: [1, 0, 0]}", "box: {size: [1, 1, 1]}", 1, 0.3, 2},
    {"capsule: {radius: 0.5, length: 2, axis: [1, 0, 0]}", "capsule: {radius: 0.5, length: 1, axis: [1, 0, 0]}", 1, 0,
     2},
    {"cylinder: {radius: 0.5, length: 2, axis: [1, 0, 0]}", "cylinder: {radius: 0.5, length: 1, axis: [1, 0, 0]}", 1, 0,
     2},
#ifdef SLURRY_HULLS
    {"mesh: prism.obj", "mesh: prism.obj", 1.4, 0, 4},
#endif
};

static double distance_to_points(const Manifold *manifold, Vector point) {
    double least = INFINITY;
    for (int k = 0; k < manifold->count; k++)
        least = smaller(least, vector_length(vector_subtract(manifold->points[k], point)));
    return least;
}

TEST(body_at_rest_keeps_its_points_and_they_surround_its_centre) {
    for (size_t i = 0; i < sizeof RESTING / sizeof *RESTING; i++) {
        Specimen *top = specimen_create(3, RESTING[i].top), *bottom = specimen_create(3, RESTING[i].bottom);
        Manifold first = {0};
        for (int seed = 0; seed < 40; seed++) {
            describe_case("%s on %s, seed %d", RESTING[i].top, RESTING[i].bottom, seed);
            const Vector centre = vector_along(2, RESTING[i].height - 0.002 * (seed % 2));
            const Pair pair = {{top, bottom},
                               {upright(top, centre, RESTING[i].angle, seed), upright(bottom, ORIGIN, 0, 100 * seed)}};
            const Manifold manifold = meet(&pair, MARGIN);
            first = seed ? first : manifold;
            CHECK(manifold.count == RESTING[i].count, "%d points", manifold.count);
            check_vector(manifold.normal.at, vector_along(2, 1), 1e-3);
            Vector mean = {0};
            for (int k = 0; k < manifold.count; k++) {
                CHECK_NEAR(distance_to_points(&first, manifold.points[k]), 0, 0.01);
                mean = vector_step(mean, 1.0 / manifold.count, manifold.points[k]);
            }
            CHECK_NEAR(hypot(mean.at[0], mean.at[1]), 0, 0.1);
        }
        specimen_destroy(top);
        specimen_destroy(bottom);
    }
}

// The edge runs from x = -0.5 to 0.5, and the roller overhangs it. With one end left out it would rock, or sink there.
static void check_along_edge(const Specimen *roller, const Specimen *cube, double lean, double skew, double tilt) {
    const Vector up = {{0, sin(lean), cos(lean)}}, aside = {{0, cos(lean), -sin(lean)}}, edge = {{0, 0.5, 0.5}};
    const Vector turn = vector_step(vector_scale(skew / 2, up), tilt / 2, aside);
    const Frame frames[2] = {frame_create(vector_step(edge, 0.499, up),
                                          quaternion_multiply((Quaternion){sqrt(1 - vector_dot(turn, turn)), turn},
                                                              roller->convex.principal)),
                             frame_create(ORIGIN, NO_TURN)};
    const Pair pairs[2] = {{{roller, cube}, {frames[0], frames[1]}}, {{cube, roller}, {frames[1], frames[0]}}};
    for (int side = 0; side < 2; side++) {
        const Manifold manifold = meet(&pairs[side], MARGIN);
        for (int end = -1; end <= 1; end += 2) {
            bool is_held = false;
            for (int k = 0; k < manifold.count; k++)
                is_held |= fabs(manifold.points[k].at[0] - 0.5 * end) < 0.01 &&
                           fabs(manifold.gaps[k] + 0.001 + 0.5 * end * tilt) < 5e-4;
            CHECK(is_held, "lean %g, skew %g, tilt %g, side %d: nothing holds end %d", lean, skew, tilt, side, end);
        }
    }
}

TEST(roller_that_lies_along_an_edge_is_held_at_both_ends) {
    const char *const shapes[] = {"capsule: {radius: 0.5, length: 2, axis: [1, 0, 0]}",
                                  "cylinder: {radius: 0.5, length: 2, axis: [1, 0, 0]}"};
    Specimen *cube = specimen_create(3, "box: {size: [1, 1, 1]}");
    for (int i = 0; i < LENGTH(shapes); i++) {
        Specimen *roller = specimen_create(3, shapes[i]);
        describe_case("%s", shapes[i]);
        for (int tilt = -1; tilt <= 1; tilt++)
            for (int pose = 0; pose < 15; pose++)
                check_along_edge(roller, cube, 0.1 + 0.3 * (pose % 5), 0.01 * (pose % 3 - 1), 0.002 * tilt);
        specimen_destroy(roller);
    }
    specimen_destroy(cube);
}

// A plane and a wide triangle are the same floor.
TEST(planes_and_triangles_meet_the_lowest_point) {
    const Vector up = {{0, 0, 1}}, corners[3] = {{{-20, -10, 0}}, {{0, 20, 0}}, {{20, -10, 0}}};
    for (const char *const *shape = specimen_shapes(3); *shape; shape++) {
        Specimen *specimen = specimen_create(3, *shape);
        const Convex *convex = &specimen->convex;
        for (int pose = 0; pose < POSES; pose++) {
            const double gap = 0.01 * (pose % 5 - 2);
            Frame frame = frame_create(scattered_point(3, pose, 2), pose < 5 ? NO_TURN : scattered_turn(3, pose));
            frame.centre.at[2] += gap - placed_support((Placed){convex, &frame}, vector_scale(-1, up)).at[2];
            Manifold found[3];
            CHECK(manifold_with_plane(convex, &frame, corners[0], up, MARGIN, &found[0]) &&
                      manifold_with_triangle(convex, &frame, corners, NULL, MARGIN, &found[1]) &&
                      manifold_with_triangle(convex, &frame, corners, &up, MARGIN, &found[2]),
                  "pose %d is missed", pose);
            for (int route = 0; route < 3; route++) {
                check_vector(found[route].normal.at, up, 1e-4);
                CHECK_NEAR(manifold_least_gap(&found[route]), gap, 3 * GAP_SLACK * convex->inner_radius);
            }
        }
        specimen_destroy(specimen);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(normal_parts_them_best_and_points_join_their_surfaces),
        cmocka_unit_test(swapping_them_and_moving_both_changes_nothing),
        cmocka_unit_test(cubes_of_a_lattice_meet_only_face_to_face),
        cmocka_unit_test(body_that_slides_onto_a_flush_box_is_only_lifted),
        cmocka_unit_test(ball_skims_the_next_tile_but_hits_a_step_and_rests_on_an_edge),
        cmocka_unit_test(body_at_rest_keeps_its_points_and_they_surround_its_centre),
        cmocka_unit_test(roller_that_lies_along_an_edge_is_held_at_both_ends),
        cmocka_unit_test(planes_and_triangles_meet_the_lowest_point),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
