// The least and the greatest of some numbers.
#pragma once

#include <math.h>

typedef struct {
    double low, high;
} Interval;

#define INTERVAL_EMPTY ((Interval){INFINITY, -INFINITY})

static inline Interval interval_join(Interval a, Interval b) {
    return (Interval){a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
}

// The factor is not negative.
static inline Interval interval_scaled(Interval interval, double factor) {
    return (Interval){factor * interval.low, factor * interval.high};
}

// The largest magnitude; 0 if it is empty.
static inline double interval_peak(Interval interval) {
    return fmax(fmax(-interval.low, interval.high), 0);
}
