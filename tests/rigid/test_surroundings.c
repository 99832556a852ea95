#include "rigid/collide/surroundings.h"
#include "rigid/specimen.h"
#include "scene/stage.h"
#include "support/support.h"

static const Vector ORIGIN = {{-8, -8, -8}};
static const char PLANK[] = "box: {size: [4, 1, 0.2]}";

typedef struct {
    Stage *stage;
    Specimen *specimen;
    Barriers *barriers;
    Surroundings *surroundings;
    Frame frame; // in the case's coordinates, as the meetings are
    int count;
    Meeting meetings[MOST_MEETINGS];
} Trial;

static Trial trial_create(Stage *stage, const char *body) {
    Trial trial = {stage, specimen_create(stage->scene.domain.size.dim, body), barriers_create(&stage->scene)};
    trial.surroundings = surroundings_create(&stage->scene, trial.barriers);
    return trial;
}

static void trial_destroy(Trial *trial) {
    surroundings_destroy(trial->surroundings);
    barriers_destroy(trial->barriers);
    specimen_destroy(trial->specimen);
    stage_destroy(trial->stage);
}

static void meet(Trial *trial, Vector centre, Quaternion turn, double margin) {
    const Convex *convex = &trial->specimen->convex;
    const Vector origin = vector_from(trial->stage->scene.domain.origin);
    Frame frame = trial->frame = frame_create(centre, quaternion_multiply(turn, convex->principal));
    frame.centre = vector_subtract(centre, origin);
    trial->count = surroundings_meet(trial->surroundings, convex, &frame, margin, trial->meetings);
    for (Meeting *meeting = trial->meetings; meeting < trial->meetings + trial->count; meeting++)
        for (int k = 0; k < meeting->manifold.count; k++)
            meeting->manifold.points[k] = vector_add(meeting->manifold.points[k], origin);
}

// The box round the points that have about this gap. Each must be pushed straight up.
static Bounds footprint(const Trial *trial, double gap) {
    Bounds bounds = NOWHERE;
    for (const Meeting *meeting = trial->meetings; meeting < trial->meetings + trial->count; meeting++)
        for (int k = 0; k < meeting->manifold.count; k++) {
            const Manifold *manifold = &meeting->manifold;
            CHECK(manifold->gaps[k] > gap - 1e-4, "a gap of %g instead of %g", manifold->gaps[k], gap);
            if (manifold->gaps[k] > gap + 1e-4)
                continue;
            check_vector(manifold->normal.at, vector_along(2, 1), 1e-4);
            bounds = bounds_union(bounds, (Bounds){manifold->points[k], manifold->points[k]});
        }
    return bounds;
}

TEST(plank_lies_with_its_face_on_whatever_reaches_up_to_it) {
    static const struct {
        const char *shape;
        double x, y; // how far the patch reaches each way
    } supports[] = {
        {"sphere: {center: [0, 0, -0.05], radius: 0.05}", 0, 0},
        {"cone: {base: [0, 0, -1], tip: [0, 0, 0], radius: 0.3}", 0, 0},
        {"cylinder: {center: [0, 0, -0.5], axis: [0, 1, 0], radius: 0.5}", 0, 0.5},
        {"box: {min: [-1e-4, -3, -1], max: [1e-4, 3, 0]}", 0, 0.5},
        {"box: {min: [-5, -5, -1e-4], max: [5, 5, 0]}", 2, 0.5},
        {"union: [box: {min: [-1, -3, -1], max: [-0.9, 3, 0]}, box: {min: [0.9, -3, -1], max: [1, 3, 0]}]", 1, 0.5},
        {"difference: [box: {min: [-1, -3, -1], max: [1, 3, 0]}, box: {size: [1.8, 9, 1]}]", 1, 0.5},
        {"difference: [box: {min: [-5, -5, -1], max: [5, 5, 0]}, box: {size: [1.8, 12, 1]}]", 2, 0.5},
        {"intersection: [halfspace: {normal: [1, 0, 1]}, halfspace: {normal: [-1, 0, 1]}]", 0, 0.5},
        {"expression: x^2 + y^2 + (z + 0.3)^2 - 0.09", 0, 0},
        {"expression: z + x^2", 0, 0.5},
        {"expression: z + abs(x - 0.01)", 0, 0.5},
#ifdef SLURRY_HULLS
        {"mesh: {file: cube.obj, scale: [2, 6, 1], offset: [-1, -3, -1]}", 1, 0.5},
        {"mesh: {file: cube.obj, scale: [1, 6, 1], rotation: [0, 135, 0], offset: [0, -3, 0]}", 0, 0.5},
#endif
    };
    for (size_t i = 0; i < LENGTH(supports); i++) {
        Trial trial = trial_create(stage_of_shape(CUBE, supports[i].shape), PLANK);
        describe_case("%s", supports[i].shape);
        for (int lift = -1; lift <= 2; lift++) {
            const double gap = lift < 2 ? 5e-4 * lift : 0.2;
            meet(&trial, (Vector){{0, 0, 0.1 + gap}}, NO_TURN, 0.3);
            const Bounds patch = footprint(&trial, gap);
            const double slack = lift < 2 ? 0.03 : 0.15;
            check_vector(patch.low.at, (Vector){{-supports[i].x, -supports[i].y, gap}}, slack);
            check_vector(patch.high.at, (Vector){{supports[i].x, supports[i].y, gap}}, slack);
        }
        trial_destroy(&trial);
    }
}

TEST(flush_pieces_are_one_floor) {
    static const char *const floors[] = {
        "a: {shape: {union: [box: {min: [-8, -8, -1], max: [0, 8, 0]}, box: {min: [0, -8, -2], max: [8, 8, 0]}]}}",
        "a: {shape: {box: {min: [-8, -8, -1], max: [0, 8, 0]}}}, b: {shape: {box: {min: [0, -8, -1], max: [8, 8, 0]}}}",
#ifdef SLURRY_HULLS
        "a: {shape: {mesh: {file: cube.obj, scale: [16, 16, 1], offset: [-8, -8, -1]}}}",
#endif
    };
    static const char *const bodies[] = {"box: {size: [1, 1, 1]}", "sphere: {radius: 0.5}",
                                         "cylinder: {radius: 0.5, length: 1, axis: [0, 1, 0]}",
                                         "capsule: {radius: 0.5, length: 1, axis: [0, 1, 0]}"};
    for (int i = 0; i < LENGTH(floors) * LENGTH(bodies); i++) {
        Trial trial = trial_create(stage_create(CUBE, floors[i / LENGTH(bodies)]), bodies[i % LENGTH(bodies)]);
        for (int place = -100; place <= 100; place++) {
            const double gap = 1e-3 * (place % 2);
            meet(&trial, (Vector){{0.01 * place, 0, 0.5 + gap}}, NO_TURN, 0.4);
            CHECK(trial.count > 0, "no contact at %d", place);
            for (const Meeting *meeting = trial.meetings; meeting < trial.meetings + trial.count; meeting++) {
                check_vector(meeting->manifold.normal.at, vector_along(2, 1), 1e-3);
                for (int k = 0; k < meeting->manifold.count; k++)
                    CHECK(fabs(meeting->manifold.gaps[k] - gap) < 1e-6, "body %d has a gap of %g at %d", i,
                          meeting->manifold.gaps[k], place);
            }
        }
        trial_destroy(&trial);
    }
}

static double least_gap_along(const Trial *trial, Vector normal) {
    double least = INFINITY;
    for (const Meeting *meeting = trial->meetings; meeting < trial->meetings + trial->count; meeting++)
        if (vector_length(normal) == 0 || vector_dot(meeting->manifold.normal, normal) > 0.9999)
            least = smaller(least, manifold_least_gap(&meeting->manifold));
    return least;
}

TEST(floor_hides_no_step_or_ramp_ahead) {
    static const struct {
        const char *shape;
        Vector normal;
        double gap;
    } ahead[] = {
        {"box: {min: [2.5, -3, -1], max: [2.501, 3, 0.02]}", {{-1, 0, 0}}, 0.5},
        {"halfspace: {point: [2.5, 0, 0], normal: [-3, 0, 4]}", {{-0.6, 0, 0.8}}, 0.3},
        {"cone: {base: [5.5, 0, 0], tip: [5.5, 0, 2.25], radius: 3}", {{-0.6, 0, 0.8}}, 0.3},
    };
    for (size_t i = 0; i < LENGTH(ahead); i++) {
        const Text shape = text_format("union: [halfspace: {normal: [0, 0, 1]}, %s]", ahead[i].shape);
        Trial trial = trial_create(stage_of_shape(CUBE, shape.text), PLANK);
        meet(&trial, (Vector){{0, 0, 0.1}}, NO_TURN, 1);
        const double gap = least_gap_along(&trial, ahead[i].normal);
        CHECK(fabs(gap - ahead[i].gap) < 1e-3, "a gap of %g", gap);
        trial_destroy(&trial);
    }
}

// The least distance of points all over the body.
static double sampled_gap(const Trial *trial) {
    const Placed body = {&trial->specimen->convex, &trial->frame};
    const int dim = body.convex->dim;
    double least = INFINITY;
    for (int i = 0; i < 400; i++) {
        const Vector direction = scattered_direction(dim, i);
        Feature feature;
        placed_feature(body, direction, &feature);
        Vector point = feature.corners[i % feature.count];
        for (int k = 1; k <= i % 3; k++)
            point = vector_step(point, fabs(scattered_point(3, i, 1).at[k]),
                                vector_subtract(feature.corners[(i + k) % feature.count], point));
        least = smaller(least, stage_nearest(trial->stage, point).distance);
    }
    return least;
}

static void check_touching_points(const Trial *trial) {
    const double slack = 1e-3 + 0.05 * trial->specimen->convex.inner_radius;
    for (const Meeting *meeting = trial->meetings; meeting < trial->meetings + trial->count; meeting++)
        for (int k = 0; k < meeting->manifold.count; k++) {
            const Vector point = meeting->manifold.points[k];
            if (meeting->surface < FACE_COUNT || meeting->manifold.gaps[k] > 1e-3)
                continue;
            const double distance = stage_nearest(trial->stage, point).distance;
            CHECK(fabs(distance) < slack, "a point that touches is %g from the obstacle", distance);
        }
}

// It is brought up by the gap that it reports. None of it may then be inside, and something must be right there.
static bool is_stopped(Trial *trial, int index) {
    const Convex *convex = &trial->specimen->convex;
    const Quaternion turn = scattered_turn(convex->dim, index);
    Vector centre = scattered_point(convex->dim, index, 3);
    const Nearest nearest = stage_nearest(trial->stage, centre);
    const Vector normal = vector_from(nearest.normal);
    centre = vector_step(centre, 1.05 * convex->outer_radius - nearest.distance, normal);
    meet(trial, centre, turn, 0);
    if (stage_nearest(trial->stage, centre).distance < convex->outer_radius || sampled_gap(trial) < 0)
        return false;
    double gap = INFINITY;
    for (int round = 0; round < 40 && gap > 1e-3; round++) {
        meet(trial, centre, turn, convex->outer_radius);
        gap = least_gap_along(trial, (Vector){0});
        centre = vector_step(centre, -0.8 * smaller(gap, convex->outer_radius), normal);
    }
    if (gap > 1e-3)
        return false;
    check_touching_points(trial);
    const double sampled = sampled_gap(trial);
    CHECK(sampled > -0.02 * convex->inner_radius && gap > -0.02 * convex->inner_radius,
          "kind %d in pose %d reports a gap of %g, and has one of %g", convex->kind, index, gap, sampled);
    return true;
}

TEST(every_body_is_stopped_at_the_surface_of_every_obstacle) {
    static const char *const shapes[][2] = {
        {"box: {size: [3, 0.01]}", "box: {size: [3, 2, 0.01]}"},
        {"cone: {base: [0, -1], tip: [0, 2], radius: 2}", "cone: {base: [0, 0, -1], tip: [0, 0, 2], radius: 2}"},
        {"cylinder: {radius: 1, axis: [1, 1]}", "cylinder: {radius: 1, axis: [1, 1, 0]}"},
        {"outside: {sphere: {radius: 4}}", "outside: {cylinder: {radius: 4, length: 7}}"},
        {"difference: [box: {size: [6, 3]}, cone: {base: [0, 2], tip: [0, -2], radius: 3}]",
         "difference: [cylinder: {radius: 3, length: 3}, cone: {base: [0, 0, 2], tip: [0, 0, -2], radius: 3}]"},
        {"intersection: [sphere: {radius: 2}, box: {size: [3, 3]}]",
         "intersection: [sphere: {radius: 2}, box: {size: [3, 3, 3]}]"},
        {"expression: y - 0.3*sin(2*x)", "expression: z - 0.3*sin(2*x)*cos(y)"},
#ifdef SLURRY_HULLS
        {"box: {size: [1, 1]}", "mesh: {file: cube.obj, scale: [3, 2, 0.01], rotation: [10, 20, 30]}"},
#endif
    };
    for (int i = 0; i < 2 * LENGTH(shapes); i++)
        for (const char *const *body = specimen_shapes(2 + i % 2); *body; body++) {
            Trial trial = trial_create(stage_of_shape(i % 2 ? CUBE : SQUARE, shapes[i / 2][i % 2]), *body);
            describe_case("%s on %s", *body, shapes[i / 2][i % 2]);
            int stopped = 0;
            for (int index = 0; index < 12; index++)
                stopped += is_stopped(&trial, index);
            CHECK(stopped >= 3, "only %d were stopped", stopped);
            trial_destroy(&trial);
        }
}

TEST(deep_overlap_is_never_missed) {
    static const char *const bars[] = {
        "box: {size: [2, 9, 2]}",
        "intersection: [box: {size: [2, 9, 9]}, box: {size: [9, 9, 2]}]",
#ifdef SLURRY_HULLS
        "mesh: {file: cube.obj, scale: [2, 9, 2], offset: [-1, -4.5, -1]}",
#endif
    };
    for (int i = 0; i < LENGTH(bars); i++) {
        Trial trial = trial_create(stage_of_shape(CUBE, bars[i]), "box: {size: [2, 1, 0.5]}");
        describe_case("%s", bars[i]);
        for (int index = 0; index < 300; index++) {
            meet(&trial, scattered_point(3, index, 1.6), scattered_turn(3, index), 0);
            const double sampled = sampled_gap(&trial), gap = least_gap_along(&trial, (Vector){0});
            CHECK(sampled > -0.05 || gap < sampled / 4, "pose %d reports %g, and has %g", index, gap, sampled);
        }
        trial_destroy(&trial);
    }
}

TEST(obstacle_is_met_through_a_periodic_face) {
    Trial trial =
        trial_create(stage_of_shape(CUBE ", periodic: [x]", "box: {min: [-7.5, -3, -1], max: [-7, 3, 0]}"), PLANK);
    meet(&trial, (Vector){{7.9, 0, 0.1}}, NO_TURN, 0.1);
    const Bounds patch = footprint(&trial, 0);
    check_vector(patch.low.at, (Vector){{8.5, -0.5, 0}}, 1e-9);
    check_vector(patch.high.at, (Vector){{9, 0.5, 0}}, 1e-9);
    trial_destroy(&trial);
}

TEST(surface_is_where_it_starts_and_accelerates_as_it_will) {
    Trial trial =
        trial_create(stage_create(CUBE, "lift: {shape: {halfspace: {normal: [0, 0, 1]}}, velocity: [3*t, 0, 0], "
                                        "motion: {position: [0, 0, t^2]}}"),
                     PLANK);
    CHECK(surroundings_pass(trial.surroundings, 1, 1.25, &(Error){0}), "cannot move");
    meet(&trial, (Vector){{0, 0, 1.6}}, NO_TURN, 0);
    CHECK(trial.count == 1 && fabs(manifold_least_gap(&trial.meetings->manifold) - 0.5) < 1e-12, "it is not met");
    const SurfaceMotion motion = surroundings_motion(trial.surroundings, FACE_COUNT,
                                                     vector_subtract(vector_along(2, 1), ORIGIN), vector_along(2, 1));
    check_vector(motion.touch.velocity.at, (Vector){{3, 0, 2}}, 1e-6);
    check_vector(motion.acceleration.at, (Vector){{3, 0, 2}}, 1e-5);
    trial_destroy(&trial);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plank_lies_with_its_face_on_whatever_reaches_up_to_it),
        cmocka_unit_test(flush_pieces_are_one_floor),
        cmocka_unit_test(floor_hides_no_step_or_ramp_ahead),
        cmocka_unit_test(every_body_is_stopped_at_the_surface_of_every_obstacle),
        cmocka_unit_test(deep_overlap_is_never_missed),
        cmocka_unit_test(obstacle_is_met_through_a_periodic_face),
        cmocka_unit_test(surface_is_where_it_starts_and_accelerates_as_it_will),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
