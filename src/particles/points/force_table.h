// A central force F(r) as cubics in r^2, which cost a tenth of its formula and need no square root. Wherever a cubic
// would miss the formula by more than 1e-9 of the force, as at a kink or very near r = 0, the formula is used. Local.
#pragma once

#include "core/expression.h"
#include "core/real.h"

#include <math.h>
#include <stdint.h>
#include <string.h>

// Each octave of (r / cutoff)^2 has 2^FORCE_TABLE_BITS even intervals, so that the leading bits of that number name its
// interval, and a power law is as well resolved at any distance.
enum { FORCE_TABLE_OCTAVES = 16, FORCE_TABLE_BITS = 9, FORCE_TABLE_LENGTH = FORCE_TABLE_OCTAVES << FORCE_TABLE_BITS };

typedef struct {
    // Of F / r, in the fraction of the interval; NaN where none fits. The last is zero, for all beyond the cut-off.
    double cubics[FORCE_TABLE_LENGTH + 1][4];
    double stiffness[FORCE_TABLE_LENGTH];
    Expression *formula;
    double cutoff, inverse_square;
} ForceTable;

// Release it with free().
ForceTable *force_table_create(Expression *formula, double cutoff);

// F / r by the formula. Particles at one place have no direction to push in, so it is 0 there if F is finite.
double force_table_exact(const ForceTable *table, double distance_squared);

// The most that a pair resists a displacement, at this distance or any greater one: |dF/dr|, or -F / r sideways.
double force_table_stiffness(const ForceTable *table, double distance);

// The interval of (r / cutoff)^2, which is negative below the first, and the fraction of it.
KERNEL int64_t force_table_locate(double square, double *fraction) {
    enum {
        SHIFT = DBL_MANT_DIG - 1 - FORCE_TABLE_BITS,
        FIRST = (DBL_MAX_EXP - 1 - FORCE_TABLE_OCTAVES) << FORCE_TABLE_BITS
    };
    int64_t bits;
    memcpy(&bits, &square, sizeof bits);
    *fraction = (double)(bits & ((INT64_C(1) << SHIFT) - 1)) / (double)(INT64_C(1) << SHIFT);
    return (bits >> SHIFT) - FIRST;
}

KERNEL double force_table_cubic(const double cubic[4], double fraction) {
    return cubic[0] + fraction * (cubic[1] + fraction * (cubic[2] + fraction * cubic[3]));
}

// F / r, which is 0 from the cut-off on.
KERNEL double force_table_ratio(const ForceTable *table, double distance_squared) {
    double fraction;
    const int64_t found = force_table_locate(fabs(distance_squared * table->inverse_square), &fraction);
    const int64_t interval = found < FORCE_TABLE_LENGTH ? found : FORCE_TABLE_LENGTH; // a branch would be mispredicted
    const double ratio = interval < 0 ? NAN : force_table_cubic(table->cubics[interval], fraction);
    return __builtin_expect(isnan(ratio), 0) ? force_table_exact(table, distance_squared) : ratio;
}
