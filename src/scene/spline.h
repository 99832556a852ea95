// The cubic spline through keyframes. It starts and ends at rest, and stays still between two equal values.
#pragma once

#include <stddef.h>

typedef struct {
    double time, value, rate;
} Knot;

// Starts zeroed; release `knots` with free().
typedef struct {
    Knot *knots;
    size_t count, capacity;
} Spline;

// In order of time.
void spline_add(Spline *spline, double time, double value);
// Works out the rates that make the acceleration continuous.
void spline_join(Spline *spline);
Knot spline_at(const Spline *spline, double time);
