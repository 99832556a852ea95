// The fluid as a calling program sees it. What the program does by hand must match the same thing said in the case.
#include "sim/caller.h"

static const double ROUND_OFF = 2e3 * REAL_EPSILON;

// The rows of the first are longer than a batch of the callback.
static const char *const DOMAINS[] = {
    "domain: {origin: [1, -2], size: [3, 2], cells: [261, 10], periodic: [x]}",
    "domain: {origin: [1, -2, 0.5], size: [3, 2, 1], cells: [12, 10, 9], periodic: [z], stretch: {y: {tanh: 1}}}",
    ("domain: {origin: [1, -2], size: [3, 2], cells: [24, 20], boundaries: {x_max: {type: outflow}}}\n"
     "obstacles: {post: {shape: {sphere: {center: [2.4, -1], radius: 0.4}}}}"),
};

static bool is_3d(int domain) {
    return domain == 1;
}

static slurry_simulation *create_flow(int domain, const char *fluid, const slurry_force *force) {
    char text[1024];
    describe_case("domain %d", domain);
    snprintf(text, sizeof text, "%s\nfluid: {kinematic_viscosity: 0.002, %s}\ntime: {steps: 8, dt: 0.002}\n",
             DOMAINS[domain], fluid);
    return create(text, force);
}

static double formula(int axis, double x, double y, double z) {
    return axis == 0 ? sin(2 * y) + 0.1 * x : axis == 1 ? cos(x + z) * y : x * y;
}

static void write_formula(slurry_simulation *simulation, const char *name, int axis, int staggered) {
    slurry_grid grid;
    MUST(slurry_get_grid(simulation, &grid, &last_error));
    const double *along[3];
    for (int i = 0; i < 3; i++)
        along[i] = i == staggered ? grid.faces[i] : grid.centres[i];
    slurry_array array = read_array(simulation, "fluid", name);
    for (int64_t k = 0, at = 0; k < grid.count[2]; k++)
        for (int64_t j = 0; j < grid.count[1]; j++)
            for (int64_t i = 0; i < grid.count[0]; i++)
                array.values[at++] = formula(axis, along[0][i], along[1][j], along[2][k]);
    write_array(simulation, "fluid", name, array);
}

static void check_same_flow(slurry_simulation *first, slurry_simulation *second, double tolerance) {
    run_until(first, INFINITY);
    run_until(second, INFINITY);
    CHECK(monitor(first, "fluid.kinetic_energy") > 1e-6, "nothing moves");
    CHECK_NEAR(largest_difference(first, second, "fluid", "velocity"), 0, tolerance);
    slurry_destroy(first);
    slurry_destroy(second);
}

// Next to an obstacle a formula gives the fluid's velocity, and an array the face's, so that domain is left out.
TEST(written_fields_start_the_run_that_formulas_would) {
    for (int domain = 0; domain < 2; domain++) {
        const Text keys =
            text_format("velocity: [sin(2*y) + 0.1*x, %s], scalars: {dye: {diffusivity: 0.01, initial: x*y}}",
                        is_3d(domain) ? "cos(x + z)*y, x*y" : "cos(x)*y");
        slurry_simulation *told = create_flow(domain, keys.text, NULL);
        slurry_simulation *written = create_flow(domain, "scalars: {dye: {diffusivity: 0.01}}", NULL);
        for (int axis = 0; axis < 2 + is_3d(domain); axis++)
            write_formula(written, text_format("velocity_%c", "xyz"[axis]).text, axis, axis);
        write_formula(written, "dye", 2, -1);
        CHECK_NEAR(largest_difference(told, written, "fluid", "pressure"), 0, 100 * ROUND_OFF);
        run_until(told, INFINITY);
        run_until(written, INFINITY);
        CHECK_NEAR(largest_difference(told, written, "fluid", "dye"), 0, ROUND_OFF);
        check_same_flow(told, written, ROUND_OFF);
    }
}

TEST(a_velocity_written_in_mid_run_is_made_free_of_divergence) {
    for (int domain = 0; domain < LENGTH(DOMAINS); domain++) {
        slurry_simulation *simulation = create_flow(domain, "noise: 0.01", NULL);
        run_until(simulation, 0.005);
        write_formula(simulation, "velocity_y", 1, 1);
        CHECK_NEAR(monitor(simulation, "fluid.max_divergence"), 0, 1e-5 + 10 * ROUND_OFF);
        const double energy = monitor(simulation, "fluid.kinetic_energy");
        CHECK(energy > 0.01, "the energy is only %g", energy);
        run_until(simulation, INFINITY);
        const double kept = monitor(simulation, "fluid.kinetic_energy") / energy;
        CHECK(kept > 0.5 && kept <= 1, "%g of the energy is left", kept);
        slurry_destroy(simulation);
    }
}

static const char *swirl_keys(int domain) {
    return is_3d(domain) ? "body_force: [sin(2*y)*(1 + t), cos(x + z), x*y]" : "body_force: [sin(2*y)*(1 + t), cos(x)]";
}

TEST(reading_changes_nothing_and_writing_back_next_to_nothing) {
    static const char *const NAMES[] = {"velocity", "pressure", "vorticity", "q_criterion", "velocity_x"};
    for (int round = 0; round < 2 * LENGTH(DOMAINS); round++) {
        const int domain = round / 2, writes = round % 2;
        slurry_simulation *left_alone = create_flow(domain, swirl_keys(domain), NULL);
        slurry_simulation *watched = create_flow(domain, swirl_keys(domain), NULL);
        while (!slurry_get_progress(watched).finished) {
            for (int i = 0; i < LENGTH(NAMES); i++)
                free(read_array(watched, "fluid", NAMES[i]).values);
            monitor(watched, "y_min.force_x");
            if (writes)
                write_array(watched, "fluid", "velocity_x", read_array(watched, "fluid", "velocity_x"));
            MUST(slurry_step(watched, &last_error));
        }
        check_same_flow(left_alone, watched, writes * (1e-7 + 0.01 * ROUND_OFF));
    }
}

static void swirl(const slurry_points *at, double *const acceleration[3], void *context) {
    (void)context;
    CHECK(!at->id && !at->mass, "the fluid has no particles");
    for (int i = 0; i < at->count; i++) {
        acceleration[0][i] = sin(2 * at->position[1][i]) * (1 + at->time);
        acceleration[1][i] = cos(at->position[0][i] + at->position[2][i]);
        acceleration[2][i] = at->position[0][i] * at->position[1][i];
    }
}

TEST(a_callback_acts_as_a_body_force_does) {
    for (int domain = 0; domain < LENGTH(DOMAINS); domain++) {
        slurry_simulation *told = create_flow(domain, swirl_keys(domain), NULL);
        slurry_simulation *pushed = create_flow(domain, "", &(slurry_force){"fluid", swirl});
        run_until(told, INFINITY);
        run_until(pushed, INFINITY);
        if (domain == 2)
            CHECK_NEAR(monitor(pushed, "post.force_y") / monitor(told, "post.force_y"), 1, 1e-6 + ROUND_OFF);
        check_same_flow(told, pushed, 1e-9 + 0.01 * ROUND_OFF);
    }
}

static void coriolis(const slurry_points *at, double *const acceleration[3], void *context) {
    for (int i = 0; i < at->count; i++) {
        acceleration[0][i] = *(double *)context * at->velocity[1][i];
        acceleration[1][i] = -*(double *)context * at->velocity[0][i];
    }
}

TEST(two_coriolis_forces_add_up_to_an_inertial_oscillation_of_third_order) {
    double rates[] = {0.25, 0.75}, errors[2];
    const slurry_force forces[] = {{"fluid", coriolis, &rates[0]}, {"fluid", coriolis, &rates[1]}};
    for (int i = 0; i < 2; i++) {
        const slurry_case source = {.text = "domain: {size: [90, 90], cells: [9, 8], periodic: [x, y]}\n"
                                            "fluid: {kinematic_viscosity: 0.01, velocity: [1, 0]}\ntime: {end: 2}",
                                    .overrides = (const char *[]){i ? "time.max_dt=0.1" : "time.max_dt=0.2"},
                                    .override_count = 1,
                                    .forces = forces,
                                    .force_count = 2};
        slurry_simulation *simulation;
        MUST(slurry_create(MPI_COMM_WORLD, &source, NULL, &simulation, &last_error));
        run_until(simulation, INFINITY);
        errors[i] = hypot(mean_of(simulation, "fluid", "velocity", 0) - cos(2),
                          mean_of(simulation, "fluid", "velocity", 1) + sin(2));
        slurry_destroy(simulation);
    }
    CHECK_NEAR(log2(errors[0] / errors[1]), 3, 0.1);
}

static void gale(const slurry_points *at, double *const acceleration[3], void *context) {
    for (int i = 0; i < at->count; i++)
        acceleration[0][i] = at->position[1][i] > 0.5 ? *(double *)context : 0;
}

static const char STILL_BOX[] = "domain: {size: [1, 1], cells: [16, 16]}\nfluid: {kinematic_viscosity: 1e-3}\n"
                                "time: {end: 0.2, max_dt: 1}";

TEST(a_strong_force_shortens_the_first_step_from_rest) {
    slurry_simulation *simulation = create(STILL_BOX, &(slurry_force){"fluid", gale, &(double){1000}});
    MUST(slurry_step(simulation, &last_error));
    CHECK(slurry_get_progress(simulation).dt < 0.02, "the step is %g", slurry_get_progress(simulation).dt);
    slurry_destroy(simulation);
}

TEST(a_force_that_is_not_finite_fails_on_every_rank_and_says_where) {
    double strength = 1;
    slurry_simulation *simulation = create(STILL_BOX, &(slurry_force){"fluid", gale, &strength});
    strength = NAN;
    MUST_FAIL(slurry_step(simulation, &last_error), SLURRY_NUMERICAL_FAILURE, "force on the fluid is not finite");
    MUST_FAIL(slurry_step(simulation, &last_error), SLURRY_NUMERICAL_FAILURE, "step 1");
    slurry_destroy(simulation);
}

TEST(an_array_that_is_wrong_on_one_rank_changes_nothing_on_any) {
    slurry_simulation *simulation = create(STILL_BOX, NULL);
    slurry_array array = read_array(simulation, "fluid", "velocity_x");
    for (int64_t i = 0; i < array.count; i++)
        array.values[i] = world.rank == world.size - 1 && i == 5 ? INFINITY : (double)i;
    MUST_FAIL(slurry_write(simulation, "fluid", "velocity_x", &array, &last_error), SLURRY_BAD_INPUT, "entry 5");
    array.count -= world.rank == 0;
    MUST_FAIL(slurry_write(simulation, "fluid", "velocity_x", &array, &last_error), SLURRY_BAD_INPUT, "the array has");
    MUST_FAIL(slurry_write(simulation, "fluid", "pressure", &array, &last_error), SLURRY_BAD_INPUT, "works it out");
    MUST_FAIL(slurry_write(simulation, "fluid", "velocity", &array, &last_error), SLURRY_BAD_INPUT, "write velocity_x");
    MUST_FAIL(slurry_read(simulation, "fluid", "velocity_z", &array, &last_error), SLURRY_BAD_INPUT, "velocity_y");
    MUST_FAIL(slurry_read(simulation, "water", "velocity", &array, &last_error), SLURRY_BAD_INPUT, "has: fluid");
    MUST_FAIL(slurry_read_monitor(simulation, "energy", &(double){0}, &last_error), SLURRY_BAD_INPUT, "kinetic_energy");
    run_until(simulation, INFINITY);
    CHECK_NEAR(monitor(simulation, "fluid.kinetic_energy"), 0, 0);
    MUST_FAIL(slurry_write(simulation, "fluid", "velocity_x", &array, &last_error), SLURRY_BAD_INPUT, "has ended");
    free(array.values);
    slurry_destroy(simulation);
}

TEST(a_scalar_written_at_the_start_leaves_the_flow_through_an_outflow_alone) {
    static const char KEYS[] = "velocity: [sin(2*y)*x, cos(3*x)], scalars: {dye: {diffusivity: 0.01}}";
    slurry_simulation *left_alone = create_flow(2, KEYS, NULL), *dyed = create_flow(2, KEYS, NULL);
    write_formula(dyed, "dye", 2, -1);
    CHECK_NEAR(largest_difference(left_alone, dyed, "fluid", "velocity"), 0, 0);
    check_same_flow(left_alone, dyed, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_fields_start_the_run_that_formulas_would),
        cmocka_unit_test(a_velocity_written_in_mid_run_is_made_free_of_divergence),
        cmocka_unit_test(reading_changes_nothing_and_writing_back_next_to_nothing),
        cmocka_unit_test(a_callback_acts_as_a_body_force_does),
        cmocka_unit_test(two_coriolis_forces_add_up_to_an_inertial_oscillation_of_third_order),
        cmocka_unit_test(a_strong_force_shortens_the_first_step_from_rest),
        cmocka_unit_test(a_force_that_is_not_finite_fails_on_every_rank_and_says_where),
        cmocka_unit_test(an_array_that_is_wrong_on_one_rank_changes_nothing_on_any),
        cmocka_unit_test(a_scalar_written_at_the_start_leaves_the_flow_through_an_outflow_alone),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
