// Case keys, each declared once beside the code that reads it. A table of options, ended by an empty row, drives
// parsing, error messages, the filled-in case, `slurry keys` and the editor schema.
#pragma once

#include "core/expression.h"

#include <stddef.h>
#include <stdint.h>

// Each type, the member that it fills, and what the member holds if the key is absent and has no default.
typedef enum {
    OPTION_NUMBER,    // double; NaN
    OPTION_INTEGER,   // int64_t; -1
    OPTION_CHOICE,    // int, the index of the name
    OPTION_CHOICES,   // unsigned, one bit for each name in a list
    OPTION_SIZE,      // Size; its length sets the dimension for every later key
    OPTION_VECTOR,    // double[3]; NaN first
    OPTION_COUNTS,    // int64_t[3]; -1 first
    OPTION_FORMULAS,  // Expression *[3], one for each axis, in x, y, z and t; NULL
    OPTION_FORMULA,   // Expression *, in x, y, z and t; NULL
    OPTION_BOOLEAN,   // bool
    OPTION_NAMES,     // Named, without items; none
    OPTION_POINTS,    // Points; none
    OPTION_PATH,      // const char *, made absolute; NULL
    OPTION_CONSTANTS, // no member: declares names for every later key
    OPTION_SECTION,   // the struct that `table` describes
    OPTION_NAMED,     // Named; none
} OptionType;

typedef struct {
    int dim;
    double length[3];
} Size;

typedef struct {
    int64_t count;
    double (*positions)[3];
} Points;

// Sections under names of the user's choosing.
typedef struct {
    int count;
    const char **names;
    void *items; // `count` structs that `table` describes
} Named;

// The default range is every finite number.
typedef struct {
    enum { UNBOUNDED, INCLUSIVE, EXCLUSIVE } low_kind, high_kind;
    double low, high;
} Range;

// clang-format off
#define ABOVE(bound) {.low_kind = EXCLUSIVE, .low = (bound)}
#define AT_LEAST(bound) {.low_kind = INCLUSIVE, .low = (bound)}
#define FROM_TO(first, last) {INCLUSIVE, INCLUSIVE, (first), (last)}
#define BETWEEN(first, last) {EXCLUSIVE, EXCLUSIVE, (first), (last)}
// clang-format on

typedef struct Option Option;
struct Option {
    const char *key;
    OptionType type;
    size_t offset;        // of the member within the section's struct
    const char *fallback; // the default, as YAML; for a type with one entry per axis, that of each entry
    bool required;
    bool may_be_none; // a section that `none` turns off; its struct starts with `bool enabled`
    bool optional;    // a section that is off unless the case gives it; its struct starts with `bool enabled`
    Range range;
    const char *unit, *help;
    const char *(*choice)(int index); // NULL past the last name
    const Option *table;
    size_t item_size;
    // Why the key does not apply, given the earlier keys of its section; NULL if it does. A key that does not apply is
    // refused, and left out of the filled-in case.
    const char *(*conflict)(const void *section, const Option *option);
};
