#include "domain/samples.h"

#include "core/memory.h"

#include <math.h>
#include <stdlib.h>

enum { SURVEY_POINTS = 1 << 21 };

static Box used_part(const Expression *expression, Box box) {
    for (int axis = 0; axis < 3; axis++)
        if (!(expression_variables(expression) & 1U << axis) && box_volume(box) > 0)
            box = box_layer(box, axis, box.low[axis]);
    return box;
}

double samples_bytes(const Expression *expression, Box box) {
    return (double)box_volume(used_part(expression, box)) * sizeof(real);
}

Samples samples_create(Expression *expression, const Lattice *lattice, int location, Box box) {
    Samples samples = {expression, *lattice, location, box, used_part(expression, box), .time = NAN};
    ptrdiff_t stride = 1;
    for (int axis = 0; axis < 3; axis++) {
        samples.stride[axis] = expression_variables(expression) & 1U << axis ? stride : 0;
        stride *= box_extent(samples.box, axis);
    }
    samples.values = ALLOCATE(real, stride);
    return samples;
}

void samples_destroy(Samples *samples) {
    free(samples->values);
}

// Evaluates on every `skip`-th cell along each axis, storing the values if there is room for them.
static bool evaluate(Samples *samples, int64_t skip, Error *error) {
    const Lattice *lattice = &samples->lattice;
    const Box box = samples->box;
    real *next = samples->values;
    double position[3];
    samples->interval = INTERVAL_EMPTY;
    for (int64_t k = box.low[2]; k < box.high[2]; k += skip)
        for (int64_t j = box.low[1]; j < box.high[1]; j += skip) {
            position[2] = lattice_coordinate(lattice, samples->location, 2, k);
            position[1] = lattice_coordinate(lattice, samples->location, 1, j);
            for (int64_t i = box.low[0]; i < box.high[0]; i += skip) {
                position[0] = lattice_coordinate(lattice, samples->location, 0, i);
                const real value = (real)expression_evaluate(samples->expression, position, samples->time);
                if (!isfinite(value))
                    return error_at_key(error, expression_key(samples->expression), "not finite at %s, t = %g",
                                        text_point(position, lattice->dim).text, samples->time);
                samples->interval = interval_join(samples->interval, (Interval){value, value});
                if (next)
                    *next++ = value;
            }
        }
    return true;
}

bool samples_update(Samples *samples, double time, Error *error) {
    const bool changes = expression_variables(samples->expression) & USES_TIME;
    if (time == samples->time || (!changes && !isnan(samples->time)))
        return true;
    samples->time = time;
    return evaluate(samples, 1, error);
}

void samples_add_to_row(const Samples *samples, const Row *row, real *row_values) {
    const int64_t *cell = row->cell;
    const Box part = box_intersection(
        samples->covered, (Box){{cell[0], cell[1], cell[2]}, {cell[0] + row->length, cell[1] + 1, cell[2] + 1}});
    const int64_t length = box_volume(part);
    if (length == 0)
        return;
    const real *restrict source = samples_row(samples, part.low);
    real *restrict values = row_values + (part.low[0] - cell[0]);
    if (samples->stride[0])
        for (int64_t i = 0; i < length; i++)
            values[i] += source[i];
    else
        for (int64_t i = 0; i < length; i++)
            values[i] += source[0];
}

bool samples_add_to_field(Expression *expression, const Block *block, int location, Box box, real *values,
                          Error *error) {
    Samples samples = samples_create(expression, &block->layout.lattice, location, box);
    const bool finite = samples_update(&samples, 0, error);
    for (Row row = row_first(block, box); row.valid; row_next(&row))
        samples_add_to_row(&samples, &row, values + row.index);
    samples_destroy(&samples);
    return finite;
}

static int64_t selected_count(Box box, int64_t skip) {
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++)
        count *= (box_extent(box, axis) + skip - 1) / skip;
    return count;
}

bool samples_survey(Expression *expression, const Lattice *lattice, int location, Box box, Interval *interval,
                    Error *error) {
    Samples samples = {expression, *lattice, location, box, used_part(expression, box), .time = 0};
    int64_t skip = 1;
    while (selected_count(samples.box, skip) > SURVEY_POINTS)
        skip *= 2;
    const bool finite = evaluate(&samples, skip, error);
    *interval = samples.interval;
    return finite;
}
