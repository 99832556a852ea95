#include "core/expression.h"

#include "core/memory.h"
#include "core/real.h"
#include "core/text.h"

#include <ctype.h>
#include <math.h>
#include <muParserDLL.h>
#include <stdlib.h>
#include <string.h>

enum { TIME = 3, VELOCITY = 4, DISTANCE = 7, VARIABLE_COUNT = 8 };
enum { EXPRESSION_MAX_LENGTH = 16000 };
enum { MAX_CONSTANT_DEPTH = 100 };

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

typedef struct {
    const char *name, *text, *key;
    const Expression *value;
    bool resolving, used;
    Function *function; // in the place of a value
    void *data;
} Constant;

struct Scope {
    Arena arena;
    Constant *constants;
    size_t count, capacity;
    Expression *expressions;
    int depth;
};

Scope *scope_create(void) {
    Scope *scope = ALLOCATE(Scope, 1);
    Error unused = {0};
    scope_declare(scope, "pi", "3.14159265358979323846", "", &unused);
    return scope;
}

void scope_destroy(Scope *scope) {
    if (!scope)
        return;
    for (Expression *expression = scope->expressions; expression; expression = expression->next)
        if (expression->parser)
            mupRelease(expression->parser);
    arena_free(&scope->arena);
    free(scope->constants);
    free(scope);
}

static Constant *find_constant(const Scope *scope, const char *name) {
    for (size_t i = 0; i < scope->count; i++)
        if (strcmp(scope->constants[i].name, name) == 0)
            return &scope->constants[i];
    return NULL;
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
    if (find_variable(name, USES_ALL) >= 0 || find_constant(scope, name))
        return error_at_key(error, key, "'%s' already has a meaning in expressions; choose another name", name);
    scope->constants = memory_reserve(scope->constants, &scope->capacity, scope->count + 1, sizeof(Constant));
    scope->constants[scope->count++] = (Constant){.name = name, .text = text, .key = key};
    return true;
}

static bool resolve(Scope *scope, Constant *constant, Error *error) {
    if (constant->value || constant->function)
        return true;
    if (constant->resolving)
        return error_at_key(error, constant->key, "'%s' is defined in terms of itself", constant->name);
    if (scope->depth == MAX_CONSTANT_DEPTH)
        return error_at_key(error, constant->key, "constants nest more than %d deep", MAX_CONSTANT_DEPTH);
    constant->resolving = true;
    scope->depth++;
    constant->value = expression_compile(scope, constant->text, 0, constant->key, error);
    scope->depth--;
    return constant->value != NULL;
}

bool scope_resolve(Scope *scope, Error *error) {
    for (size_t i = 0; i < scope->count; i++)
        if (!resolve(scope, &scope->constants[i], error))
            return false;
    return true;
}

bool scope_is_used(const Scope *scope, const char *name) {
    const Constant *constant = find_constant(scope, name);
    return constant && constant->used;
}

const char *scope_nearest(const Scope *scope, const char *name) {
    Spelling spelling = {.word = name};
    for (size_t i = 0; i < scope->count; i++)
        if (strcmp(scope->constants[i].name, name) != 0)
            spelling_consider(&spelling, scope->constants[i].name);
    return spelling_is_close(&spelling) ? spelling.nearest : NULL;
}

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

static bool is_built_in(const char *name) {
    muParserHandle_t parser = create_parser();
    bool is_known = false;
    for (int arguments = 1; arguments <= 2; arguments++) {
        mupSetExpr(parser, text_format("%s(1%s)", name, arguments == 2 ? ",1" : "").text);
        mupEval(parser);
        is_known |= !mupError(parser);
    }
    mupRelease(parser);
    return is_known;
}

bool scope_declare_function(Scope *scope, const char *name, Function *function, void *data, const char *key,
                            Error *error) {
    if (!scope_declare(scope, name, NULL, key, error))
        return false;
    scope->constants[scope->count - 1].function = function;
    scope->constants[scope->count - 1].data = data;
    return !is_built_in(name) || error_at_key(error, key, "'%s' is a built-in function; choose another name", name);
}

static bool bind_function(const Scope *scope, Expression *expression, const char *name, Error *error) {
    const Constant *declared = find_constant(scope, name);
    if (declared && declared->function) {
        mupDefineFunUserData1(expression->parser, name, declared->function, declared->data, false);
        return true;
    }
    const char *nearest = declared ? NULL : scope_nearest(scope, name);
    return !nearest || !find_constant(scope, nearest)->function || is_built_in(name) ||
           error_at_key(error, expression->key, "unknown function '%s'; did you mean '%s'?", name, nearest);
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
            const bool bound = following == '(' ? bind_function(scope, expression, text, error)
                                                : bind_name(scope, expression, text, allowed, error);
            *end = following;
            if (!bound)
                return false;
            text = end;
        } else {
            text++;
        }
    }
    return true;
}

// muParser knows neither `**` nor a space between a function and its bracket.
static void respell(const char *text, char *respelt) {
    while (*text) {
        const size_t blanks = strspn(text, " \t\r\n");
        if (blanks) {
            text += blanks;
            if (*text && *text != '(')
                *respelt++ = ' ';
        } else if (strncmp(text, "**", 2) == 0) {
            *respelt++ = '^';
            text += 2;
        } else {
            *respelt++ = *text++;
        }
    }
    *respelt = '\0';
}

// muParser would quietly assign to the variable.
static bool has_assignment(const char *text) {
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '='))
        if (sign[1] != '=' && (sign == text || !strchr("<>!=", sign[-1])))
            return true;
    return false;
}

// muParser would read a < x < b as (a < x) < b. Reads to the end of the bracket that `*text` is in.
static bool has_chained_comparison(const char **text) {
    for (bool compared = false; **text && **text != ')'; ++*text) {
        if (**text == '(') {
            ++*text;
            if (has_chained_comparison(text))
                return true;
            *text -= **text == '\0';
        } else if (strchr("<>=!", **text)) {
            if (compared)
                return true;
            compared = true;
            *text += (*text)[1] == '=';
        } else if (strchr("&|?:,", **text)) {
            compared = false;
        }
    }
    return false;
}

static bool parse(Scope *scope, Expression *expression, const char *text, unsigned allowed, Error *error) {
    const char *key = expression->key;
    if (strlen(text) > EXPRESSION_MAX_LENGTH)
        return error_at_key(error, key, "an expression has at most %d characters", EXPRESSION_MAX_LENGTH);
    if (has_assignment(text))
        return error_at_key(error, key, "'%s' has a single =; compare with ==", text);

    if (has_chained_comparison(&(const char *){text}))
        return error_at_key(error, key, "'%s' chains comparisons; write a < x && x < b", text);

    char respelt[EXPRESSION_MAX_LENGTH + 1];
    respell(text, respelt);
    expression->parser = create_parser();
    if (!bind_names(scope, expression, respelt, allowed, error))
        return false;

    // Syntax errors appear only at the first evaluation.
    int result_count = 0;
    mupSetExpr(expression->parser, respelt);
    const double *results = mupEvalMulti(expression->parser, &result_count);
    if (mupError(expression->parser))
        return error_at_key(error, key, "cannot read '%s': %s", text, mupGetErrorMsg(expression->parser));
    if (result_count != 1)
        return error_at_key(error, key, "'%s' has a comma outside a function; write decimals with a point", text);
    expression->constant = results[0];
    return true;
}

Expression *expression_compile(Scope *scope, const char *text, unsigned allowed, const char *key, Error *error) {
    Expression *expression = arena_allocate(&scope->arena, 1, sizeof(Expression));
    expression->key = arena_copy_text(&scope->arena, key);
    expression->next = scope->expressions;
    scope->expressions = expression;

    // Most values are plain numbers, which need no parser.
    char *end;
    expression->constant = strtod(text, &end);
    const bool is_number = end > text && *end == '\0' && !isalpha((unsigned char)*text);
    if (!is_number && !parse(scope, expression, text, allowed, error))
        return NULL;
    if (expression->uses)
        return expression;

    if (expression->parser)
        mupRelease(expression->parser);
    expression->parser = NULL;
    if (!isfinite(expression->constant)) {
        error_at_key(error, key, "'%s' is not finite", text);
        return NULL;
    }
    return expression;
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
