// Formulas in a case, evaluated by muParser and classed by the variables that they use.
#pragma once

#include "core/error.h"

#include <stddef.h>

// Bit `axis` is that axis's coordinate.
typedef enum {
    USES_X = 1,
    USES_Y = 2,
    USES_Z = 4,
    USES_SPACE = 7,
    USES_TIME = 8,
    USES_ALL = 15,
    // vx, vy, vz and r are variables only in formulas that allow them. Elsewhere they are free names for constants.
    USES_VX = 16,
    USES_VZ = 64,
    USES_VELOCITY = 112,
    USES_DISTANCE = 128,
} Variables;

typedef struct Expression Expression;

// The named constants, and the owner of every expression compiled with them.
typedef struct Scope Scope;

Scope *scope_create(void);
void scope_destroy(Scope *scope);

// Constants may use each other in any order; each is worked out when first needed. `key` names it in errors.
// The strings must outlive the scope.
bool scope_declare(Scope *scope, const char *name, const char *text, const char *key, Error *error);
// Lets expressions call `function` of `data` and one argument by a name. All must outlive the scope.
typedef double Function(void *data, double argument);
bool scope_declare_function(Scope *scope, const char *name, Function *function, void *data, const char *key,
                            Error *error);
// Works out every constant, so that a wrong one is reported even if nothing uses it.
bool scope_resolve(Scope *scope, Error *error);
bool scope_is_used(const Scope *scope, const char *name);
// The declared constant, other than `name` itself, that is spelt most like it; NULL if there is none.
const char *scope_nearest(const Scope *scope, const char *name);

// Returns NULL if the text does not parse, uses a variable outside `allowed`, or is a constant that is not finite.
Expression *expression_compile(Scope *scope, const char *text, unsigned allowed, const char *key, Error *error);

// Walks all that the scope has compiled, from NULL to NULL.
Expression *scope_next_expression(const Scope *scope, const Expression *previous);

double expression_evaluate(Expression *expression, const double position[3], double time);
// For a formula that may use the velocity too, and for one in r.
double expression_evaluate_moving(Expression *expression, const double position[3], const double velocity[3],
                                  double time);
double expression_evaluate_apart(Expression *expression, double distance);
unsigned expression_variables(const Expression *expression);
bool expression_is_zero(const Expression *expression);
const char *expression_key(const Expression *expression);
