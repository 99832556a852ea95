// The matrix is a diagonal, spread over six decades, plus one of rank one that ties all ranks together. Once it is
// preconditioned it has two eigenvalues, so conjugate gradients end in two iterations.
#include "solvers/pcg.h"
#include "support/support.h"

#include <math.h>

enum { MOST = 40 };

typedef struct {
    int64_t length;
    double sign;
    double diagonal[MOST], exact[MOST], b[MOST], x[MOST];
} Trial;

static void multiply(void *context, const double x[], double product[]) {
    const Trial *trial = context;
    double sum = 0;
    for (int64_t i = 0; i < trial->length; i++)
        sum += x[i];
    team_sum(&world, &sum, 1);
    for (int64_t i = 0; i < trial->length; i++)
        product[i] = trial->diagonal[i] * x[i] + trial->sign * sum;
}

static PcgSystem pose(Trial *trial, int64_t length, double size) {
    *trial = (Trial){.length = length, .sign = 1};
    for (int64_t i = 0; i < length; i++) {
        const int64_t key = 2 * (i + (int64_t)MOST * world.rank);
        trial->diagonal[i] = pow(1000, 1 + scramble(key));
        trial->exact[i] = size * scramble(key + 1);
        trial->x[i] = 7;
    }
    multiply(trial, trial->exact, trial->b);
    return (PcgSystem){length, multiply, trial, trial->diagonal, trial->b, trial->x, 1e-11, 100};
}

TEST(solves_as_lengths_and_units_change_and_with_an_empty_rank) {
    Error error = {0};
    Pcg *pcg = pcg_create(&world, &error);
    const int64_t lengths[] = {MOST, MOST, world.rank == 0 ? 9 : MOST, world.rank == 1 ? 0 : 17};
    for (int turn = 0; turn < LENGTH(lengths); turn++) {
        Trial trial;
        const double size = pow(1e-20, turn - 1);
        const PcgResult result = pcg_solve(pcg, pose(&trial, lengths[turn], size));
        assert_int_equal(result.reason, PCG_CONVERGED);
        assert_int_equal(result.iterations, 2);
        CHECK_NEAR(result.residual, 0, 1e-11);
        for (int64_t i = 0; i < trial.length; i++)
            CHECK_NEAR(trial.x[i], trial.exact[i], 1e-9 * size);
    }
    pcg_destroy(pcg);
}

TEST(each_end_has_its_reason_and_none_spoils_the_next_solve) {
    Error error = {0};
    Pcg *pcg = pcg_create(&world, &error);
    Trial trial;
    PcgSystem system = pose(&trial, MOST, 1);
    system.max_iterations = 1;
    const PcgResult cut_short = pcg_solve(pcg, system);
    assert_int_equal(cut_short.reason, PCG_OUT_OF_ITERATIONS);
    assert_true(cut_short.residual > 1e-11);

    system = pose(&trial, MOST, 1);
    trial.sign = -10;
    assert_int_equal(pcg_solve(pcg, system).reason, PCG_BROKE_DOWN);
    assert_int_equal(pcg_solve(pcg, pose(&trial, MOST, NAN)).reason, PCG_BROKE_DOWN);

    const PcgResult nothing = pcg_solve(pcg, pose(&trial, MOST, 0));
    assert_int_equal(nothing.reason, PCG_CONVERGED);
    CHECK_NEAR(fabs(trial.x[0]) + nothing.residual, 0, 0);
    pcg_destroy(pcg);
}

// A chain of unit masses on stiff springs, of which every rank has a whole copy and rank 0 the one that counts.
enum { CHAIN = 400, STIFFNESS = 1000 };

static void multiply_chain(void *context, const double x[], double product[]) {
    (void)context;
    for (int i = 0; i < CHAIN; i++)
        product[i] = x[i] + STIFFNESS * ((i > 0 ? x[i] - x[i - 1] : 0) + (i + 1 < CHAIN ? x[i] - x[i + 1] : 0));
}

static void precondition_chain(void *context, const double residual[], double result[]) {
    (void)context;
    for (int i = 0; i < CHAIN; i++)
        result[i] = residual[i] / (1 + 2 * STIFFNESS);
}

static double energy_in_chain(const double x[]) {
    double product[CHAIN], energy = 0;
    multiply_chain(NULL, x, product);
    for (int i = 0; i < CHAIN; i++)
        energy += x[i] * product[i];
    return energy;
}

// The residual of the smooth part is hidden under that of the rough part.
TEST(a_least_eigenvalue_bounds_the_error_closely_and_copies_follow) {
    Error error = {0};
    Pcg *pcg = pcg_create(&world, &error);
    double exact[CHAIN], b[CHAIN], x[CHAIN];
    for (int i = 0; i < CHAIN; i++)
        exact[i] = 30 * cos(0.02 * i) + scramble(i);
    multiply_chain(NULL, exact, b);
    const int64_t length = world.rank == 0 ? CHAIN : 0;
    const PcgResult result =
        pcg_solve(pcg, (PcgSystem){length, multiply_chain, .b = b, .x = x, .tolerance = 0.03, .max_iterations = CHAIN,
                                   .precondition = precondition_chain, .copies = CHAIN - length,
                                   .least_eigenvalue = 1. / (1 + 2 * STIFFNESS)});
    assert_int_equal(result.reason, PCG_CONVERGED);
    CHECK_NEAR(result.energy, energy_in_chain(x), 1e-9 * result.energy);
    for (int i = 0; i < CHAIN; i++)
        x[i] -= exact[i];
    const double share = sqrt(energy_in_chain(x) / result.energy);
    assert_true(share <= 0.03 && share > 0.003);
    pcg_destroy(pcg);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(solves_as_lengths_and_units_change_and_with_an_empty_rank),
                                       cmocka_unit_test(each_end_has_its_reason_and_none_spoils_the_next_solve),
                                       cmocka_unit_test(a_least_eigenvalue_bounds_the_error_closely_and_copies_follow)};
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
