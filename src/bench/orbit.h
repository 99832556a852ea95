// A point in a plane under a central force, moved by the integrators that step the models.
#pragma once

#include "solvers/integrator.h"

#include <complex.h>

typedef struct {
    double complex position, velocity;
} Point;

// a = -stiffness x - attraction x / |x|^3
typedef struct {
    const char *name;
    double stiffness, attraction, period;
    Point start;
    int steps_per_period;
    double frequency; // the highest along the path
} Problem;

typedef struct {
    Point end;
    double drift; // the change of energy that is largest in size, over the size of the first energy
    int64_t evaluations;
    int steps;
} Outcome;

// A length in phase space, in which the start has about 1.
double orbit_size(const Problem *problem, Point point);

// Stops early once the drift is past `most_drift`.
Outcome orbit_integrate(const Integrator *integrator, const Problem *problem, double dt, int steps, double most_drift);
