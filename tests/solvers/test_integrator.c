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
    real *const registers[REGISTER_COUNT] = {equation->registers[0], equation->registers[1], equation->registers[2],
                                             equation->registers[3]};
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

// From NULL to NULL.
static const Integrator *next_with_stages(const Integrator *previous) {
    for (int index = previous ? (int)(previous - integrator_at(0)) + 1 : 0; integrator_at(index); index++)
        if (integrator_at(index)->stage_count)
            return integrator_at(index);
    return NULL;
}

// Nonlinear and dependent on time, so that every order condition counts. The solution is 1 / (1 - i (t + t^2 / 2)).
static double complex riccati(const Equation *equation, double complex u) {
    return I * (1 + equation->time) * u * u;
}

TEST(each_integrator_converges_at_its_order) {
    for (const Integrator *integrator = NULL; (integrator = next_with_stages(integrator));) {
        describe_case("%s", integrator->name);
        // Few enough steps that the error stays well above round-off in single precision.
        const int steps = 128 >> integrator->order;
        double errors[2];
        for (int level = 0; level < 2; level++) {
            const int count = steps << level;
            errors[level] = cabs(integrate(integrator, (Equation){riccati}, 2.0 / count, count) - 1 / (1 - 4.0 * I));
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
    for (const Integrator *integrator = NULL; (integrator = next_with_stages(integrator));) {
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
    for (const Integrator *integrator = NULL; (integrator = next_with_stages(integrator));) {
        describe_case("%s", integrator->name);
        CHECK(gain(integrator, 1.01 * integrator->real_limit, 0) > 1, "the real limit could be higher");
        CHECK(gain(integrator, 0, 1.01 * integrator->imaginary_limit) > 1, "the imaginary limit could be higher");
        if (integrator->growth > 0)
            CHECK_NEAR(gain(integrator, 0, 0.5), 1 + integrator->growth * pow(0.25, integrator->order),
                       16 * REAL_EPSILON);
    }
}

TEST(stages_use_only_the_registers_that_a_model_allocates) {
    for (const Integrator *integrator = NULL; (integrator = next_with_stages(integrator));) {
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
    for (const Integrator *integrator = NULL; (integrator = next_with_stages(integrator));) {
        Error error = {0};
        int calls = 0;
        assert_false(integrator_advance(integrator, count_and_fail, &calls, (Step){0, 1, 1}, &error));
        assert_int_equal(calls, 1);
    }
}

TEST(each_scheme_has_its_bit_in_its_family) {
    for (int index = 0; integrator_at(index); index++)
        CHECK(integrator_at(index)->family & 1U << index, "%s is out of place", integrator_name(index));
}

static const Integrator *only_scheme_of(unsigned family) {
    return integrator_at(__builtin_ctz(family));
}

TEST(the_error_estimate_is_that_of_a_third_order_step) {
    double estimates[2];
    for (int level = 0; level < 2; level++) {
        Equation equation = {riccati, .registers = {{1}}};
        const double dt = 0.05 * (1 + level);
        integrator_advance(only_scheme_of(INTEGRATORS_ADAPTIVE), perform, &equation, (Step){0, dt, dt}, &(Error){0});
        estimates[level] = hypot(equation.registers[REGISTER_ERROR][0], equation.registers[REGISTER_ERROR][1]);
    }
    CHECK_NEAR(log2(estimates[1] / estimates[0]), 4, 0.25);
}

// A model that can take no attempt longer than a given one, and notes how far it has come.
typedef struct {
    double longest, reached;
    int undone;
} Fussy;

static bool do_nothing(void *model, const Stage *stage, double dt, Step span, Error *error) {
    (void)model, (void)stage, (void)dt, (void)span, (void)error;
    return true;
}

static void begin(void *self, Step attempt) {
    Fussy *model = self;
    CHECK_NEAR(attempt.start, model->reached, 0);
    model->reached = attempt.end;
}

static void undo(void *self, Step attempt) {
    Fussy *model = self;
    model->reached = attempt.start;
    model->undone++;
}

static double judge(void *self, Step attempt) {
    const double ratio = attempt.dt / ((const Fussy *)self)->longest;
    return ratio > 1 ? NAN : pow(ratio, 4);
}

TEST(attempts_cover_the_step_exactly_or_fail_where_they_stop) {
    const Dynamics dynamics = {do_nothing, NULL, begin, undo, judge, judge};
    for (unsigned family = INTEGRATORS_IMPLICIT; family <= INTEGRATORS_ADAPTIVE; family *= 2) {
        Fussy model = {0.013, 0.1}, hopeless = {0, 0.1};
        Error error = {0};
        const Step step = {0.1, 0.6, 0.7};
        assert_true(integrator_step(only_scheme_of(family), &dynamics, &model, &(StepControl){0}, step, &error));
        CHECK(model.reached == 0.7 && model.undone > 0, "it ends at %.17g", model.reached);
        assert_false(integrator_step(only_scheme_of(family), &dynamics, &hopeless, &(StepControl){0}, step, &error));
        CHECK(hopeless.reached == 0.1 && error.status == STATUS_NUMERICAL, "it ends at %.17g", hopeless.reached);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_integrator_converges_at_its_order),
        cmocka_unit_test(each_integrator_is_stable_within_its_limits),
        cmocka_unit_test(the_stated_limits_and_growth_are_sharp),
        cmocka_unit_test(stages_use_only_the_registers_that_a_model_allocates),
        cmocka_unit_test(a_failed_stage_ends_the_step),
        cmocka_unit_test(each_scheme_has_its_bit_in_its_family),
        cmocka_unit_test(the_error_estimate_is_that_of_a_third_order_step),
        cmocka_unit_test(attempts_cover_the_step_exactly_or_fail_where_they_stop),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
