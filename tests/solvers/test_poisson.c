// Every method on plain boxes.
#include "core/memory.h"
#include "solvers/poisson_case.h"

#include <math.h>
#include <stdlib.h>

// Rows that span several registers, with and without a tail.
static const int64_t LARGE_SIZES[][3] = {{32, 16}, {37, 19}, {16, 18, 8}, {19, 17, 9}};

TEST(fft_solves_every_mix_of_ends_on_every_layout) {
    for (int size = 0; size < LENGTH(SMALL_SIZES); size++) {
        const Layouts layouts = layouts_of(SMALL_SIZES[size]);
        for (int i = 0; i < layouts.count; i++)
            for (int mix = 0; mix < mix_count(SMALL_SIZES[size], KIND_COUNT); mix++)
                check_solves(case_create(method_named("fft"), layouts.at[i], mix, KIND_COUNT));
    }
}

// The layouts take turns.
static void check_every_mix(int method, const int64_t cells[3], int kind_count) {
    const Layouts layouts = layouts_of(cells);
    CHECK(layouts.count > 0, "the lattice is too small for %d ranks", world.size);
    for (int mix = 0; mix < mix_count(cells, kind_count); mix++)
        check_solves(case_create(method, layouts.at[(mix + mix / kind_count) % layouts.count], mix, kind_count));
}

TEST(fft_solves_every_mix_of_ends_with_long_rows) {
    for (int size = 0; size < LENGTH(LARGE_SIZES); size++)
        check_every_mix(method_named("fft"), LARGE_SIZES[size], KIND_COUNT);
}

// Every pair of ends comes to the stretched axis, while those of the others take turns.
static void check_stretched_axes(const int64_t cells[3], int *turn) {
    const Layouts layouts = layouts_of(cells);
    for (int i = 0; i < layouts.count; i++)
        for (int axis = 0, digit = 1; axis < layouts.at[i].lattice.dim; axis++, digit *= KIND_COUNT)
            for (int kind = 0; kind < KIND_COUNT; kind++, ++*turn) {
                const int others = *turn * 38 / 3, mix = others + (kind - others / digit % KIND_COUNT) * digit;
                check_solves(
                    stretched(case_create(method_named("fft"), layouts.at[i], mix, KIND_COUNT), axis, 2, *turn % 2));
            }
}

TEST(fft_solves_with_any_one_axis_stretched) {
    int turn = 0;
    for (int size = 0; size < LENGTH(SMALL_SIZES); size++)
        check_stretched_axes(SMALL_SIZES[size], &turn);
    check_stretched_axes((int64_t[3]){37, 19}, &turn);
    if (world.size <= 2)
        check_stretched_axes((int64_t[3]){17, 10, 9}, &turn);
}

TEST(two_stretched_axes_take_an_iterative_method) {
    for (int method = 0; method_name(method); method++) {
        const Case c =
            stretched(stretched(planned_case(method, (int64_t[3]){6, 8}, NEUMANN_DIRICHLET), 0, 1, true), 1, 1, false);
        PoissonPlan plan;
        Error error = {0};
        const bool planned = poisson_plan(&c.settings, &c.layout.lattice, true, world.size, &plan, &error);
        if (method == method_named("fft")) {
            CHECK_ERROR(&error, STATUS_INPUT, "at most one stretched axis");
            continue;
        }
        CHECK(planned && plan.iterative, "%s", error.message);
        check_solves(c);
    }
}

TEST(iterative_methods_solve_every_mix_of_ends) {
    for (int method = first_iterative(); method_name(method); method++) {
        check_every_mix(method, (int64_t[3]){5, 4}, KIND_COUNT);
        check_every_mix(method, (int64_t[3]){4, 3, 5}, SYMMETRIC_KIND_COUNT);
    }
}

// The mixes take turns; every other one is singular.
TEST(iterative_methods_solve_on_every_layout) {
    for (int method = first_iterative(), turn = 0; method_name(method); method++)
        for (int size = 0; size < LENGTH(SMALL_SIZES); size++) {
            const Layouts layouts = layouts_of(SMALL_SIZES[size]);
            for (int i = 0; i < layouts.count; i++, turn++)
                check_solves(case_create(method, layouts.at[i], turn / 2 * 37, turn % 2 ? KIND_COUNT : NEUMANN + 1));
        }
}

TEST(every_method_solves_again_from_any_guess) {
    for (int method = 0; method_name(method); method++) {
        const Case c = planned_case(method, (int64_t[3]){19, 4, 3}, NEUMANN);
        Piece *piece = piece_create(&c);
        const Block *block = &piece->block;
        Poisson *poisson = create_solver(&c, piece);
        double *b = right_hand_side(&c, 0), *other = right_hand_side(&c, 1), *x = ALLOCATE(double, cell_count(&c));
        const Outcome cold = solve(&c, poisson, block, b, NULL, x), warm = solve(&c, poisson, block, b, x, x);
        const Outcome misled = solve(&c, poisson, block, other, x, x);
        CHECK(cold.solved && warm.solved && misled.solved, "%s%s%s", cold.error.message, warm.error.message,
              misled.error.message);
        CHECK(warm.result.iterations < cold.result.iterations || cold.result.iterations == 1, "the guess was no help");
        poisson_destroy(poisson);
        piece_destroy(piece);
        free(b);
        free(other);
        free(x);
    }
}

TEST(a_zero_right_hand_side_needs_no_iterations) {
    for (int method = first_iterative(); method_name(method); method++) {
        const Case c = planned_case(method, (int64_t[3]){6, 8}, NEUMANN);
        const Outcome outcome = attempt(&c, ALLOCATE(double, cell_count(&c)));
        CHECK(outcome.solved && outcome.result.iterations == 0, "%s", outcome.error.message);
    }
}

// There the chequerboard does not close: two cells of one colour meet at the seam.
TEST(red_black_sweeps_converge_on_odd_periodic_axes) {
    static const int64_t SIZES[][3] = {{3, 9}, {9, 8}, {3, 3, 3}, {5, 3, 7}};
    for (int size = 0; size < LENGTH(SIZES); size++) {
        check_solves(planned_case(method_named("gauss_seidel"), SIZES[size], PERIODIC));
        Case c = planned_case(method_named("sor"), SIZES[size], PERIODIC);
        check_solves(c);
        c.settings.omega = 1.95;
        c.settings.max_iterations = 10000;
        check_solves(c);
    }
}

TEST(sor_picks_a_factor_near_the_best) {
    static const int64_t SIZES[][3] = {{24, 16}, {15, 21}, {10, 8, 12}};
    if (world.size > 2)
        skip(); // sweeps do not depend on the layout, and the scan is long
    for (int size = 0; size < LENGTH(SIZES); size++)
        for (int kind = 0; kind < KIND_COUNT; kind++) {
            Case c = planned_case(method_named("sor"), SIZES[size], kind);
            const int64_t own = check_solves(c);
            int64_t fewest = INT64_MAX;
            double best = NAN;
            for (int hundredths = 130; hundredths <= 196; hundredths += 2) {
                c.settings.omega = hundredths / 100.0;
                const int64_t sweeps = check_solves(c);
                best = sweeps < fewest ? c.settings.omega : best;
                fewest = sweeps < fewest ? sweeps : fewest;
            }
            CHECK((double)own <= 1.25 * (double)fewest, "%d sweeps, but only %d with omega %g", (int)own, (int)fewest,
                  best);
        }
}

TEST(a_right_hand_side_that_is_not_finite_is_an_error_that_names_the_cell) {
    for (int method = 0; method_name(method); method++)
        for (int kind = NEUMANN; kind <= DIRICHLET; kind++) {
            const Case c = planned_case(method, (int64_t[3]){6, 8}, kind);
            double *b = right_hand_side(&c, 0);
            b[4 + 6 * 7] = kind == NEUMANN ? NAN : INFINITY;
            const Outcome outcome = attempt(&c, b);
            assert_false(outcome.solved);
            CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "not finite in cell (4, 7)");
        }
}

TEST(a_net_source_in_a_sealed_box_is_an_error) {
    for (int method = 0; method_name(method); method++)
        for (int kind = PERIODIC; kind <= NEUMANN; kind++) {
            const Case c = planned_case(method, (int64_t[3]){6, 8}, kind);
            double *b = right_hand_side(&c, 0);
            b[0] += 0.01;
            const Outcome outcome = attempt(&c, b);
            assert_false(outcome.solved);
            CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "no solution");
        }
}

TEST(a_net_source_is_taken_out_if_it_is_forgiven) {
    static const double MEAN = -0.125, FORGIVEN[] = {0.12, 0.13, INFINITY};
    for (int method = 0; method_name(method); method++)
        for (int i = 0; i < LENGTH(FORGIVEN); i++) {
            Case c = planned_case(method, (int64_t[3]){6, 8}, NEUMANN);
            double *matched = right_hand_side(&c, 0), *b = right_hand_side(&c, 0);
            for (int64_t n = 0; n < cell_count(&c); n++)
                b[n] += MEAN;
            c.forgiven = FORGIVEN[i];
            c.matched = matched;
            const Outcome outcome = attempt(&c, b);
            CHECK(outcome.solved == (c.forgiven > -MEAN), "forgiving %g: %s", c.forgiven, outcome.error.message);
            CHECK_NEAR(outcome.result.excess, outcome.solved ? 0 : MEAN, 1e-6);
            free(matched);
        }
}

TEST(running_out_of_iterations_is_an_error) {
    static const char *const NAMES[] = {"pcg_multigrid", "pcg_ic", "pcg_jacobi", "cg", "sor", "gauss_seidel", "jacobi"};
    for (int i = 0; i < LENGTH(NAMES); i++) {
        Case c = planned_case(method_named(NAMES[i]), (int64_t[3]){12, 8}, NEUMANN);
        c.settings.max_iterations = 3;
        const Outcome outcome = attempt(&c, right_hand_side(&c, 0));
        assert_false(outcome.solved);
        assert_int_equal(outcome.result.iterations, 3);
        CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "did not converge");
        CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "largest in cell");
    }
}

typedef struct {
    int64_t stop_at, last;
    double residual;
} Listener;

static bool listen_until(void *context, int64_t iteration, double residual) {
    Listener *listener = context;
    CHECK(iteration > listener->last && listener->last < listener->stop_at, "heard iteration %d after %d",
          (int)iteration, (int)listener->last);
    listener->last = iteration;
    listener->residual = residual;
    return iteration < listener->stop_at;
}

TEST(an_observer_hears_the_residual_and_can_stop_a_solve) {
    for (int method = first_iterative(); method_name(method); method++) {
        if (method == method_named("cholesky") || method == method_named("lu"))
            continue; // they are done in one step
        Listener listener = {.stop_at = 2};
        Case c = planned_case(method, (int64_t[3]){24, 16}, DIRICHLET);
        c.observer = (PoissonObserver){listen_until, &listener};
        const Outcome outcome = attempt(&c, right_hand_side(&c, 0));
        // PETSc's default, GMRES, reports once it is committed to the next step, and by the preconditioned norm.
        const bool is_gmres = method == method_named("petsc");
        CHECK(!outcome.solved && listener.last == 2 && outcome.result.iterations <= 2 + is_gmres, "%d iterations",
              (int)outcome.result.iterations);
        CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "was stopped");
        if (!is_gmres)
            CHECK_NEAR(listener.residual / outcome.result.residual, 1, 1e-6);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fft_solves_every_mix_of_ends_on_every_layout),
        cmocka_unit_test(fft_solves_every_mix_of_ends_with_long_rows),
        cmocka_unit_test(fft_solves_with_any_one_axis_stretched),
        cmocka_unit_test(two_stretched_axes_take_an_iterative_method),
        cmocka_unit_test(iterative_methods_solve_every_mix_of_ends),
        cmocka_unit_test(iterative_methods_solve_on_every_layout),
        cmocka_unit_test(every_method_solves_again_from_any_guess),
        cmocka_unit_test(a_zero_right_hand_side_needs_no_iterations),
        cmocka_unit_test(red_black_sweeps_converge_on_odd_periodic_axes),
        cmocka_unit_test(sor_picks_a_factor_near_the_best),
        cmocka_unit_test(a_right_hand_side_that_is_not_finite_is_an_error_that_names_the_cell),
        cmocka_unit_test(a_net_source_in_a_sealed_box_is_an_error),
        cmocka_unit_test(a_net_source_is_taken_out_if_it_is_forgiven),
        cmocka_unit_test(running_out_of_iterations_is_an_error),
        cmocka_unit_test(an_observer_hears_the_residual_and_can_stop_a_solve),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
