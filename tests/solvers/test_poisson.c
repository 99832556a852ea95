// Every rank holds the whole of b and x, and judges a solution by a stencil that shares no code with the solvers.
#include "core/memory.h"
#include "solvers/poisson/poisson.h"
#include "support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const double TOLERANCE = 1e-8;

// The ends of an axis, low then high. The first three are the same at both.
static const char *const KINDS[] = {"PP", "NN", "DD", "ND", "DN"};
enum { PERIODIC, NEUMANN, DIRICHLET, SYMMETRIC_KIND_COUNT, KIND_COUNT = LENGTH(KINDS) };

// Extents of 1 and 2, odd and prime ones, one layer per rank, and fewer rows than ranks, which leaves pencils empty.
static const int64_t SMALL_SIZES[][3] = {{1, 1},    {2, 2},    {1, 8},    {8, 1},    {3, 4},    {7, 5},   {1, 1, 1},
                                         {2, 2, 2}, {1, 1, 8}, {8, 1, 2}, {2, 8, 1}, {4, 3, 2}, {3, 5, 4}};
// Rows that span several registers, with and without a tail.
static const int64_t LARGE_SIZES[][3] = {{32, 16}, {37, 19}, {16, 18, 8}, {19, 17, 9}};

typedef struct {
    Layout layout;
    int kinds[3];
    PoissonSettings settings;
} Case;

typedef struct {
    bool solved;
    PoissonResult result;
    Error error;
} Outcome;

// The names in a case's pressure.solver; the first is auto.
static const char *method_name(int method) {
    return POISSON_OPTIONS[0].choice(method);
}

static int method_named(const char *name) {
    for (int method = 0; method_name(method); method++)
        if (strcmp(method_name(method), name) == 0)
            return method;
    fail_at(__FILE__, __LINE__, "there is no method %s", name);
}

// The digits of `mix` in base `kind_count` are the axes' kinds.
static Case case_create(int method, Layout layout, int mix, int kind_count) {
    Case c = {.layout = layout,
              .settings = {.solver = method, .tolerance = TOLERANCE, .max_iterations = -1, .omega = NAN}};
    for (int axis = 0; axis < layout.lattice.dim; axis++, mix /= kind_count) {
        c.kinds[axis] = mix % kind_count;
        c.layout.lattice.periodic[axis] = c.kinds[axis] == PERIODIC;
    }
    return c;
}

// On the layout that the method itself asks for, with one kind on every axis.
static Case planned_case(int method, const int64_t cells[3], int kind) {
    Case c = case_create(method, (Layout){sample_lattice(cells, 0)}, kind * (1 + 5 + 25), KIND_COUNT);
    PoissonPlan plan;
    Error error = {0};
    CHECK(poisson_plan(&c.settings, &c.layout.lattice, world.size, &plan, &error), "%s", error.message);
    c.layout = plan.layout;
    return c;
}

static int64_t cell_count(const Case *c) {
    return box_volume(lattice_box(&c->layout.lattice));
}

static bool is_singular(const Case *c) {
    return c->kinds[0] <= NEUMANN && c->kinds[1] <= NEUMANN && c->kinds[2] <= NEUMANN;
}

// The constant that a singular problem cannot see.
static double free_constant(const Case *c, const double *values) {
    double sum = 0;
    for (int64_t n = 0; n < cell_count(c) && is_singular(c); n++)
        sum += values[n];
    return sum / (double)cell_count(c);
}

// Noise, which excites every mode. For the caller to free.
static double *right_hand_side(const Case *c, int64_t series) {
    double *b = ALLOCATE(double, cell_count(c));
    for (int64_t n = 0; n < cell_count(c); n++)
        b[n] = scramble(2 * n + series);
    const double mean = free_constant(c, b);
    for (int64_t n = 0; n < cell_count(c); n++)
        b[n] = (real)(b[n] - mean);
    return b;
}

static double neighbour(const Case *c, const double *x, const int64_t cell[3], int axis, int side) {
    const Box whole = lattice_box(&c->layout.lattice);
    const char end = KINDS[c->kinds[axis]][side];
    int64_t next[3] = {cell[0], cell[1], cell[2]};
    next[axis] += side ? 1 : -1;
    if (end == 'P')
        next[axis] = (next[axis] + whole.high[axis]) % whole.high[axis];
    if (box_contains(whole, next))
        return x[cell_number(whole, next)];
    return (end == 'D' ? -1 : 1) * x[cell_number(whole, cell)];
}

// |b - A x| is within the tolerance of |b|, or a few roundings of |A| |x|. A large constant in x earns no allowance.
static void check_residual(const Case *c, const double *b, const double *x, double tolerance) {
    const Lattice *lattice = &c->layout.lattice;
    const double constant = free_constant(c, x);
    double r_squared = 0, b_squared = 0, x_squared = 0, matrix_norm = 0;
    for (int64_t n = 0, cell[3]; n < cell_count(c); n++) {
        numbered_cell(lattice_box(lattice), n, cell);
        double r = b[n];
        for (int axis = 0; axis < lattice->dim; axis++)
            for (int side = 0; side < 2; side++)
                r += (neighbour(c, x, cell, axis, side) - x[n]) / (lattice->spacing[axis] * lattice->spacing[axis]);
        r_squared += r * r;
        b_squared += b[n] * b[n];
        x_squared += (x[n] - constant) * (x[n] - constant);
    }
    for (int axis = 0; axis < lattice->dim; axis++)
        matrix_norm += 4 / (lattice->spacing[axis] * lattice->spacing[axis]);
    const double allowed = tolerance * sqrt(b_squared) + 8 * REAL_EPSILON * matrix_norm * sqrt(x_squared);
    CHECK(isfinite(allowed) && sqrt(r_squared) <= allowed, "the residual is %g, above %g, for a right-hand side of %g",
          sqrt(r_squared), allowed, sqrt(b_squared));
}

// The block must outlive the solver.
static Poisson *create_solver(const Case *c, Block *block) {
    describe_case("%s on %s, ends %s %s %s, omega %g", method_name(c->settings.solver), layout_text(&c->layout).text,
                  KINDS[c->kinds[0]], KINDS[c->kinds[1]], c->layout.lattice.dim == 3 ? KINDS[c->kinds[2]] : "",
                  c->settings.omega);
    *block = block_create(&c->layout, world.rank, 1);
    PoissonProblem problem = {.block = block};
    for (int axis = 0; axis < 3; axis++)
        for (int side = 0; side < 2; side++)
            problem.boundaries[axis][side] = KINDS[c->kinds[axis]][side] == 'D' ? POISSON_DIRICHLET : POISSON_NEUMANN;
    Error error = {0};
    Poisson *poisson = poisson_create(&world, &problem, &c->settings, &error);
    CHECK(poisson, "%s", error.message);
    return poisson;
}

// This rank's part of a whole field. The halo and the padding hold rubbish, which no solver may take in.
static real *scatter(const Block *block, const double *whole) {
    real *array = block_allocate(block, sizeof(real));
    for (ptrdiff_t i = 0; i < block->length; i++)
        array[i - block->lead] = 1000;
    for (int64_t n = 0, cell[3]; n < box_volume(block->box); n++) {
        numbered_cell(block->box, n, cell);
        array[block_index(block, cell)] = (real)whole[cell_number(lattice_box(&block->layout.lattice), cell)];
    }
    return array;
}

// Leaves the whole solution in x, which may also be the guess. If the solver reports success, that is checked.
static Outcome solve(const Case *c, Poisson *poisson, const Block *block, const double *b, const double *guess,
                     double *x) {
    real *values = scatter(block, b), *start = guess ? scatter(block, guess) : NULL;
    Outcome outcome = {0};
    outcome.solved = poisson_solve(poisson, (PoissonSystem){values, start}, &outcome.result, &outcome.error);
    memset(x, 0, (size_t)cell_count(c) * sizeof(double));
    for (int64_t n = 0, cell[3]; n < box_volume(block->box); n++) {
        numbered_cell(block->box, n, cell);
        x[cell_number(lattice_box(&c->layout.lattice), cell)] = values[block_index(block, cell)];
    }
    team_sum(&world, x, (int)cell_count(c));
    if (outcome.solved)
        check_residual(c, b, x, c->settings.solver <= method_named("fft") ? 0 : c->settings.tolerance);
    block_free(block, values, sizeof(real));
    block_free(block, start, sizeof(real));
    return outcome;
}

// One solve from zero by a new solver. Frees b.
static Outcome attempt(const Case *c, double *b) {
    Block block;
    Poisson *poisson = create_solver(c, &block);
    double *x = ALLOCATE(double, cell_count(c));
    const Outcome outcome = solve(c, poisson, &block, b, NULL, x);
    poisson_destroy(poisson);
    free(x);
    free(b);
    return outcome;
}

// Returns the number of iterations.
static int64_t check_solves(Case c) {
    const Outcome outcome = attempt(&c, right_hand_side(&c, 0));
    CHECK(outcome.solved, "%s", outcome.error.message);
    return outcome.result.iterations;
}

static Layouts layouts_of(const int64_t cells[3]) {
    const Lattice lattice = sample_lattice(cells, 0);
    return all_layouts(&lattice, world.size, false);
}

static int mix_count(const int64_t cells[3], int kind_count) {
    return kind_count * kind_count * (cells[2] ? kind_count : 1);
}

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

// The methods after fft.
static int first_iterative(void) {
    return method_named("fft") + 1;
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
        Block block;
        Poisson *poisson = create_solver(&c, &block);
        double *b = right_hand_side(&c, 0), *other = right_hand_side(&c, 1), *x = ALLOCATE(double, cell_count(&c));
        const Outcome cold = solve(&c, poisson, &block, b, NULL, x), warm = solve(&c, poisson, &block, b, x, x);
        const Outcome misled = solve(&c, poisson, &block, other, x, x);
        CHECK(cold.solved && warm.solved && misled.solved, "%s%s%s", cold.error.message, warm.error.message,
              misled.error.message);
        CHECK(warm.result.iterations < cold.result.iterations || cold.result.iterations == 1, "the guess was no help");
        poisson_destroy(poisson);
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
    for (int method = first_iterative(); method_name(method); method++)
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
    for (int method = first_iterative(); method_name(method); method++)
        for (int kind = PERIODIC; kind <= NEUMANN; kind++) {
            const Case c = planned_case(method, (int64_t[3]){6, 8}, kind);
            double *b = right_hand_side(&c, 0);
            b[0] += 0.01;
            const Outcome outcome = attempt(&c, b);
            assert_false(outcome.solved);
            CHECK_ERROR(&outcome.error, STATUS_NUMERICAL, "no solution");
        }
}

TEST(running_out_of_iterations_is_an_error) {
    static const char *const NAMES[] = {"pcg_ic", "pcg_jacobi", "cg", "sor", "gauss_seidel", "jacobi"};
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

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(fft_solves_every_mix_of_ends_on_every_layout),
        cmocka_unit_test(fft_solves_every_mix_of_ends_with_long_rows),
        cmocka_unit_test(iterative_methods_solve_every_mix_of_ends),
        cmocka_unit_test(iterative_methods_solve_on_every_layout),
        cmocka_unit_test(every_method_solves_again_from_any_guess),
        cmocka_unit_test(a_zero_right_hand_side_needs_no_iterations),
        cmocka_unit_test(red_black_sweeps_converge_on_odd_periodic_axes),
        cmocka_unit_test(sor_picks_a_factor_near_the_best),
        cmocka_unit_test(a_right_hand_side_that_is_not_finite_is_an_error_that_names_the_cell),
        cmocka_unit_test(a_net_source_in_a_sealed_box_is_an_error),
        cmocka_unit_test(running_out_of_iterations_is_an_error),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
