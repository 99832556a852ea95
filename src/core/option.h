// Case keys, each declared once beside the code that reads it. A table of options, ended by an empty row, drives
// parsing, error messages, the filled-in case, `slurry keys` and the editor schema.
#pragma once

#include "core/expression.h"

#include <stddef.h>
#include <stdint.h>
#include <string.h>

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
    OPTION_NAME,      // const char *; NULL
    OPTION_NAMES,     // Named, without items; none
    OPTION_NUMBERS,   // Numbers; none
    OPTION_POINTS,    // Points; none
    OPTION_PATH,      // const char *, made absolute; NULL
    OPTION_FILE,      // InputFile; zeroed
    OPTION_TABLES,    // no member: declares functions for every later key
    OPTION_CONSTANTS, // no member: declares names for every later key
    OPTION_SECTION,   // the struct that `table` describes
    OPTION_NAMED,     // Named; none
    OPTION_INDIRECT,  // a pointer to the struct that `table` describes, so it may hold its own kind; NULL
    OPTION_LIST,      // List; none
    OPTION_VARIANT,   // Chosen; the keys of the variant that it names join its section
} OptionType;

typedef struct {
    int dim;
    double length[3];
} Size;

typedef struct {
    int64_t count;
    double (*positions)[3];
} Points;

typedef struct {
    int count;
    double *values;
} Numbers;

// What formulas fill if their option has a `word`.
typedef struct {
    Expression *formulas[3];
    bool is_word;
} FormulasOrWord;

// Sections under names of the user's choosing.
typedef struct {
    int count;
    const char **names;
    void *items; // `count` structs that `table` describes
} Named;

// -1 if there is none.
static inline int named_find(const Named *named, const char *name) {
    for (int i = 0; i < named->count; i++)
        if (strcmp(named->names[i], name) == 0)
            return i;
    return -1;
}

static inline bool named_has(const Named *named, const char *name) {
    return named_find(named, name) >= 0;
}

// At least one section.
typedef struct {
    int count;
    void *items; // `count` structs that `table` describes
} List;

typedef struct {
    const char *path;
    const char *bytes; // with a zero after them; they last only while the case is being read
    size_t length;
    bool is_streamed;   // its reader opens it later, so it may be of any size
    bool is_cut;        // `bytes` are only its start
    int64_t line_count; // of all of a file that is streamed
} InputFile;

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

// One of the forms that a section can take. Its own keys fill a struct of `size` bytes.
typedef struct {
    const char *name;
    const Option *table;
    size_t size;
    bool (*finish)(void *own, const char *key, int dim, Error *error); // as for a section; may be NULL
} Variant;

typedef struct {
    const Variant *variant;
    void *own;
} Chosen;

struct Option {
    const char *key;
    OptionType type;
    size_t offset;        // of the member within the section's struct
    const char *fallback; // the default, as YAML; for a type with one entry per axis, that of each entry
    bool required;
    bool may_be_none;    // a section that `none` turns off; its struct starts with `bool enabled`
    bool optional;       // a section that is off unless the case gives it; its struct starts with `bool enabled`
    bool one_of;         // a section with exactly one of its keys; its struct starts with that key's `const Option *`
    bool is_axial;       // formulas of which a 2D case gives only that for z, and no list
    bool may_be_uniform; // a vector for which one number stands for every entry
    bool is_horizontal;  // points that lack the vertical coordinate
    bool is_streamed;    // a file that is never held whole
    Range range;
    unsigned variables; // those of a formula, if they are not x, y, z and t
    const char *unit, *help;
    const char *(*choice)(int index);     // NULL past the last name
    unsigned only;                        // a bit for each of those that apply here; 0 if all do
    const char *why_only;                 // said to one who gives another
    const Variant *(*variant)(int index); // likewise, for a row that has `choice` too
    const Option *table;
    size_t item_size;
    const char *shorthand; // the key that a bare value in the place of the section is given to
    const char *word;      // that may stand in the place of formulas
    const void *kind;      // what choosing this key of a `one_of` section means
    // Why the key does not apply, given the earlier keys of its section; NULL if it does. A key that does not apply is
    // refused, and left out of the filled-in case.
    const char *(*conflict)(const void *section, const Option *option);
    // Why the key must be given after all, given the earlier keys of its section; NULL if its default will do.
    const char *(*demand)(const void *section);
    // The default, where it depends on the earlier keys of its section.
    const char *(*fallback_for)(const void *section);
    // Checks the keys of a section, which is at `key`, against each other, and works out what follows from them.
    bool (*finish)(void *section, const char *key, int dim, Error *error);
};

static inline bool option_offers(const Option *option, int index) {
    return !option->only || option->only & 1U << index;
}
