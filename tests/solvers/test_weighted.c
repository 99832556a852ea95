// Every iterative method on problems with weights, closed faces, fixed cells and sealed regions.
#include "core/memory.h"
#include "solvers/poisson_case.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const Shape *const RANDOM_SHAPES[] = {&ROUGH, &ROUGH_POOL, &DROPLETS};

// Two walls across each of x and y. They make four rooms if both axes are periodic, and nine if neither is. Rooms span
// every even cut into two or four.
static double room_weight(const Case *c, const int64_t cell[3], int axis) {
    const bool is_wall = axis < 2 && (cell[axis] == 1 || cell[axis] == c->layout.lattice.cells[axis] - 3);
    return is_wall ? 0
                   : coarse_weight(1 + 0.5 * scramble(3 * cell_number(lattice_box(&c->layout.lattice), cell) + axis));
}

static const Shape ROOMS = {"rooms", room_weight};
static const int64_t ROOM_SIZES[][3] = {{9, 8}, {8, 9, 3}};

// One passage that runs to and fro along x, so that a label must cross each cut again and again.
static double snake_weight(const Case *c, const int64_t cell[3], int axis) {
    return axis != 1 || cell[0] == (cell[1] % 2 ? c->layout.lattice.cells[0] - 1 : 0);
}

static bool is_first_cell_if_seeded(const Case *c, const int64_t cell[3]) {
    return c->seed && cell[0] == 0 && cell[1] == 0;
}

static const Shape SNAKE = {"snake", snake_weight, is_first_cell_if_seeded};

// The mixes and the shapes take turns; every other mix has no Dirichlet face.
static Case random_case(int method, Layout layout, int turn) {
    return shaped(case_create(method, layout, turn / 2 * 37, turn % 2 ? KIND_COUNT : NEUMANN + 1),
                  *RANDOM_SHAPES[turn % LENGTH(RANDOM_SHAPES)], turn);
}

TEST(every_method_solves_random_problems_on_every_layout) {
    for (int method = first_iterative(), turn = 0; method_name(method); method++)
        for (int size = 0; size < LENGTH(SMALL_SIZES); size++) {
            const Layouts layouts = layouts_of(SMALL_SIZES[size]);
            for (int i = 0; i < layouts.count; i++)
                check_solves(random_case(method, layouts.at[i], turn++));
        }
}

TEST(every_method_solves_random_problems_with_every_mix_of_ends) {
    const Layouts layouts = layouts_of((int64_t[3]){5, 4});
    for (int method = first_iterative(), turn = 0; method_name(method); method++)
        for (int mix = 0; mix < KIND_COUNT * KIND_COUNT; mix++, turn++)
            check_solves(shaped(case_create(method, layouts.at[turn % layouts.count], mix, KIND_COUNT),
                                *RANDOM_SHAPES[mix % LENGTH(RANDOM_SHAPES)], turn));
}

TEST(multigrid_solves_random_problems_with_long_rows) {
    static const int64_t SIZES[][3] = {{37, 19}, {16, 33}, {19, 9, 8}, {33, 2, 9}, {1, 17, 16}};
    for (int size = 0, turn = 0; size < LENGTH(SIZES); size++) {
        const Layouts layouts = layouts_of(SIZES[size]);
        for (int i = 0; i < 12; i++)
            check_solves(random_case(method_named("pcg_multigrid"), layouts.at[i % layouts.count], turn++));
    }
}

TEST(every_method_solves_sealed_rooms_that_span_cuts_and_wrap_round) {
    for (int method = first_iterative(), turn = 0; method_name(method); method++)
        for (int size = 0; size < LENGTH(ROOM_SIZES); size++) {
            const Layouts layouts = layouts_of(ROOM_SIZES[size]);
            // All periodic, and then with a Dirichlet face that anchors some of the rooms.
            for (int mix = PERIODIC; mix <= NEUMANN_DIRICHLET; mix += NEUMANN_DIRICHLET, turn++)
                check_solves(shaped(case_create(method, layouts.at[turn % layouts.count], mix, KIND_COUNT), ROOMS, 0));
        }
}

// Returns their number, once the count and the cells in all agree with a flood fill.
static int64_t check_regions(Case c) {
    int64_t count, *labels = label_regions(&c, &count);
    Piece *piece = piece_create(&c);
    Laplacian matrix = create_matrix(piece);
    CHECK(matrix.sealed.count == count, "%d sealed regions, not %d", (int)matrix.sealed.count, (int)count);
    double surplus = 0;
    for (int64_t region = 0; region < count; region++)
        surplus += matrix.sealed.cells[region];
    for (int64_t n = 0; n < cell_count(&c); n++)
        surplus -= labels[n] >= 0;
    CHECK_NEAR(surplus, 0, 0);
    laplacian_destroy(&matrix);
    piece_destroy(piece);
    free(labels);
    return count;
}

TEST(rooms_and_a_winding_passage_are_counted) {
    // By the kind of the x axis, with y periodic.
    static const int64_t ROOM_COUNTS[KIND_COUNT] = {4, 6, 2, 4, 4};
    for (int size = 0; size < LENGTH(ROOM_SIZES); size++) {
        const Layouts layouts = layouts_of(ROOM_SIZES[size]);
        for (int i = 0; i < layouts.count; i++) {
            for (int kind = 0; kind < KIND_COUNT; kind++)
                assert_int_equal(check_regions(shaped(case_create(0, layouts.at[i], kind, KIND_COUNT), ROOMS, 0)),
                                 ROOM_COUNTS[kind]);
            const Case closed = case_create(0, layouts.at[i], NEUMANN * (1 + 5 + 25), KIND_COUNT);
            assert_int_equal(check_regions(shaped(closed, SNAKE, 0)), 1);
            assert_int_equal(check_regions(shaped(closed, SNAKE, 1)), 0);
        }
    }
}

TEST(sealed_regions_are_those_of_a_flood_fill) {
    static const int64_t SIZES[][3] = {{37, 19}, {8, 2}, {1, 24}, {19, 9, 8}, {2, 2, 9}, {8, 1, 8}};
    int64_t total = 0;
    for (int size = 0, turn = 0; size < LENGTH(SIZES); size++) {
        const Layouts layouts = layouts_of(SIZES[size]);
        for (int i = 0; i < 6 * layouts.count; i++)
            total += check_regions(random_case(0, layouts.at[i / 6], turn++));
    }
    CHECK(total > 50, "the shapes have only %d sealed regions in all", (int)total);
}

// The label of the cell that a 2D error names.
static int64_t named_region(const Case *c, const Error *error) {
    const char *words = strstr(error->message, "cell (");
    CHECK(words, "no cell is named in: %s", error->message);
    char *end;
    int64_t cell[3] = {strtol(words + strlen("cell ("), &end, 10)};
    cell[1] = strtol(end + 1, NULL, 10);
    const Box whole = lattice_box(&c->layout.lattice);
    CHECK(box_contains(whole, cell), "there is no such cell: %s", error->message);
    int64_t count, *labels = label_regions(c, &count);
    const int64_t label = labels[cell_number(whole, cell)];
    free(labels);
    return label;
}

TEST(a_net_source_in_one_sealed_room_is_an_error_that_names_a_cell_of_it) {
    const Layouts layouts = layouts_of(ROOM_SIZES[0]);
    for (int method = first_iterative(); method_name(method); method++) {
        const Case c = shaped(case_create(method, layouts.at[method % layouts.count], PERIODIC, KIND_COUNT), ROOMS, 0);
        int64_t count, *labels = label_regions(&c, &count);
        for (int64_t room = 0; room < count; room++) {
            double *b = right_hand_side(&c, 0);
            // For every other method the remaining rooms share a sink, so that the whole still adds up to zero.
            for (int64_t other = 0; other < count; other++) {
                int64_t n = 0;
                while (labels[n] != other)
                    n++;
                b[n] += other == room ? 0.03 : method % 2 ? -0.01 : 0;
            }
            const Outcome outcome = attempt(&c, b);
            assert_false(outcome.solved);
            CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "no solution");
            assert_int_equal(named_region(&c, &outcome.error), room);
        }
        free(labels);
    }
}

// The cells that take no part hold NaN as well, and are not to blame.
TEST(a_nan_in_a_cell_that_takes_part_is_an_error_that_names_it) {
    for (int method = first_iterative(); method_name(method); method++) {
        const Case c = shaped(planned_case(method, (int64_t[3]){9, 8}, method % KIND_COUNT), ROUGH_POOL, method);
        double *b = right_hand_side(&c, 0);
        int64_t n = 5 * (int64_t)method;
        while (isnan(b[n]))
            n++;
        b[n] = NAN;
        const Outcome outcome = attempt(&c, b);
        assert_false(outcome.solved);
        CHECK_ERROR(&outcome.error, STATUS_NUMERICAL,
                    text_format("not finite in cell (%d, %d)", (int)n % 9, (int)n / 9).text);
    }
}

TEST(a_guess_counts_for_nothing_in_cells_that_take_no_part) {
    for (int method = first_iterative(); method_name(method); method++) {
        const Case c = shaped(planned_case(method, (int64_t[3]){9, 8}, NEUMANN), DROPLETS, 0);
        double *b = right_hand_side(&c, 0), *x = ALLOCATE(double, cell_count(&c));
        CHECK(solve_afresh(&c, b, NULL, x).solved, "the solve from zero failed");
        for (int64_t n = 0; n < cell_count(&c); n++)
            x[n] = isnan(b[n]) ? 1e12 : 0.9 * x[n];
        const Outcome outcome = solve_afresh(&c, b, x, x);
        CHECK(outcome.solved, "%s", outcome.error.message);
        free(b);
        free(x);
    }
}

TEST(fft_refuses_what_is_not_a_plain_box_and_auto_takes_multigrid) {
    Case c = shaped(planned_case(0, (int64_t[3]){9, 8}, NEUMANN), ROUGH, 0);
    PoissonPlan plan;
    Error unplanned = {0}, uncreated = {0};
    assert_true(poisson_plan(&c.settings, &c.layout.lattice, false, world.size, &plan, &unplanned));
    assert_string_equal(plan.method, "pcg_multigrid");
    c.layout = plan.layout;
    check_solves(c);

    c.settings.solver = method_named("fft");
    assert_false(poisson_plan(&c.settings, &c.layout.lattice, false, world.size, &plan, &unplanned));
    CHECK_ERROR(&unplanned, STATUS_INPUT, "only a plain box");
    Piece *piece = piece_create(&c);
    assert_null(poisson_create(&world, &piece->problem, &c.settings, &uncreated));
    CHECK_ERROR(&uncreated, STATUS_INPUT, "only a plain box");
    piece_destroy(piece);
}

static bool is_below_seed(const Case *c, const int64_t cell[3]) {
    return cell[1] < c->seed;
}

// Whole rows fall dry and fill again, and sealed regions come and go.
static void check_renewal(Case c) {
    const Shape shapes[] = {ROUGH_POOL, {"dry rooms", room_weight, is_below_seed}, ROOMS, ROUGH_POOL, {"open"}};
    c = shaped(c, ROUGH_POOL, 99);
    Piece *piece = piece_create(&c);
    Poisson *poisson = create_solver(&c, piece);
    double *x = ALLOCATE(double, cell_count(&c)), *fresh = ALLOCATE(double, cell_count(&c));
    for (int i = 0; i < LENGTH(shapes); i++) {
        c = shaped(c, shapes[i], 3 + i);
        piece_reshape(piece, &c);
        Error error = {0};
        CHECK(poisson_renew(poisson, &error), "%s", error.message);
        double *b = right_hand_side(&c, i);
        const Outcome renewed = solve(&c, poisson, &piece->block, b, NULL, x), anew = solve_afresh(&c, b, NULL, fresh);
        CHECK(renewed.solved && anew.solved, "renewed: %s; new: %s", renewed.error.message, anew.error.message);
        CHECK(renewed.result.iterations == anew.result.iterations &&
                  memcmp(x, fresh, (size_t)cell_count(&c) * sizeof(double)) == 0,
              "the bits differ, after %d and %d iterations", (int)renewed.result.iterations,
              (int)anew.result.iterations);
        free(b);
    }
    poisson_destroy(poisson);
    piece_destroy(piece);
    free(x);
    free(fresh);
}

TEST(a_renewed_solver_gives_the_bits_of_a_new_one) {
    static const int64_t SIZES[][3] = {{19, 16}, {9, 12, 8}};
    for (int method = first_iterative(); method_name(method); method++)
        check_renewal(planned_case(method, (int64_t[3]){5, 8}, method % KIND_COUNT));
    for (int size = 0, turn = 0; size < LENGTH(SIZES); size++) {
        const Layouts layouts = layouts_of(SIZES[size]);
        for (int i = 0; i < layouts.count; i++, turn++)
            check_renewal(random_case(method_named("pcg_multigrid"), layouts.at[i], turn));
    }
}

// With lengths and b in other units. Leaves x in the first ones, and returns the number of iterations.
static int64_t solve_in_units(Case c, double length, double source, double *x) {
    double *b = right_hand_side(&c, 0);
    for (int axis = 0; axis < 3; axis++)
        c.layout.lattice.spacing[axis] *= length;
    for (int64_t n = 0; n < cell_count(&c); n++)
        b[n] = (real)(b[n] * source);
    const Outcome outcome = solve_afresh(&c, b, NULL, x);
    CHECK(outcome.solved, "with b of %g: %s", source, outcome.error.message);
    for (int64_t n = 0; n < cell_count(&c); n++)
        x[n] /= source * length * length;
    free(b);
    return outcome.result.iterations;
}

// The case has no sealed region, whose constant would be free.
static void check_units(Case c) {
    static const double UNITS[][2] = {{1e-9, 1}, {1e9, 1}, {1, 1e-20}, {1, 1e20}, {1e-9, 1e20}, {1e9, 1e-20}};
    double *expected = ALLOCATE(double, cell_count(&c)), *x = ALLOCATE(double, cell_count(&c)), largest = 0;
    const int64_t usual = solve_in_units(c, 1, 1, expected);
    for (int64_t n = 0; n < cell_count(&c); n++)
        largest = fmax(largest, fabs(expected[n]));
    for (int i = 0; i < LENGTH(UNITS); i++) {
        const int64_t iterations = solve_in_units(c, UNITS[i][0], UNITS[i][1], x);
        CHECK(llabs(iterations - usual) <= 1 + usual / 50, "%d iterations with b of %g, but usually %d",
              (int)iterations, UNITS[i][1], (int)usual);
        for (int64_t n = 0; n < cell_count(&c); n++)
            CHECK_NEAR(x[n], expected[n], (10 * c.settings.tolerance + 100 * REAL_EPSILON) * largest);
    }
    free(expected);
    free(x);
}

TEST(results_do_not_depend_on_units) {
    for (int method = 0; method_name(method); method++) {
        check_units(planned_case(method, (int64_t[3]){9, 8}, DIRICHLET));
        if (method >= first_iterative())
            check_units(shaped(planned_case(method, (int64_t[3]){9, 8, 3}, PERIODIC), DROPLETS, 0));
    }
    check_units(planned_case(method_named("pcg_multigrid"), (int64_t[3]){24, 19, 16}, NEUMANN_DIRICHLET));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_method_solves_random_problems_on_every_layout),
        cmocka_unit_test(every_method_solves_random_problems_with_every_mix_of_ends),
        cmocka_unit_test(multigrid_solves_random_problems_with_long_rows),
        cmocka_unit_test(every_method_solves_sealed_rooms_that_span_cuts_and_wrap_round),
        cmocka_unit_test(rooms_and_a_winding_passage_are_counted),
        cmocka_unit_test(sealed_regions_are_those_of_a_flood_fill),
        cmocka_unit_test(a_net_source_in_one_sealed_room_is_an_error_that_names_a_cell_of_it),
        cmocka_unit_test(a_nan_in_a_cell_that_takes_part_is_an_error_that_names_it),
        cmocka_unit_test(a_guess_counts_for_nothing_in_cells_that_take_no_part),
        cmocka_unit_test(fft_refuses_what_is_not_a_plain_box_and_auto_takes_multigrid),
        cmocka_unit_test(a_renewed_solver_gives_the_bits_of_a_new_one),
        cmocka_unit_test(results_do_not_depend_on_units),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
