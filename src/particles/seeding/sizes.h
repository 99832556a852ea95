// A diameter, or a distribution of them by number. Local.
#pragma once

#include "core/interval.h"
#include "core/option.h"

typedef struct Sizes {
    const Option *chosen; // the row of SIZES_OPTIONS
    Interval range;
    double centre, deviation; // as the keys give them
    Numbers ends;
    List mixture;
} Sizes;

// For the row of an OPTION_INDIRECT.
#define HOLDS_SIZES                                                                                                    \
    .table = SIZES_OPTIONS, .item_size = sizeof(Sizes), .one_of = true, .shorthand = "value", .finish = sizes_finish
extern const Option SIZES_OPTIONS[];
bool sizes_finish(void *section, const char *key, int dim, Error *error);

Sizes sizes_all_alike(double diameter);

double sizes_smallest(const Sizes *sizes);
double sizes_largest(const Sizes *sizes);
// A function of the seed alone.
double sizes_draw(const Sizes *sizes, uint64_t seed);
// The diameter of a particle of the mean volume, roughly.
double sizes_typical(const Sizes *sizes);
