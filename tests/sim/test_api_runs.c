// Whole runs from a calling program: their errors, their files, and several of them beside the caller's own PETSc.
#include "io/file.h"
#include "sim/caller.h"

#include <ftw.h>
#include <locale.h>
#include <petscsys.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

static const char CAVITY[] = "domain: {size: [1, 1], cells: [20, 20], boundaries: {y_max: {velocity: [1, 0]}}}\n"
                             "fluid: {kinematic_viscosity: 0.01}\npressure: {solver: pcg_jacobi}\n"
                             "time: {steps: 12, max_dt: 0.01}\noutput: {history: {every_steps: 2}}\n"
                             "particles: {it: {kind: tracer, place: {count: 9}}}";

static Path scratch;

static Path folder(const char *name) {
    return path_format("%s/%s", scratch.text, name);
}

static int count_in_file(const char *run, const char *name, const char *words) {
    size_t length;
    MPI_Barrier(world.comm);
    char *text = file_read(path_format("%s/%s", folder(run).text, name).text, SIZE_MAX, &length, &(Error){0});
    CHECK(text, "%s has no %s", run, name);
    int count = 0;
    for (const char *at = text; (at = strstr(at, words)); at++)
        count++;
    free(text);
    MPI_Barrier(world.comm);
    return count;
}

static void breeze(const slurry_points *at, double *const acceleration[3], void *context) {
    (void)context;
    for (int i = 0; i < at->count; i++)
        acceleration[1][i] = 30 * at->position[0][i] - at->velocity[1][i];
}

static const slurry_force BREEZE = {"fluid", breeze};

static slurry_status open_run(const char *name, const slurry_force *force, slurry_simulation **simulation) {
    const slurry_case source = {.text = CAVITY, .forces = force, .force_count = force != NULL};
    return slurry_create(MPI_COMM_WORLD, &source, &(slurry_output){folder(name).text, .resume = true}, simulation,
                         &last_error);
}

static void take_steps(slurry_simulation *simulation, int count) {
    for (int i = 0; i < count; i++)
        MUST(slurry_step(simulation, &last_error));
}

static void check_refused(slurry_case source, const char *words) {
    slurry_simulation *simulation = (slurry_simulation *)&source;
    MUST_FAIL(
        slurry_create(MPI_COMM_WORLD, &source, &(slurry_output){folder("refused").text}, &simulation, &last_error),
        SLURRY_BAD_INPUT, words);
    CHECK(!simulation && !file_exists(folder("refused").text), "something is left of it");
    assert_int_equal(slurry_check(MPI_COMM_WORLD, &source, 1, false, stdout, NULL), SLURRY_BAD_INPUT);
}

TEST(a_wrong_request_comes_back_as_a_value_and_leaves_nothing) {
    check_refused((slurry_case){0}, "a path or a text");
    check_refused((slurry_case){"nowhere.yaml"}, "nowhere.yaml");
    check_refused((slurry_case){"mine", .text = "domain: {size: [1, 1]}\nflud: {}"}, "mine:2");
    check_refused((slurry_case){.text = CAVITY, &(slurry_force){"air", breeze}, 1}, "only: fluid it");
    check_refused((slurry_case){.text = CAVITY, &(slurry_force){"it", breeze}, 1}, "no mass");
    check_refused((slurry_case){.text = CAVITY, &(slurry_force){"fluid"}, 1}, "a function");
    check_refused((slurry_case){NULL, (const char *[]){"time.max_dt=null"}, 1, .text = CAVITY, &BREEZE, 1}, "max_dt");
    MUST_FAIL(slurry_print_keys(NULL, (slurry_keys_style)3, stdout, &last_error), SLURRY_BAD_INPUT, "style");
    slurry_simulation *simulation;
    MUST_FAIL(slurry_create(MPI_COMM_NULL, &(slurry_case){.text = CAVITY}, NULL, &simulation, &last_error),
              SLURRY_BAD_INPUT, "MPI_COMM_NULL");
    simulation = create(CAVITY, NULL);
    MUST_FAIL(slurry_write_snapshot(simulation, &last_error), SLURRY_BAD_INPUT, "without output");
    slurry_destroy(simulation);
}

TEST(a_run_that_its_caller_finishes_has_each_state_once) {
    slurry_simulation *simulation;
    MUST(open_run("finished", NULL, &simulation));
    MUST(slurry_write_snapshot(simulation, &last_error));
    take_steps(simulation, 2);
    MUST(slurry_write_snapshot(simulation, &last_error));
    MUST(slurry_write_snapshot(simulation, &last_error));
    take_steps(simulation, 2);
    MUST(slurry_write_snapshot(simulation, &last_error));
    MUST(slurry_finish(simulation, &last_error));
    take_steps(simulation, 1);
    assert_int_equal(slurry_get_progress(simulation).steps, 4);
    slurry_destroy(simulation);
    assert_int_equal(count_in_file("finished", "run.json", "\"status\": \"finished\""), 1);
    assert_int_equal(count_in_file("finished", "history.csv", "\n"), 1 + 3);
    assert_int_equal(count_in_file("finished", "fluid.xdmf", "<Time "), 3);
    assert_int_equal(count_in_file("finished", "it.xdmf", "<Time "), 3);
    assert_false(file_exists(folder("finished/snapshots/000003.h5").text));
}

TEST(the_first_output_shows_what_was_written) {
    slurry_simulation *simulation;
    MUST(open_run("written", NULL, &simulation));
    const slurry_array velocity = read_array(simulation, "fluid", "velocity_x");
    for (int64_t i = 0; i < velocity.count; i++)
        velocity.values[i] = scramble(i);
    write_array(simulation, "fluid", "velocity_x", velocity);
    const double energy = monitor(simulation, "fluid.kinetic_energy");
    slurry_destroy(simulation);
    CHECK(energy > 0.01, "the energy is %g", energy);
    assert_int_equal(count_in_file("written", "history.csv", text_exact(energy).text), 1);
    assert_int_equal(count_in_file("written", "run.json", "\"status\": \"stopped\""), 1);
}

TEST(a_pushed_run_resumes_to_the_same_bits_and_only_with_its_force) {
    slurry_simulation *unbroken = create(CAVITY, &BREEZE), *broken;
    run_until(unbroken, INFINITY);
    MUST(open_run("broken", &BREEZE, &broken));
    take_steps(broken, 5);
    MUST(slurry_write_checkpoint(broken, &last_error));
    take_steps(broken, 3);
    slurry_destroy(broken);
    MUST_FAIL(open_run("broken", NULL, &broken), SLURRY_BAD_INPUT, "forces on fluid");
    MUST(open_run("broken", &BREEZE, &broken));
    assert_int_equal(slurry_get_progress(broken).steps, 5);
    run_until(broken, INFINITY);
    CHECK_NEAR(largest_difference(unbroken, broken, "fluid", "velocity"), 0, 0);
    CHECK_NEAR(largest_difference(unbroken, broken, "it", "position"), 0, 0);
    slurry_destroy(unbroken);
    slurry_destroy(broken);
    assert_int_equal(count_in_file("broken", "history.csv", "\n"), 1 + 7);
}

TEST(a_finished_run_that_is_resumed_and_finished_again_has_each_state_once) {
    for (int round = 0; round < 3; round++) {
        slurry_simulation *simulation;
        MUST(open_run("twice", NULL, &simulation));
        take_steps(simulation, round ? 0 : 3);
        if (round == 2) {
            MUST(slurry_write_checkpoint(simulation, &last_error));
            MUST(slurry_write_snapshot(simulation, &last_error));
        }
        MUST(slurry_finish(simulation, &last_error));
        slurry_destroy(simulation);
        assert_int_equal(count_in_file("twice", "run.json", "\"status\": \"finished\""), 1 + round);
        assert_int_equal(count_in_file("twice", "history.csv", "\n"), 1 + 3);
        assert_int_equal(count_in_file("twice", "fluid.xdmf", "<Time "), 2);
        assert_false(file_exists(folder("twice/snapshots/000002.h5").text));
    }
}

TEST(a_snapshot_that_came_after_the_checkpoint_leaves_the_index_with_its_file) {
    slurry_simulation *simulation;
    MUST(open_run("late", NULL, &simulation));
    take_steps(simulation, 3);
    MUST(slurry_write_checkpoint(simulation, &last_error));
    MUST(slurry_write_snapshot(simulation, &last_error));
    slurry_destroy(simulation);
    MUST(open_run("late", NULL, &simulation));
    slurry_destroy(simulation);
    assert_false(file_exists(folder("late/snapshots/000001.h5").text));
    assert_int_equal(count_in_file("late", "fluid.xdmf", "000001.h5"), 0);
}

TEST(a_snapshot_that_fails_to_replace_another_costs_no_earlier_one) {
    const Path obstacle = path_partial(folder("retried/snapshots/000001.h5").text);
    slurry_simulation *simulation;
    MUST(open_run("retried", NULL, &simulation));
    take_steps(simulation, 3);
    MUST(slurry_write_snapshot(simulation, &last_error));
    CHECK(world.rank > 0 || file_make_folder(obstacle.text, &(Error){0}), "cannot make a folder");
    MUST_FAIL(slurry_write_snapshot(simulation, &last_error), SLURRY_RESOURCE_FAILURE, "000001.h5");
    if (world.rank == 0)
        remove(obstacle.text);
    MUST(slurry_write_snapshot(simulation, &last_error));
    slurry_destroy(simulation);
    assert_int_equal(count_in_file("retried", "fluid.xdmf", "000001.h5"),
                     count_in_file("retried", "fluid.xdmf", "000000.h5"));
}

TEST(a_first_output_that_cannot_be_written_fails_the_first_step) {
    slurry_simulation *simulation;
    MUST(open_run("blocked", NULL, &simulation));
    CHECK(world.rank > 0 || file_write(folder("blocked/snapshots").text, "", 0, &(Error){0}), "cannot write");
    MUST_FAIL(slurry_step(simulation, &last_error), SLURRY_RESOURCE_FAILURE, "step 0");
    assert_int_equal(slurry_get_progress(simulation).steps, 0);
    CHECK_NEAR(monitor(simulation, "it.count"), 9, 0);
    slurry_destroy(simulation);
    assert_int_equal(count_in_file("blocked", "run.json", "\"status\": \"failed\""), 1);
}

static slurry_simulation *create_on(MPI_Comm comm, const char *const petsc_arguments[2]) {
    slurry_simulation *simulation;
    const slurry_case source = {.petsc_arguments = petsc_arguments, petsc_arguments ? 2 : 0, CAVITY};
    MUST(slurry_create(comm, &source, NULL, &simulation, &last_error));
    return simulation;
}

// The first rank alone has started PETSc when all of them want it, and is the last to let go of it.
TEST(simulations_on_overlapping_ranks_come_and_go_in_any_order) {
    for (int starts_alone = 0; starts_alone < 2; starts_alone++) {
        slurry_simulation *all = starts_alone ? NULL : create_on(MPI_COMM_WORLD, NULL);
        slurry_simulation *alone = world.rank == 0 ? create_on(MPI_COMM_SELF, NULL) : NULL;
        all = all ? all : create_on(MPI_COMM_WORLD, NULL);
        for (int step = 0; step < 12; step++) {
            take_steps(all, 1);
            take_steps(alone, alone && step < 6);
        }
        const double energy = monitor(all, "fluid.kinetic_energy");
        slurry_destroy(all);
        if (alone) {
            run_until(alone, INFINITY);
            CHECK_NEAR(monitor(alone, "fluid.kinetic_energy") / energy, 1, 1e-5);
        }
        slurry_destroy(alone);
    }
}

TEST(the_caller_may_own_petsc_and_each_simulation_has_its_own_options) {
    PetscBool is_so;
    PETSC_COMM_WORLD = MPI_COMM_WORLD;
    assert_int_equal(PetscInitializeNoArguments(), 0);
    assert_int_equal(PetscOptionsSetValue(NULL, "-ksp_max_it", "1"), 0);
    slurry_simulation *plain = create_on(MPI_COMM_WORLD, NULL);
    slurry_simulation *stronger = create_on(MPI_COMM_WORLD, (const char *[]){"-pc_type", "gamg"});
    take_steps(plain, 1);
    take_steps(stronger, 1);
    CHECK(monitor(stronger, "pressure.iterations") < monitor(plain, "pressure.iterations") / 2, "no fewer iterations");
    slurry_destroy(plain);
    slurry_destroy(stronger);
    assert_int_equal(PetscOptionsHasName(NULL, NULL, "-pc_type", &is_so), 0);
    assert_false(is_so);
    assert_int_equal(PetscFinalized(&is_so), 0);
    assert_false(is_so);
    assert_int_equal(PetscFinalize(), 0);
}

static void compile_locale(Path source, Path target) {
    char *const words[] = {(char[]){"localedef"}, (char[]){"-ci"}, source.text, (char[]){"--quiet"}, target.text, NULL};
    pid_t child;
    if (posix_spawnp(&child, words[0], NULL, NULL, words, environ) == 0)
        waitpid(child, NULL, 0);
}

// No locale with a decimal comma need be installed, so the test makes its own, and is skipped where it cannot.
TEST(a_decimal_comma_in_the_callers_locale_changes_nothing) {
    static const char SOURCE[] = "LC_NUMERIC\ndecimal_point \",\"\nthousands_sep \"\"\ngrouping -1\nEND LC_NUMERIC\n";
    if (world.rank == 0 && file_write(folder("comma.txt").text, SOURCE, strlen(SOURCE), &(Error){0}))
        compile_locale(folder("comma.txt"), folder("comma"));
    MPI_Barrier(world.comm);
    setenv("LOCPATH", scratch.text, 1);
    if (!setlocale(LC_NUMERIC, "comma"))
        skip();
    slurry_simulation *simulation;
    MUST(open_run("localised", NULL, &simulation));
    run_until(simulation, INFINITY);
    const double time = slurry_get_progress(simulation).time;
    slurry_destroy(simulation);
    assert_string_equal(text_format("%.1f", 0.5).text, "0,5");
    setlocale(LC_NUMERIC, "C");
    CHECK_NEAR(time, 0.12, 1e-12);
    assert_int_equal(count_in_file("localised", "history.csv", "\n2,0.02,0.01,"), 1);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_request_comes_back_as_a_value_and_leaves_nothing),
        cmocka_unit_test(a_run_that_its_caller_finishes_has_each_state_once),
        cmocka_unit_test(the_first_output_shows_what_was_written),
        cmocka_unit_test(a_pushed_run_resumes_to_the_same_bits_and_only_with_its_force),
        cmocka_unit_test(simulations_on_overlapping_ranks_come_and_go_in_any_order),
        cmocka_unit_test(the_caller_may_own_petsc_and_each_simulation_has_its_own_options),
        cmocka_unit_test(a_decimal_comma_in_the_callers_locale_changes_nothing),
        cmocka_unit_test(a_finished_run_that_is_resumed_and_finished_again_has_each_state_once),
        cmocka_unit_test(a_snapshot_that_came_after_the_checkpoint_leaves_the_index_with_its_file),
        cmocka_unit_test(a_snapshot_that_fails_to_replace_another_costs_no_earlier_one),
        cmocka_unit_test(a_first_output_that_cannot_be_written_fails_the_first_step),
    };
    slurry_simulation *too_early;
    if (slurry_create(MPI_COMM_WORLD, &(slurry_case){.text = CAVITY}, NULL, &too_early, NULL) != SLURRY_BAD_INPUT)
        return EXIT_FAILURE;
    support_start();
    scratch = path_format("/tmp/slurry-api-XXXXXX");
    CHECK(world.rank > 0 || mkdtemp(scratch.text), "cannot make a folder");
    MPI_Bcast(scratch.text, sizeof scratch.text, MPI_CHAR, 0, world.comm);
    const int failures = cmocka_run_group_tests(tests, NULL, NULL);
    if (world.rank == 0)
        nftw(scratch.text, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    return support_finish(failures);
}
