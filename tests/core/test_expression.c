#include "core/expression.h"
#include "support/support.h"

#include <math.h>
#include <string.h>

static const double POINT[3] = {2, 3, 5}, TIME = 7;

static Expression *compile(Scope *scope, const char *text) {
    Error error = {0};
    describe_case("%s", text);
    Expression *expression = expression_compile(scope, text, USES_ALL, "key", &error);
    CHECK(expression, "%s", error.message);
    return expression;
}

static double value_of(const char *text) {
    Scope *scope = scope_create();
    const double value = expression_evaluate(compile(scope, text), POINT, TIME);
    scope_destroy(scope);
    return value;
}

static void check_refused(const char *text, unsigned allowed, const char *words) {
    Scope *scope = scope_create();
    Error error = {0};
    describe_case("%s", text);
    CHECK(!expression_compile(scope, text, allowed, "some.key", &error), "it was accepted");
    CHECK_ERROR(&error, STATUS_INPUT, words);
    assert_string_equal(error.key, "some.key");
    scope_destroy(scope);
}

TEST(pi_has_every_digit) {
    CHECK_NEAR(value_of("pi"), M_PI, 0);
}

TEST(powers_bind_as_in_mathematics) {
    CHECK_NEAR(value_of("x**3"), 8, 0);
    CHECK_NEAR(value_of("x^3"), 8, 0);
    CHECK_NEAR(value_of("-x**2"), -4, 0);
    CHECK_NEAR(value_of("3 * x ** -1"), 1.5, 0);
    CHECK_NEAR(value_of("x**y**2"), 512, 0);
}

TEST(each_variable_has_its_own_value) {
    CHECK_NEAR(value_of("x + 1e1*y + 1.e2*z + 1E+3*t"), 7532, 0);
}

TEST(added_functions_work) {
    CHECK_NEAR(value_of("floor (-x/4) + 10*ceil(x/4)"), 9, 0);
    CHECK_NEAR(value_of("mod(-x, z)"), 3, 0);
    CHECK_NEAR(value_of("hypot(y, 4) + pow(x, y)"), 13, 0);
    CHECK_NEAR(value_of("erf(x) + 2*erfc(x)"), 1 + erfc(2), 4 * DBL_EPSILON);
}

TEST(assignment_is_refused_but_comparison_is_not) {
    check_refused("x=7", USES_ALL, "single =");
    check_refused("x <= 1 ? y = 2 : 0", USES_ALL, "single =");
    CHECK_NEAR(value_of("(x == 2) + (y <= 3) + (z >= 5) + (t != 0)"), 4, 0);
}

TEST(commas_belong_in_functions_only) {
    check_refused("1,5", USES_ALL, "comma");
    CHECK_NEAR(value_of("max(1,5)"), 5, 0);
}

TEST(broken_and_infinite_expressions_are_refused) {
    check_refused("", USES_ALL, "cannot read");
    check_refused("sin(x", USES_ALL, "cannot read");
    check_refused("1/0", USES_ALL, "not finite");
    check_refused("1e999", USES_ALL, "not finite");
    check_refused("nan", USES_ALL, "unknown name");
}

TEST(a_fault_early_in_a_long_expression_is_refused_with_its_place) {
    char text[8000] = "1 + 2 @ ";
    memset(text + strlen(text), '1', sizeof text - 100);
    check_refused(text, USES_ALL, "at about character 7");
}

TEST(expressions_are_classed_by_their_variables) {
    Scope *scope = scope_create();
    assert_int_equal(expression_variables(compile(scope, "exp(1) * sqrt(pi)")), 0);
    assert_int_equal(expression_variables(compile(scope, "exp(-t)")), USES_TIME);
    assert_int_equal(expression_variables(compile(scope, "tan(x) * z")), USES_X | USES_Z);
    assert_int_equal(expression_variables(compile(scope, "y * t")), USES_Y | USES_TIME);
    assert_true(expression_is_zero(compile(scope, "1 - 1")));
    assert_false(expression_is_zero(compile(scope, "x")));
    scope_destroy(scope);
    check_refused("z", USES_ALL & ~USES_Z, "2D");
    check_refused("t", 0, "fixed");
}

TEST(constants_use_each_other_in_any_order) {
    Scope *scope = scope_create();
    Error error = {0};
    assert_true(scope_declare(scope, "nu", "1/Re", "constants.nu", &error));
    assert_true(scope_declare(scope, "Re", "2**3", "constants.Re", &error));
    assert_true(scope_declare(scope, "spare", "1", "constants.spare", &error));
    assert_true(scope_resolve(scope, &error));
    CHECK_NEAR(expression_evaluate(compile(scope, "nu * x"), POINT, TIME), 0.25, 0);
    assert_true(scope_is_used(scope, "Re"));
    assert_false(scope_is_used(scope, "spare"));
    assert_null(expression_compile(scope, "2 * spar", 0, "key", &error));
    CHECK_ERROR(&error, STATUS_INPUT, "did you mean 'spare'");
    scope_destroy(scope);
}

TEST(a_cycle_of_constants_is_refused) {
    Scope *scope = scope_create();
    Error error = {0};
    assert_true(scope_declare(scope, "a", "b + 1", "constants.a", &error));
    assert_true(scope_declare(scope, "b", "2 * a", "constants.b", &error));
    assert_false(scope_resolve(scope, &error));
    CHECK_ERROR(&error, STATUS_INPUT, "in terms of itself");
    assert_string_equal(error.key, "constants.a");
    scope_destroy(scope);
}

TEST(a_constant_cannot_take_a_name_in_use) {
    Scope *scope = scope_create();
    Error error = {0};
    assert_false(scope_declare(scope, "t", "1", "constants.t", &error));
    assert_false(scope_declare(scope, "pi", "3", "constants.pi", &error));
    CHECK_ERROR(&error, STATUS_INPUT, "already has a meaning");
    scope_destroy(scope);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(pi_has_every_digit),
        cmocka_unit_test(powers_bind_as_in_mathematics),
        cmocka_unit_test(each_variable_has_its_own_value),
        cmocka_unit_test(added_functions_work),
        cmocka_unit_test(assignment_is_refused_but_comparison_is_not),
        cmocka_unit_test(commas_belong_in_functions_only),
        cmocka_unit_test(broken_and_infinite_expressions_are_refused),
        cmocka_unit_test(a_fault_early_in_a_long_expression_is_refused_with_its_place),
        cmocka_unit_test(expressions_are_classed_by_their_variables),
        cmocka_unit_test(constants_use_each_other_in_any_order),
        cmocka_unit_test(a_cycle_of_constants_is_refused),
        cmocka_unit_test(a_constant_cannot_take_a_name_in_use),
    };
    support_start();
    return support_finish(cmocka_run_group_tests(tests, NULL, NULL));
}
