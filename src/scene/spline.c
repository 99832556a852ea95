#include "scene/spline.h"

#include "core/memory.h"

#include <stdlib.h>

void spline_add(Spline *spline, double time, double value) {
    spline->knots = memory_reserve(spline->knots, &spline->capacity, spline->count + 1, sizeof(Knot));
    spline->knots[spline->count++] = (Knot){time, value};
}

// With a and b the inverse lengths of the pieces before and after a knot, equal accelerations there mean
//     a v[-1] + 2 (a + b) v[0] + b v[1] = 3 a^2 (x[0] - x[-1]) + 3 b^2 (x[1] - x[0]),
// which the Thomas algorithm solves.
void spline_join(Spline *spline) {
    Knot *knots = spline->knots;
    double *upper = ALLOCATE(double, spline->count);
    for (size_t i = 1; i + 1 < spline->count; i++) {
        const double before = knots[i].value - knots[i - 1].value, after = knots[i + 1].value - knots[i].value;
        if (before == 0 || after == 0)
            continue;
        const double a = 1 / (knots[i].time - knots[i - 1].time), b = 1 / (knots[i + 1].time - knots[i].time);
        const double pivot = 2 * (a + b) - a * upper[i - 1];
        upper[i] = b / pivot;
        knots[i].rate = (3 * (a * a * before + b * b * after) - a * knots[i - 1].rate) / pivot;
    }
    for (size_t i = spline->count; i > 1; i--)
        knots[i - 2].rate -= upper[i - 2] * knots[i - 1].rate;
    free(upper);
}

Knot spline_at(const Spline *spline, double time) {
    const Knot *first = spline->knots, *last = first + spline->count - 1;
    if (time <= first->time || time >= last->time)
        return (Knot){time, time <= first->time ? first->value : last->value};
    while (last - first > 1) {
        const Knot *middle = first + (last - first) / 2;
        *(middle->time <= time ? &first : &last) = middle;
    }
    const double length = last->time - first->time, s = (time - first->time) / length;
    const double slope = (last->value - first->value) / length;
    const double square = 3 * slope - 2 * first->rate - last->rate, cube = first->rate + last->rate - 2 * slope;
    return (Knot){time, first->value + length * s * (first->rate + s * (square + s * cube)),
                  first->rate + s * (2 * square + 3 * s * cube)};
}
