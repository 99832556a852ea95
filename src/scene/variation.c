#include "scene/variation.h"

#include <math.h>
#include <string.h>

// A twentieth of the range per step gives a sine wave at least 60 steps per period.
static const double SHARE_OF_RANGE = 0.05;
// That wave also just meets this bound on bending, which stops a long step from running into the foot of a pulse.
static const double SHARE_OF_BEND = 0.0125;
// A jump never fits the allowance; it is crossed with a step this much shorter than the stable one.
static const double SHORTEST_SHARE = 1e-6;
// A rate may always change by this much, which is far above its noise.
static const double SHARE_OF_RATE = 1e-3;

enum { SURVEY_POINTS = 4096, TIMES_PER_POINT = 12, TIMES_PER_STEP = 6, STEPS_PER_HORIZON = 100 };

// Fractions that fill [0, 1) evenly but never repeat, so that no period can hide between them.
static double scatter(int index, int dimension) {
    static const double steps[4] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703, 0.6180339887498949};
    return fmod(index * steps[dimension], 1);
}

typedef struct {
    double range, peak;
    double bend; // the furthest that the value strays from the line between its ends
} Spread;

// Fixed times at which every step looks as well, so that a pulse is not seen by one step and missed by the next. They
// are a 2000th of the horizon apart and, near the start, 2% of the time so far.
static const double MARK_SPACING = 1.0 / 2000, MARK_GROWTH = 1.02, FIRST_MARK = 1e-9;

static double next_mark(double time, double horizon) {
    const double share = time / horizon * (1 + 1e-12);
    if (share < FIRST_MARK)
        return FIRST_MARK * horizon;
    return horizon * fmin((floor(share / MARK_SPACING) + 1) * MARK_SPACING,
                          pow(MARK_GROWTH, floor(log(share) / log(MARK_GROWTH)) + 1));
}

// One point's values over an interval.
typedef struct {
    Signal signal;
    const double *point;
    double start, length, first, last, lowest, highest, bend;
} Trace;

// Values that are not finite are reported elsewhere.
static double look(Trace *trace, double fraction) {
    const double value =
        trace->signal.value(trace->signal.source, trace->point, trace->start + trace->length * fraction);
    if (isfinite(value)) {
        trace->lowest = fmin(trace->lowest, value);
        trace->highest = fmax(trace->highest, value);
        trace->bend = fmax(trace->bend, fabs(value - trace->first - fraction * (trace->last - trace->first)));
    }
    return value;
}

// Looks at `count` times that include both ends of the interval.
static Trace trace_at(Signal signal, const double point[3], double start, double length, int count) {
    Trace trace = {signal, point, start, length, NAN, NAN, INFINITY, -INFINITY};
    trace.first = look(&trace, 0);
    trace.last = look(&trace, 1);
    for (int i = 2; i < count; i++)
        look(&trace, scatter(i, 3));
    return trace;
}

static Spread spread(const Variation *variation, double start, double length) {
    Spread widest = {0};
    for (int point = 0; point < variation->point_count; point++) {
        Trace trace = trace_at(variation->signal, variation->points[point], start, length, TIMES_PER_STEP);
        for (double mark = start; (mark = next_mark(mark, variation->horizon)) < start + length;)
            look(&trace, (mark - start) / length);
        widest = (Spread){fmax(widest.range, trace.highest - trace.lowest),
                          fmax(widest.peak, fmax(trace.highest, -trace.lowest)), fmax(widest.bend, trace.bend)};
    }
    return widest;
}

// Each watched point is the liveliest of its share of the survey, which finds a source that fills little of the region.
static void choose_points(Variation *variation, const double low[3], const double high[3]) {
    double liveliest[WATCHED_POINTS] = {0};
    variation->point_count = WATCHED_POINTS;
    for (int i = 0; i < SURVEY_POINTS; i++) {
        double point[3];
        for (int axis = 0; axis < 3; axis++)
            point[axis] = low[axis] + (high[axis] - low[axis]) * scatter(i + 1, axis);
        const Trace trace = trace_at(variation->signal, point, 0, variation->horizon, TIMES_PER_POINT);
        const double range = fmax(trace.highest - trace.lowest, 0);
        if (range >= liveliest[i % WATCHED_POINTS]) {
            liveliest[i % WATCHED_POINTS] = range;
            memcpy(variation->points[i % WATCHED_POINTS], point, sizeof point);
        }
    }
}

// The second term keeps the round-off in a nearly constant value from counting as change.
static double allowance(Spread spread) {
    return SHARE_OF_RANGE * spread.range + 1e-9 * spread.peak;
}

static double evaluate(void *expression, const double point[3], double time) {
    return expression_evaluate(expression, point, time);
}

Variation variation_create(Expression *expression, const double low[3], const double high[3], double horizon) {
    Variation variation = {.signal = {evaluate, expression}, .point_count = 1, .horizon = horizon};
    if (expression_variables(expression) & USES_SPACE)
        choose_points(&variation, low, high);
    variation.allowance = allowance(spread(&variation, 0, horizon));
    return variation;
}

Variation variation_of_rate(Signal rate, double horizon) {
    Variation variation = {.signal = rate, .point_count = 1, .horizon = horizon};
    const Spread whole = spread(&variation, 0, horizon);
    variation.allowance = allowance(whole) + SHARE_OF_RATE * whole.peak;
    return variation;
}

double variation_limit(const Variation *variation, double time, double dt) {
    dt = fmin(dt, variation->horizon / STEPS_PER_HORIZON);
    const double shortest = SHORTEST_SHARE * dt;
    Spread ahead = spread(variation, time, dt);
    const double allowed = fmax(variation->allowance, allowance(ahead)); // the survey may have missed a brief pulse
    while ((ahead.range > allowed || ahead.bend > SHARE_OF_BEND * allowed) && dt > shortest) {
        dt *= 0.75;
        ahead = spread(variation, time, dt);
    }
    return dt;
}

double variation_change(const Variation *variation, double time, double dt) {
    return spread(variation, time, dt).range;
}
