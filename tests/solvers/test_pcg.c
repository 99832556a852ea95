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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(solves_as_lengths_and_units_change_and_with_an_empty_rank),
                                       cmocka_unit_test(each_end_has_its_reason_and_none_spoils_the_next_solve)};
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
