#include "scene/variation.h"

#include <math.h>
#include <string.h>

// A twentieth of the range per step gives a sine wave at least 60 steps per period.
static const double SHARE_OF_RANGE = 0.05;
// That wave also just meets this bound on bending, which stops a long step from running into the foot of a pulse.
static const double SHARE_OF_BEND = 0.0125;
// A jump never fits the allowance; it is crossed with a step this much shorter than the stable one.
static const double SHORTEST_SHARE = 1e-6;

enum { SURVEY_POINTS = 4096, TIMES_PER_POINT = 12, SURVEY_TIMES = 1024, TIMES_PER_STEP = 6, STEPS_PER_HORIZON = 100 };

// Fractions that fill [0, 1) evenly but never repeat, so that no period can hide between them.
static double scatter(int index, int dimension) {
    static const double steps[4] = {0.8191725133961645, 0.6710436067037893, 0.5497004779019703, 0.6180339887498949};
    return fmod(index * steps[dimension], 1);
}

typedef struct {
    double range, peak;
    double bend; // the furthest that the value strays from the line between its ends
} Spread;

// Over `count` times that include both ends of the interval. Values that are not finite are reported elsewhere.
static Spread spread_at(Expression *expression, const double point[3], double start, double length, int count) {
    const double first = expression_evaluate(expression, point, start);
    const double last = expression_evaluate(expression, point, start + length);
    double lowest = INFINITY, highest = -INFINITY, bend = 0;
    for (int i = 0; i < count; i++) {
        const double fraction = i < 2 ? i : scatter(i, 3);
        const double value = i == 0   ? first
                             : i == 1 ? last
                                      : expression_evaluate(expression, point, start + length * fraction);
        if (isfinite(value)) {
            lowest = fmin(lowest, value);
            highest = fmax(highest, value);
            bend = fmax(bend, fabs(value - first - fraction * (last - first)));
        }
    }
    return lowest <= highest ? (Spread){highest - lowest, fmax(highest, -lowest), bend} : (Spread){0};
}

static Spread spread(const Variation *variation, double start, double length, int count) {
    Spread widest = {0};
    for (int point = 0; point < variation->point_count; point++) {
        const Spread here = spread_at(variation->expression, variation->points[point], start, length, count);
        widest = (Spread){fmax(widest.range, here.range), fmax(widest.peak, here.peak), fmax(widest.bend, here.bend)};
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
        const double range = spread_at(variation->expression, point, 0, variation->horizon, TIMES_PER_POINT).range;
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

Variation variation_create(Expression *expression, const double low[3], const double high[3], double horizon) {
    Variation variation = {.expression = expression, .point_count = 1, .horizon = horizon};
    if (expression_variables(expression) & USES_SPACE)
        choose_points(&variation, low, high);
    variation.allowance = allowance(spread(&variation, 0, horizon, SURVEY_TIMES));
    return variation;
}

double variation_limit(const Variation *variation, double time, double dt) {
    dt = fmin(dt, variation->horizon / STEPS_PER_HORIZON);
    const double shortest = SHORTEST_SHARE * dt;
    Spread ahead = spread(variation, time, dt, TIMES_PER_STEP);
    const double allowed = fmax(variation->allowance, allowance(ahead)); // the survey may have missed a brief pulse
    while ((ahead.range > allowed || ahead.bend > SHARE_OF_BEND * allowed) && dt > shortest) {
        dt *= 0.75;
        ahead = spread(variation, time, dt, TIMES_PER_STEP);
    }
    return dt;
}
