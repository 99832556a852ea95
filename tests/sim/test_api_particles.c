// Every kind of particle as a calling program sees it. Internal forces cancel, so the centre of mass of each moves
// as one point would.
#include "sim/caller.h"

#define BLOCK "shape: {box: {min: [1.3, 0.4, 0.4], max: [1.5, 0.6, 0.6]}}"
#define SHEET                                                                                                          \
    "kind: springs, material: stuff, stiffness: {stretch: 100, shear: 10, bend: 1}, sheet: {corner: [1.3, 0.4, 0.5], " \
    "edges: [[0.2, 0, 0], [0, 0.2, 0]], nodes: [6, 6], thickness: 0.01}"

static const struct {
    const char *name, *keys;
} KINDS[] = {
    {"points", "particles: {it: {kind: point, place: {" BLOCK ", spacing: 0.05}}}"},
    {"drops", "fluid: {density: 1e-6, kinematic_viscosity: 1e-6}\n"
              "particles: {it: {kind: inertial, material: stuff, diameter: 0.01, place: {" BLOCK ", spacing: 0.05}}}"},
    {"grains", "particles: {it: {kind: grain, material: stuff, diameter: 0.04, place: {" BLOCK ", spacing: 0.05}}}"},
    {"explicit springs", "particles: {it: {" SHEET ", integrator: velocity_verlet}}"},
    {"implicit springs", "particles: {it: {" SHEET ", integrator: implicit_euler}}"},
    {"xpbd", "particles: {it: {" SHEET ", integrator: xpbd}}"},
    {"pbf", "particles: {it: {kind: pbf, material: water, place: {" BLOCK ", spacing: 0.04}}}"},
    {"rigid", "rigid: {bodies: {it: {shape: {box: {size: [0.05, 0.06, 0.07]}}, material: stuff, place: {" BLOCK
              ", spacing: 0.1}}}}"},
    {"solid", "mpm: {bodies: {it: {" BLOCK ", material: jelly}}}"},
    {"implicit solid", "mpm: {integrator: implicit_euler, bodies: {it: {" BLOCK ", material: jelly}}}"},
    {"liquid", "mpm: {bodies: {it: {" BLOCK ", material: water}}}"},
};

static const double DT = 0.002, END = 0.2;

// What a scheme of first order is off by, for each unit of acceleration.
static const double LAG = 0.6 * DT * END;

static slurry_simulation *create_kind(int kind, const slurry_force *force) {
    const char *keys = KINDS[kind].keys;
    const bool has_cells = strstr(keys, "mpm") || strstr(keys, "fluid");
    const char *material =
        strstr(keys, "jelly")   ? "jelly: {model: neo_hookean, density: 1000, youngs_modulus: 2e4, poisson_ratio: 0.3}"
        : strstr(keys, "water") ? "water: {model: liquid, density: 1000, kinematic_viscosity: 1e-6}"
                                : "stuff: {density: 1000, youngs_modulus: 1e5, poisson_ratio: 0.3, friction: 0.5, "
                                  "restitution: 0.5}";
    char text[2048];
    describe_case("%s", KINDS[kind].name);
    snprintf(text, sizeof text,
             "domain: {origin: [1, 0, 0], size: [2, 1, 1]%s}\nmaterials: {%s}\n%s\ntime: {end: %g, dt: %g}\n",
             has_cells ? ", cells: [20, 10, 10]" : "", material, keys, END, DT);
    return create(text, force);
}

static void spring(const slurry_points *at, double *const acceleration[3], void *context) {
    for (int i = 0; i < at->count; i++) {
        CHECK(at->mass[i] > 0 && at->id[i] >= 0, "particle %lld has the mass %g", (long long)at->id[i], at->mass[i]);
        acceleration[0][i] = *(double *)context * (1.9 - at->position[0][i]);
        acceleration[1][i] = 10 * at->time - at->velocity[1][i];
    }
}

TEST(a_force_of_place_time_and_velocity_moves_the_centre_of_mass_as_newton_says) {
    double stiffness = 4;
    for (int kind = 0; kind < LENGTH(KINDS); kind++) {
        slurry_simulation *simulation = create_kind(kind, &(slurry_force){"it", spring, &stiffness});
        const double x = mean_of(simulation, "it", "position", 0), y = mean_of(simulation, "it", "position", 1);
        run_until(simulation, INFINITY);
        CHECK_NEAR(mean_of(simulation, "it", "position", 0), 1.9 + (x - 1.9) * cos(2 * END), 2 * LAG);
        CHECK_NEAR(mean_of(simulation, "it", "position", 1), y + 10 * (END * END / 2 - END + 1 - exp(-END)), LAG);
        CHECK_NEAR(mean_of(simulation, "it", "velocity", 1), 10 * (END - 1 + exp(-END)), LAG);
        slurry_destroy(simulation);
    }
}

static void add_to(slurry_simulation *simulation, const char *name, int component, double change) {
    const slurry_array array = read_array(simulation, "it", name);
    for (int64_t i = 0; i < array.count; i++)
        array.values[i * array.width + component] += change;
    write_array(simulation, "it", name, array);
}

TEST(particles_go_on_from_the_places_and_velocities_that_are_written) {
    for (int kind = 0; kind < LENGTH(KINDS); kind++) {
        slurry_simulation *simulation = create_kind(kind, NULL);
        const double x = mean_of(simulation, "it", "position", 0), y = mean_of(simulation, "it", "position", 1);
        const double count = monitor(simulation, "it.count"), id = mean_of(simulation, "it", "id", 0);
        add_to(simulation, "velocity", 1, 0.5);
        run_until(simulation, END / 2 - DT / 2);
        add_to(simulation, "velocity", 1, -1.5);
        add_to(simulation, "position", 0, 1.2);
        CHECK_NEAR(mean_of(simulation, "it", "position", 1), y + 0.5 * END / 2, 1e-5);
        run_until(simulation, INFINITY);
        CHECK_NEAR(mean_of(simulation, "it", "position", 0), x + 1.2, 1e-5);
        CHECK_NEAR(mean_of(simulation, "it", "position", 1), y - 0.5 * END / 2, 1e-5);
        CHECK_NEAR(monitor(simulation, "it.count"), count, 0);
        CHECK_NEAR(mean_of(simulation, "it", "id", 0), id, 0);
        slurry_destroy(simulation);
    }
}

TEST(reading_changes_no_bit) {
    double stiffness = 40;
    const slurry_force force = {"it", spring, &stiffness};
    for (int kind = 0; kind < LENGTH(KINDS); kind++) {
        slurry_simulation *left_alone = create_kind(kind, &force), *watched = create_kind(kind, &force);
        for (int step = 0; step < 20; step++) {
            mean_of(watched, "it", "velocity", 0);
            monitor(watched, "it.kinetic_energy");
            MUST(slurry_step(watched, &last_error));
            MUST(slurry_step(left_alone, &last_error));
        }
        CHECK_NEAR(largest_difference(left_alone, watched, "it", "position"), 0, 0);
        slurry_destroy(left_alone);
        slurry_destroy(watched);
    }
}

static void slope(const slurry_points *at, double *const acceleration[3], void *context) {
    for (int i = 0; i < at->count; i++) {
        acceleration[0][i] = *(double *)context;
        acceleration[2][i] = -10;
    }
}

// A force that only kicked between steps would make it creep.
TEST(friction_holds_a_pushed_box_up_to_coulombs_limit) {
    static const char CASE[] = "domain: {size: [4, 1, 1]}\nmaterials: {wood: {density: 500, friction: 0.5}}\n"
                               "rigid: {bodies: {it: {shape: {box: {size: [0.4, 0.4, 0.2]}}, material: wood, "
                               "place: {points: [[0.5, 0.5, 0.1]]}}}}\ntime: {end: 1, dt: 0.01}";
    for (int slides = 0; slides < 2; slides++) {
        slurry_simulation *simulation = create(CASE, &(slurry_force){"it", slope, &(double){slides ? 6 : 4}});
        run_until(simulation, INFINITY);
        CHECK_NEAR(mean_of(simulation, "it", "position", 0), 0.5 + slides * 0.5, slides ? 0.01 : 1e-3);
        CHECK_NEAR(monitor(simulation, "z_min.force_z"), -500 * 0.032 * 10, 0.5);
        slurry_destroy(simulation);
    }
}

static const char TWO_SETS[] =
    "domain: {size: [1, 1], periodic: [x]}\ntime: {end: 0.1, max_dt: 1e-3}\n"
    "materials: {stuff: {density: 1000, youngs_modulus: 1e6, poisson_ratio: 0.3, friction: 0.5, restitution: 0.5}}\n"
    "particles:\n"
    "  it: {kind: grain, material: stuff, diameter: 0.1, place: {points: [[0.2, 0.2], [0.7, 0.2]]}}\n"
    "  other: {kind: grain, material: stuff, diameter: 0.1, place: {points: [[0.2, 0.7]]}}\n";

TEST(a_grain_takes_its_mass_and_energy_from_the_diameter_and_spin_that_are_written) {
    slurry_simulation *simulation = create(TWO_SETS, NULL);
    run_until(simulation, 0.01);
    add_to(simulation, "diameter", 0, 0.1);
    add_to(simulation, "spin", 2, 3);
    add_to(simulation, "position", 0, -7.1);
    run_until(simulation, INFINITY);
    const double mass = 1000 * M_PI * 0.01;
    CHECK_NEAR(monitor(simulation, "it.kinetic_energy") / (2 * mass * 0.01 / 2 * 9 / 2), 1, 1e-5);
    CHECK_NEAR(mean_of(simulation, "it", "position", 0), 0.35, 1e-5);
    CHECK_NEAR(mean_of(simulation, "other", "diameter", 0), 0.1, 1e-7);
    CHECK_NEAR(monitor(simulation, "other.kinetic_energy"), 0, 0);
    slurry_destroy(simulation);
}

// Most of these writes keep the lists of neighbours, and none of them may hide the contact.
TEST(a_grain_that_is_moved_bit_by_bit_meets_the_one_in_its_way) {
    slurry_simulation *simulation = create(TWO_SETS, NULL);
    const double stride = 0.001;
    double height = 0.55;
    add_to(simulation, "position", 1, height - 0.2);
    while (monitor(simulation, "other.kinetic_energy") == 0 && height < 0.7) {
        add_to(simulation, "position", 1, stride);
        height += stride;
        MUST(slurry_step(simulation, &last_error));
    }
    CHECK_NEAR(height, 0.6 + stride / 2, stride);
    slurry_destroy(simulation);
}

TEST(a_force_acts_on_its_own_set_alone) {
    slurry_simulation *simulation = create(TWO_SETS, &(slurry_force){"other", slope, &(double){3}});
    run_until(simulation, INFINITY);
    CHECK_NEAR(mean_of(simulation, "other", "velocity", 0), 0.3, 1e-5);
    CHECK_NEAR(monitor(simulation, "it.kinetic_energy"), 0, 0);
    slurry_destroy(simulation);
}

static void check_refused(slurry_simulation *simulation, const char *name, int component, double value,
                          const char *words) {
    const slurry_array array = read_array(simulation, "other", name);
    if (array.count)
        array.values[component] = value;
    MUST_FAIL(slurry_write(simulation, "other", name, &array, &last_error), SLURRY_BAD_INPUT, words);
    free(array.values);
}

TEST(values_that_no_particle_can_have_are_refused) {
    slurry_simulation *simulation = create(TWO_SETS, NULL);
    check_refused(simulation, "position", 1, 1.01, "outside the domain");
    check_refused(simulation, "velocity", 2, 1, "leaves the plane");
    check_refused(simulation, "spin", 0, 1, "leaves the plane");
    check_refused(simulation, "velocity", 0, NAN, "not finite");
    check_refused(simulation, "diameter", 0, 0, "not positive");
    check_refused(simulation, "id", 0, 7, "cannot be written");
    MUST_FAIL(slurry_get_grid(simulation, &(slurry_grid){0}, &last_error), SLURRY_BAD_INPUT, "no fluid");
    run_until(simulation, INFINITY);
    CHECK_NEAR(mean_of(simulation, "other", "position", 1), 0.7, 1e-7);
    slurry_destroy(simulation);
}

TEST(tracers_follow_a_flow_that_is_written) {
    slurry_simulation *simulation = create("domain: {size: [1, 1], cells: [8, 8], periodic: [x, y]}\n"
                                           "fluid: {kinematic_viscosity: 0.01}\ntime: {end: 0.1, dt: 0.01}\n"
                                           "particles: {it: {kind: tracer, place: {points: [[0.1, 0.1]]}}}",
                                           NULL);
    run_until(simulation, 0.045);
    const slurry_array velocity = read_array(simulation, "fluid", "velocity_x");
    for (int64_t i = 0; i < velocity.count; i++)
        velocity.values[i] = 2;
    write_array(simulation, "fluid", "velocity_x", velocity);
    add_to(simulation, "position", 1, 0.8);
    run_until(simulation, INFINITY);
    CHECK_NEAR(mean_of(simulation, "it", "position", 0), 0.2, 1e-6);
    CHECK_NEAR(mean_of(simulation, "it", "position", 1), 0.9, 1e-6);
    slurry_destroy(simulation);
}

TEST(a_tracer_shows_the_flow_and_the_place_that_were_written) {
    slurry_simulation *simulation = create("domain: {size: [1, 1], cells: [8, 8], periodic: [x]}\n"
                                           "fluid: {kinematic_viscosity: 0.01}\ntime: {end: 0.1, dt: 0.01}\n"
                                           "particles: {it: {kind: tracer, place: {points: [[0.1, 0.3]]}}}",
                                           NULL);
    CHECK_NEAR(monitor(simulation, "it.kinetic_energy"), 0, 0);
    slurry_grid grid;
    MUST(slurry_get_grid(simulation, &grid, &last_error));
    const slurry_array velocity = read_array(simulation, "fluid", "velocity_x");
    for (int64_t i = 0; i < velocity.count; i++)
        velocity.values[i] = grid.centres[1][i / grid.count[0]];
    write_array(simulation, "fluid", "velocity_x", velocity);
    CHECK_NEAR(mean_of(simulation, "it", "velocity", 0), 0.3, 1e-6);
    add_to(simulation, "position", 1, 0.4);
    CHECK_NEAR(monitor(simulation, "it.kinetic_energy"), 0.7 * 0.7 / 2, 1e-6);
    slurry_destroy(simulation);
}

// The model takes a point's unstrained volume from its mass.
TEST(the_mass_of_a_material_point_is_refused) {
    for (int kind = 0; kind < LENGTH(KINDS); kind++) {
        if (!strstr(KINDS[kind].keys, "mpm"))
            continue;
        slurry_simulation *simulation = create_kind(kind, NULL);
        const slurry_array mass = read_array(simulation, "it", "mass");
        MUST_FAIL(slurry_write(simulation, "it", "mass", &mass, &last_error), SLURRY_BAD_INPUT, "cannot be written");
        free(mass.values);
        slurry_destroy(simulation);
    }
}

TEST(a_write_that_ends_the_run_is_no_bad_input_and_leaves_the_places_to_read) {
    slurry_simulation *simulation =
        create("domain: {size: [1, 1]}\ntime: {end: 0.1, dt: 0.01}\n"
               "particles: {it: {kind: tracer, velocity: [0, sqrt(0.5 - x)], place: {points: [[0.1, 0.3]]}}}",
               NULL);
    add_to(simulation, "position", 0, 0.8);
    MUST_FAIL(slurry_step(simulation, &last_error), SLURRY_NUMERICAL_FAILURE, "not finite");
    CHECK_NEAR(mean_of(simulation, "it", "position", 0), 0.9, 1e-6);
    slurry_destroy(simulation);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_force_of_place_time_and_velocity_moves_the_centre_of_mass_as_newton_says),
        cmocka_unit_test(particles_go_on_from_the_places_and_velocities_that_are_written),
        cmocka_unit_test(reading_changes_no_bit),
        cmocka_unit_test(friction_holds_a_pushed_box_up_to_coulombs_limit),
        cmocka_unit_test(a_grain_takes_its_mass_and_energy_from_the_diameter_and_spin_that_are_written),
        cmocka_unit_test(a_grain_that_is_moved_bit_by_bit_meets_the_one_in_its_way),
        cmocka_unit_test(a_force_acts_on_its_own_set_alone),
        cmocka_unit_test(values_that_no_particle_can_have_are_refused),
        cmocka_unit_test(tracers_follow_a_flow_that_is_written),
        cmocka_unit_test(a_tracer_shows_the_flow_and_the_place_that_were_written),
        cmocka_unit_test(the_mass_of_a_material_point_is_refused),
        cmocka_unit_test(a_write_that_ends_the_run_is_no_bad_input_and_leaves_the_places_to_read),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
