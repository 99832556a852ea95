// An expression's values on a box of cells. It is evaluated only along the axes that it uses, and again only if it
// uses time: a constant costs one evaluation per run, and f(y, t) one column per stage.
#pragma once

#include "core/expression.h"
#include "core/interval.h"
#include "core/real.h"
#include "domain/block.h"

typedef struct {
    Expression *expression;
    Lattice lattice;
    int location;
    Box covered;
    Box box;             // one cell thick along the axes that the expression does not use
    ptrdiff_t stride[3]; // zero along those axes
    real *values;
    double time;       // of the values
    Interval interval; // that they span
} Samples;

Samples samples_create(Expression *expression, const Lattice *lattice, int location, Box box);
void samples_destroy(Samples *samples);
double samples_bytes(const Expression *expression, Box box);

// Local. Fails, naming the key and the place, if a value is not finite.
bool samples_update(Samples *samples, double time, Error *error);

// The values along a row, `samples->stride[0]` apart.
static inline const real *samples_row(const Samples *samples, const int64_t cell[3]) {
    ptrdiff_t index = 0;
    for (int axis = 0; axis < 3; axis++)
        index += (cell[axis] - samples->box.low[axis]) * samples->stride[axis];
    return samples->values + index;
}

// Leaves alone the part of the row that the samples do not cover.
void samples_add_to_row(const Samples *samples, const Row *row, real *values);

// Adds an expression's values at time zero to a box of an array.
bool samples_add_to_field(Expression *expression, const Block *block, int location, Box box, real *values,
                          Error *error);

// What it spans at time zero on an even selection of the box's cells, without storing anything.
bool samples_survey(Expression *expression, const Lattice *lattice, int location, Box box, Interval *interval,
                    Error *error);
