// Keeps the step short enough to follow an expression that changes in time. A flow at rest sets no limit of its own,
// and would otherwise step over a ramp or a whole oscillation.
#pragma once

#include "core/expression.h"

enum { WATCHED_POINTS = 16 };

typedef struct {
    double (*value)(void *source, const double point[3], double time);
    void *source;
} Signal;

// The same on every rank, and a function of the case alone.
typedef struct {
    Signal signal;
    int point_count;
    double points[WATCHED_POINTS][3];
    double horizon;
    double allowance; // the most that the value may change in one step
} Variation;

// Surveys the expression over a region and from time zero to `horizon`.
Variation variation_create(Expression *expression, const double low[3], const double high[3], double horizon);
// The same for a rate that is the same everywhere, and noisy from being taken by differences.
Variation variation_of_rate(Signal rate, double horizon);

// The longest step from `time`, up to `dt`, over which the value stays within its allowance.
double variation_limit(const Variation *variation, double time, double dt);
// How much the value changes over a step.
double variation_change(const Variation *variation, double time, double dt);
