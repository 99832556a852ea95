// The keys of a set's `place` and `emit`.
#pragma once

#include "scene/shapes/shape.h"

// It has one of `points`, `file`, `count` and `spacing`.
typedef struct Placement {
    Points points;
    InputFile file;
    int64_t count;
    double spacing, jitter;
    Shape *shape;            // NULL for the whole domain
    struct Preview *preview; // of the file

    // No keys of `place` set these. They give a lattice that divides the cells, in place of `spacing`.
    int64_t per_cell;                 // along each axis
    const struct Placement *previous; // its shape, and those before it, keep their space
} Placement;

typedef struct Emission {
    Points points;
    Shape *shape;
    Expression *rate;
    double start, end;
    Expression *velocity[3];
} Emission;

// For the row of an OPTION_INDIRECT.
#define HOLDS_PLACEMENT .table = PLACEMENT_OPTIONS, .item_size = sizeof(Placement), .finish = placement_finish
#define HOLDS_EMISSION .table = EMISSION_OPTIONS, .item_size = sizeof(Emission), .finish = emission_finish
extern const Option PLACEMENT_OPTIONS[], EMISSION_OPTIONS[];
bool placement_finish(void *section, const char *key, int dim, Error *error);
bool emission_finish(void *section, const char *key, int dim, Error *error);
