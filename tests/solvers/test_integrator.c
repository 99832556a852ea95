#include "core/real.h"
#include "solvers/integrator.h"
#include "support/support.h"

#include <complex.h>
#include <math.h>

// One complex unknown, as two reals in each register.
typedef struct Equation Equation;
struct Equation {
    double complex (*rate)(const Equation *equation, double complex u);
    double complex eigenvalue;
    double time;
    real registers[REGISTER_COUNT][2];
};

static double complex state_of(const Equation *equation) {
    return equation->registers[REGISTER_STATE][0] + I * (double)equation->registers[REGISTER_STATE][1];
}

static bool perform(void *model, const Stage *stage, double dt, Step span, Error *error) {
    (void)error;
    Equation *equation = model;
    const double complex rate = equation->rate(equation, state_of(equation));
    real *const registers[REGISTER_COUNT] = {equation->registers[0], equation->registers[1], equation->registers[2]};
    stage_apply(stage, dt, registers, (real[2]){(real)creal(rate), (real)cimag(rate)}, 2);
    equation->time = span.end;
    return true;
}

// From u = 1 at time 0. Between steps the other registers are free, so they are spoilt.
static double complex integrate(const Integrator *integrator, Equation equation, double dt, int steps) {
    Error error = {0};
    equation.registers[REGISTER_STATE][0] = 1;
    for (int n = 0; n < steps; n++) {
        for (int spare = REGISTER_STATE + 1; spare < REGISTER_COUNT; spare++)
            equation.registers[spare][0] = equation.registers[spare][1] = NAN;
        assert_true(integrator_advance(integrator, perform, &equation, (Step){n * dt, dt, (n + 1) * dt}, &error));
        CHECK_NEAR(equation.time, (n + 1) * dt, 0);
    }
    return state_of(&equation);
}

// Nonlinear and dependent on time, so that every order condition counts. The solution is 1 / (1 - i (t + t^2 / 2)).
static double complex riccati(const Equation *equation, double complex u) {
    return I * (1 + equation->time) * u * u;
}

TEST(each_integrator_converges_at_its_order) {
    for (int index = 0; integrator_at(index); index++) {
        const Integrator *integrator = integrator_at(index);
        describe_case("%s", integrator->name);
        // Few enough steps that the error stays well above round-off in single precision.
        const int steps = 128 >> integrator->order;
        double errors[2];
        for (int level = 0; level < 2; level++) {
            const int count = steps << level;
            errors[level] = cabs(integrate(integrator, (Equation){riccati}, 1.0 / count, count) - 1 / (1 - 1.5 * I));
        }
        CHECK_NEAR(log2(errors[0] / errors[1]), integrator->order, 0.2);
    }
}

static double complex linear(const Equation *equation, double complex u) {
    return equation->eigenvalue * u;
}

// The factor by which one step multiplies |u|^2.
static double gain(const Integrator *integrator, double decay, double frequency) {
    return pow(cabs(integrate(integrator, (Equation){linear, -decay + I * frequency}, 1, 1)), 2);
}

TEST(each_integrator_is_stable_within_its_limits) {
    enum { POINTS = 40 };
    for (int index = 0; integrator_at(index); index++) {
        const Integrator *integrator = integrator_at(index);
        for (int i = 0; i <= POINTS; i++)
            for (int j = 0; i + j <= POINTS; j++) {
                const double decay = integrator->real_limit * i / POINTS;
                const double frequency = integrator->imaginary_limit * j / POINTS;
                const double allowed = 1 + integrator->growth * pow(frequency, 2 * integrator->order);
                CHECK(gain(integrator, decay, frequency) <= allowed + 16 * REAL_EPSILON, "%s grows at -%g + %gi",
                      integrator->name, decay, frequency);
            }
    }
}

TEST(the_stated_limits_and_growth_are_sharp) {
    for (int index = 0; integrator_at(index); index++) {
        const Integrator *integrator = integrator_at(index);
        describe_case("%s", integrator->name);
        CHECK(gain(integrator, 1.01 * integrator->real_limit, 0) > 1, "the real limit could be higher");
        CHECK(gain(integrator, 0, 1.01 * integrator->imaginary_limit) > 1, "the imaginary limit could be higher");
        if (integrator->growth > 0)
            CHECK_NEAR(gain(integrator, 0, 0.5), 1 + integrator->growth * pow(0.25, integrator->order),
                       16 * REAL_EPSILON);
    }
}

TEST(stages_use_only_the_registers_that_a_model_allocates) {
    for (int index = 0; integrator_at(index); index++) {
        const Integrator *integrator = integrator_at(index);
        for (const Stage *stage = integrator->stages; stage < integrator->stages + integrator->stage_count; stage++)
            for (const Update *update = stage->updates; update < stage->updates + stage->update_count; update++)
                CHECK((int)update->target < integrator->register_count &&
                          (int)update->source < integrator->register_count,
                      "%s needs more registers", integrator->name);
    }
}

static bool count_and_fail(void *calls, const Stage *stage, double dt, Step span, Error *error) {
    (void)stage, (void)dt, (void)span;
    ++*(int *)calls;
    return error_set(error, STATUS_NUMERICAL, "the stage failed");
}

TEST(a_failed_stage_ends_the_step) {
    for (int index = 0; integrator_at(index); index++) {
        Error error = {0};
        int calls = 0;
        assert_false(integrator_advance(integrator_at(index), count_and_fail, &calls, (Step){0, 1, 1}, &error));
        assert_int_equal(calls, 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_integrator_converges_at_its_order),
        cmocka_unit_test(each_integrator_is_stable_within_its_limits),
        cmocka_unit_test(the_stated_limits_and_growth_are_sharp),
        cmocka_unit_test(stages_use_only_the_registers_that_a_model_allocates),
        cmocka_unit_test(a_failed_stage_ends_the_step),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
