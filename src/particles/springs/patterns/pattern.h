// A sheet, rope or mesh as the case draws it. A node's place and springs follow from its id, so each rank makes its
// own, and a file need hold none of them. Local, and the same on every rank.
#pragma once

#include "core/memory.h"
#include "core/option.h"
#include "core/real.h"
#include "core/text.h"
#include "scene/vector.h"

enum { NO_NODE = -1 };

// The last kind pulls on nothing, and only names a triangle.
typedef enum { TIE_STRETCH, TIE_SHEAR, TIE_BEND, TIE_IDLE } TieKind;

// Each is listed under one of its ends.
typedef struct {
    TieKind kind;
    int64_t partner, third; // as in a Spring
    double length;
} Tie;

// A node's share of a pattern.
typedef struct {
    double extent;  // its length of rope, or area of sheet
    double spacing; // the mean length of its edges
    double load;    // a mass that it carries
    int tie_count;
    const Tie *ties;
    Tie room[6]; // for those of a pattern that keeps none
} NodeShare;

// The start of a section's struct.
typedef struct {
    double thickness;
    const struct PatternKind *kind;
    int dim;        // 1 for a rope, and 2 for a surface
    bool has_shear; // the case gives that stiffness
    int64_t count;
    double shortest, longest; // of the springs, as drawn; bounds will do
} Pattern;

typedef struct PatternKind {
    const char *name;
    // Checks the keys, and fills in the rest of the pattern. `key` is the set's.
    bool (*prepare)(Pattern *pattern, const char *key, int dim, Error *error);
    Vector (*place)(const Pattern *pattern, int64_t id);
    void (*describe)(const Pattern *pattern, int64_t id, NodeShare *share);
    void (*destroy)(Pattern *pattern); // may be NULL
} PatternKind;

extern const PatternKind SHEET_PATTERN, ROPE_PATTERN, MESH_PATTERN;

typedef struct {
    Pattern pattern;
    Vector corner;
    Points edges;
    Numbers nodes;
} SheetPattern;

typedef struct {
    Pattern pattern;
    Points points;
    int64_t nodes;
    double length;
    Numbers end_masses;
    double *distances; // of the points, along it
    double slackness;  // its length at rest over that as drawn
} RopePattern;

typedef struct {
    Pattern pattern;
    InputFile file;
    Vector scale, rotation, offset;
    struct Fabric *fabric;
} MeshPattern;

extern const Option SHEET_PATTERN_OPTIONS[], ROPE_PATTERN_OPTIONS[], MESH_PATTERN_OPTIONS[];

// A row for any of those.
// clang-format off
#define THICKNESS_OPTION(text) \
    {"thickness", OPTION_NUMBER, offsetof(Pattern, thickness), .required = true, .range = ABOVE(0), .unit = "length", \
     .help = (text)}
// clang-format on

static inline Vector pattern_place(const Pattern *pattern, int64_t id) {
    return pattern->kind->place(pattern, id);
}

// For a share whose ties are in its own room.
static inline void share_add_tie(NodeShare *share, Tie tie) {
    share->ties = share->room;
    share->room[share->tie_count++] = tie;
}
