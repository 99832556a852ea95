#include "core/expression.h"

#include "core/memory.h"
#include "core/notation.h"
#include "core/real.h"
#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <muParserDLL.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

enum { TIME = 3, VELOCITY = 4, DISTANCE = 7, VARIABLE_COUNT = 8 };
enum { MAX_LENGTH = 16000 };
enum { MAX_CONSTANT_DEPTH = 100, MAX_NAME_LENGTH = 100 };
// Each that varies keeps a parser.
enum { MAX_FORMULAS = 20000 };
// muParser 2.3.3 prints its message, which may quote most of the text, into 2048 bytes without checking the length.
enum { LONGEST_QUOTED = 1500 };

static const char *const VARIABLE_NAMES[VARIABLE_COUNT] = {"x", "y", "z", "t", "vx", "vy", "vz", "r"};
static const char NAME_CHARACTERS[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_";

struct Expression {
    muParserHandle_t parser; // NULL for a constant
    double constant;
    double variables[VARIABLE_COUNT];
    unsigned uses;
    const char *key;
    Expression *next;
};

typedef struct Constant {
    const char *name, *text, *key;
    const Expression *value;
    bool resolving, used;
    Function *function; // in the place of a value
    void *data;
    struct Constant *next;
} Constant;

struct Scope {
    Arena arena;
    Constant *constants, *last;
    void *index; // of those, as a tree for tsearch()
    Expression *expressions;
    muParserHandle_t parser; // for all values that are fixed, since making one takes longer than using it
    int depth, formula_count;
};

static double modulo(double value, double period) {
    return value - period * floor(value / period);
}

static muParserHandle_t create_parser(void) {
    muParserHandle_t parser = mupCreate(muBASETYPE_FLOAT);
    mupDefineFun1(parser, "floor", floor, true);
    mupDefineFun1(parser, "ceil", ceil, true);
    mupDefineFun1(parser, "erf", erf, true);
    mupDefineFun1(parser, "erfc", erfc, true);
    mupDefineFun2(parser, "pow", pow, true);
    mupDefineFun2(parser, "hypot", hypot, true);
    mupDefineFun2(parser, "mod", modulo, true);
    return parser;
}

Scope *scope_create(void) {
    Scope *scope = ALLOCATE(Scope, 1);
    scope->parser = create_parser();
    Error unused = {0};
    scope_declare(scope, "pi", "3.14159265358979323846", "", &unused);
    return scope;
}

static void keep(void *constant) {
    (void)constant;
}

void scope_destroy(Scope *scope) {
    if (!scope)
        return;
    for (Expression *expression = scope->expressions; expression; expression = expression->next)
        if (expression->parser)
            mupRelease(expression->parser);
    mupRelease(scope->parser);
    tdestroy(scope->index, keep);
    arena_free(&scope->arena);
    free(scope);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Constant *)a)->name, ((const Constant *)b)->name);
}

static Constant *find_constant(const Scope *scope, const char *name) {
    Constant *const *found = tfind(&(Constant){name}, &scope->index, compare_names);
    return found ? *found : NULL;
}

static int find_variable(const char *name, unsigned among) {
    for (int i = 0; i < VARIABLE_COUNT; i++)
        if (among & 1U << i && strcmp(VARIABLE_NAMES[i], name) == 0)
            return i;
    return -1;
}

bool scope_declare(Scope *scope, const char *name, const char *text, const char *key, Error *error) {
    if (!isalpha((unsigned char)name[0]) || name[strspn(name, NAME_CHARACTERS)] != '\0')
        return error_at_key(error, key, "a name for expressions starts with a letter, then has letters, digits and _");
    if (strlen(name) > MAX_NAME_LENGTH)
        return error_at_key(error, key, "a name has at most %d characters", MAX_NAME_LENGTH);
    if (find_variable(name, USES_ALL) >= 0 || find_constant(scope, name))
        return error_at_key(error, key, "'%s' already has a meaning in expressions; choose another name", name);
    Constant *constant = arena_allocate(&scope->arena, 1, sizeof(Constant));
    *constant = (Constant){.name = name, .text = text, .key = key};
    if (!tsearch(constant, &scope->index, compare_names))
        error_abort(STATUS_RESOURCE, "out of memory");
    *(scope->last ? &scope->last->next : &scope->constants) = constant;
    scope->last = constant;
    return true;
}

static bool resolve(Scope *scope, Constant *constant, Error *error) {
    if (constant->value || constant->function)
        return true;
    if (constant->resolving)
        return error_at_key(error, constant->key, "'%s' is defined in terms of itself", constant->name);
    if (scope->depth == MAX_CONSTANT_DEPTH)
        return error_at_key(error, constant->key, "constants nest at most %d deep", MAX_CONSTANT_DEPTH);
    constant->resolving = true;
    scope->depth++;
    constant->value = expression_compile(scope, constant->text, 0, constant->key, error);
    scope->depth--;
    return constant->value != NULL;
}

bool scope_resolve(Scope *scope, Error *error) {
    for (Constant *constant = scope->constants; constant; constant = constant->next)
        if (!resolve(scope, constant, error))
            return false;
    return true;
}

bool scope_is_used(const Scope *scope, const char *name) {
    const Constant *constant = find_constant(scope, name);
    return constant && constant->used;
}

const char *scope_nearest(const Scope *scope, const char *name) {
    Spelling spelling = {.word = name};
    for (const Constant *constant = scope->constants; constant; constant = constant->next)
        if (strcmp(constant->name, name) != 0)
            spelling_consider(&spelling, constant->name);
    return spelling_is_close(&spelling) ? spelling.nearest : NULL;
}

// Before anything has bound the name.
static bool is_built_in(const Scope *scope, const char *name) {
    muParserHandle_t parser = scope->parser;
    bool is_known = false;
    for (int arguments = 1; arguments <= 2; arguments++) {
        mupSetExpr(parser, text_format("%s(1%s)", name, arguments == 2 ? ",1" : "").text);
        mupEval(parser);
        is_known |= !mupError(parser);
    }
    return is_known;
}

bool scope_declare_function(Scope *scope, const char *name, Function *function, void *data, const char *key,
                            Error *error) {
    if (!scope_declare(scope, name, NULL, key, error))
        return false;
    scope->last->function = function;
    scope->last->data = data;
    return !is_built_in(scope, name) ||
           error_at_key(error, key, "'%s' is a built-in function; choose another name", name);
}

// Any other is built in, or left for the parser to refuse.
static void bind_function(const Scope *scope, Expression *expression, const char *name) {
    const Constant *declared = find_constant(scope, name);
    if (declared && declared->function)
        mupDefineFunUserData1(expression->parser, name, declared->function, declared->data, false);
}

static const char *why_not(int variable, unsigned allowed) {
    return !allowed                                                  ? "this value is fixed in space and time"
           : allowed & USES_DISTANCE                                 ? "this is a formula in the distance r"
           : 1U << variable & (USES_Z | USES_VZ) && allowed & USES_X ? "the case is 2D"
                                                                     : "this formula does not take it";
}

static bool bind_variable(Expression *expression, int variable, unsigned allowed, Error *error) {
    const char *name = VARIABLE_NAMES[variable];
    if (!(allowed & 1U << variable))
        return error_at_key(error, expression->key, "%s cannot be used here: %s", name, why_not(variable, allowed));
    expression->uses |= 1U << variable;
    mupDefineVar(expression->parser, name, &expression->variables[variable]);
    return true;
}

// Gives the parser the meaning of one name.
static bool bind_name(Scope *scope, Expression *expression, const char *name, unsigned allowed, Error *error) {
    Constant *constant = find_constant(scope, name);
    const int variable = find_variable(name, USES_ALL | allowed | (allowed & USES_VX && !constant ? USES_VZ : 0));
    if (variable >= 0 && constant)
        return error_at_key(error, expression->key,
                            "'%s' is ambiguous: it is a variable here, and also %s; rename that", name, constant->key);
    if (variable >= 0)
        return bind_variable(expression, variable, allowed, error);
    if (!constant) {
        const char *nearest = scope_nearest(scope, name);
        return nearest ? error_at_key(error, expression->key, "unknown name '%s'; did you mean '%s'?", name, nearest)
                       : error_at_key(error, expression->key, "unknown name '%s'; define it under constants", name);
    }
    if (constant->function)
        return error_at_key(error, expression->key, "'%s' is a table; call it, as in %s(t)", name, name);
    constant->used = true;
    if (!resolve(scope, constant, error))
        return false;
    mupDefineConst(expression->parser, name, constant->value->constant);
    return true;
}

static bool bind_names(Scope *scope, Expression *expression, char *text, unsigned allowed, Error *error) {
    while (*text) {
        if (isdigit((unsigned char)*text)) {
            (void)strtod(text, &text); // skips the e of an exponent
        } else if (isalpha((unsigned char)*text) || *text == '_') {
            char *end = text + strspn(text, NAME_CHARACTERS);
            const char following = *end;
            *end = '\0';
            if (following == '(')
                bind_function(scope, expression, text);
            else if (!bind_name(scope, expression, text, allowed, error))
                return false;
            *end = following;
            text = end;
        } else {
            text++;
        }
    }
    return true;
}

static bool refuse_syntax(const Scope *scope, const Expression *expression, const char *text, Error *error) {
    if (strlen(text) > LONGEST_QUOTED)
        return error_at_key(error, expression->key, "cannot read '%.100s...' at about character %d", text,
                            mupGetErrorPos(expression->parser) + 1);
    const Text token = text_format("%s", mupGetErrorToken(expression->parser));
    const char *nearest = find_constant(scope, token.text) ? NULL : scope_nearest(scope, token.text);
    if (nearest && find_constant(scope, nearest)->function)
        return error_at_key(error, expression->key, "unknown function '%s'; did you mean '%s'?", token.text, nearest);
    return error_at_key(error, expression->key, "cannot read '%.300s': %s", text, mupGetErrorMsg(expression->parser));
}

static bool parse(Scope *scope, Expression *expression, const char *text, unsigned allowed, Error *error) {
    const char *key = expression->key;
    if (strlen(text) > MAX_LENGTH)
        return error_at_key(error, key, "an expression has at most %d characters", MAX_LENGTH);
    const char *fault = notation_find_fault(text);
    if (fault)
        return error_at_key(error, key, "'%.300s' %s", text, fault);

    char *respelt = ALLOCATE(char, strlen(text) + 1);
    notation_respell(text, respelt);
    const bool is_bound = bind_names(scope, expression, respelt, allowed, error);
    if (is_bound)
        mupSetExpr(expression->parser, respelt);
    free(respelt);
    if (!is_bound)
        return false;

    // Syntax errors appear only at the first evaluation.
    int result_count = 0;
    const double *results = mupEvalMulti(expression->parser, &result_count);
    if (mupError(expression->parser))
        return refuse_syntax(scope, expression, text, error);
    if (result_count != 1)
        return error_at_key(error, key, "'%.300s' has a comma outside a function; write decimals with a point", text);
    expression->constant = results[0];
    return true;
}

// Only an expression that varies is left with a parser.
static bool compile(Scope *scope, Expression *expression, const char *text, unsigned allowed, Error *error) {
    expression->parser = allowed ? create_parser() : scope->parser;
    const bool is_parsed = parse(scope, expression, text, allowed, error);
    if (expression->uses)
        return is_parsed &&
               (++scope->formula_count <= MAX_FORMULAS ||
                error_at_key(error, expression->key, "a case has at most %d formulas that vary", MAX_FORMULAS));
    if (allowed)
        mupRelease(expression->parser);
    expression->parser = NULL;
    return is_parsed;
}

Expression *expression_compile(Scope *scope, const char *text, unsigned allowed, const char *key, Error *error) {
    Expression *expression = arena_allocate(&scope->arena, 1, sizeof(Expression));
    expression->key = arena_copy_text(&scope->arena, key);
    expression->next = scope->expressions;
    scope->expressions = expression;
    if (!notation_is_number(text, &expression->constant) && !compile(scope, expression, text, allowed, error))
        return NULL;
    if (expression->uses || isfinite(expression->constant))
        return expression;
    error_at_key(error, key, "'%.300s' is not finite", text);
    return NULL;
}

Expression *scope_next_expression(const Scope *scope, const Expression *previous) {
    return previous ? previous->next : scope->expressions;
}

double expression_evaluate(Expression *expression, const double position[3], double time) {
    if (!expression->parser)
        return expression->constant;
    memcpy(expression->variables, position, 3 * sizeof(double));
    expression->variables[TIME] = time;
    return mupEval(expression->parser);
}

double expression_evaluate_moving(Expression *expression, const double position[3], const double velocity[3],
                                  double time) {
    memcpy(expression->variables + VELOCITY, velocity, 3 * sizeof(double));
    return expression_evaluate(expression, position, time);
}

double expression_evaluate_apart(Expression *expression, double distance) {
    expression->variables[DISTANCE] = distance;
    return expression->parser ? mupEval(expression->parser) : expression->constant;
}

unsigned expression_variables(const Expression *expression) {
    return expression->uses;
}

bool expression_is_zero(const Expression *expression) {
    return !expression->parser && expression->constant == 0;
}

const char *expression_key(const Expression *expression) {
    return expression->key;
}
