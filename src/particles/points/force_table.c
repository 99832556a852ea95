#include "particles/points/force_table.h"

#include "core/memory.h"

static const double TOLERANCE = 1e-9;

double force_table_exact(const ForceTable *table, double distance_squared) {
    const double distance = sqrt(distance_squared), force = expression_evaluate_apart(table->formula, distance);
    return distance > 0 ? force / distance : 0 * force;
}

static double distance_squared_at(const ForceTable *table, int interval, double fraction) {
    enum { PER_OCTAVE = 1 << FORCE_TABLE_BITS };
    const double mantissa = 1 + (interval % PER_OCTAVE + fraction) / PER_OCTAVE;
    return ldexp(mantissa, interval / PER_OCTAVE - FORCE_TABLE_OCTAVES) / table->inverse_square;
}

// Through both ends, so that the force is continuous, and two points between. The check is where the error peaks.
static void fit(ForceTable *table, int interval) {
    double y[5], largest = 0;
    for (int i = 0; i < LENGTH(y); i++) {
        y[i] = force_table_exact(table, distance_squared_at(table, interval, i / 4.));
        largest = fmax(largest, fabs(y[i]));
    }
    const double first = y[1] - y[0], third = y[3] - y[0], last = y[4] - y[0];
    double *cubic = table->cubics[interval];
    cubic[0] = y[0];
    cubic[1] = 8 * first - 8. / 3 * third + last;
    cubic[2] = (40 * third - 56 * first - 16 * last) / 3;
    cubic[3] = last - cubic[1] - cubic[2];
    if (!(fabs(force_table_cubic(cubic, 0.5) - y[2]) <= TOLERANCE * largest))
        cubic[0] = NAN;
}

// By differences over a small part of each interval, so that a jump in the force is not taken for a stiff spring.
static double stiffness_within(const ForceTable *table, int interval) {
    const double near = sqrt(distance_squared_at(table, interval, 0.5)), far = near * (1 + 1e-7);
    const double force = expression_evaluate_apart(table->formula, near);
    return fmax(fabs(expression_evaluate_apart(table->formula, far) - force) / (far - near), -force / near);
}

ForceTable *force_table_create(Expression *formula, double cutoff) {
    ForceTable *table = ALLOCATE(ForceTable, 1);
    table->formula = formula;
    table->cutoff = cutoff;
    table->inverse_square = 1 / (cutoff * cutoff);
    double stiffest = 0;
    for (int interval = FORCE_TABLE_LENGTH - 1; interval >= 0; interval--) {
        fit(table, interval);
        table->stiffness[interval] = stiffest = fmax(stiffest, stiffness_within(table, interval));
    }
    return table;
}

double force_table_stiffness(const ForceTable *table, double distance) {
    if (!(distance < table->cutoff))
        return 0;
    double fraction;
    const int64_t interval =
        force_table_locate(distance > 0 ? distance * distance * table->inverse_square : 0, &fraction);
    return table->stiffness[interval < 0 ? 0 : interval < FORCE_TABLE_LENGTH ? interval : FORCE_TABLE_LENGTH - 1];
}
