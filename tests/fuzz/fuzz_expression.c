// The first line is a formula, and the next ones are the constants a, b and c.
#include "fuzz.h"

#include "core/expression.h"
#include "core/real.h"

#include <math.h>

static double halve(void *data, double argument) {
    (void)data;
    return argument / 2;
}

static Expression *compile(Scope *scope, char *text, Error *error) {
    static const char *const NAMES[] = {"a", "b", "c"};
    char *lines[1 + LENGTH(NAMES)] = {0};
    const int count = split_lines(text, lines, LENGTH(lines));
    scope_declare_function(scope, "tide", halve, NULL, "tables.tide", error);
    for (int i = 1; i < LENGTH(lines) && lines[i]; i++)
        scope_declare(scope, NAMES[i - 1], lines[i], NAMES[i - 1], error);
    return scope_resolve(scope, error)
               ? expression_compile(scope, count ? lines[0] : "", USES_ALL | USES_VELOCITY, "key", error)
               : NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length) {
    char *text = copy_as_text(bytes, length);
    Scope *scope = scope_create();
    Error error = {0};
    Expression *formula = compile(scope, text, &error);
    if (judge(formula != NULL, &error)) {
        const double point[3] = {0.5, -2, 3}, value = expression_evaluate(formula, point, 7);
        require(expression_variables(formula) || isfinite(value), "what does not vary is finite");
        const double later = expression_evaluate(formula, point, 8);
        require(expression_variables(formula) & USES_TIME || later == value || isnan(value),
                "only a formula in t changes with the time");
    }
    scope_destroy(scope);
    free(text);
    return 0;
}
