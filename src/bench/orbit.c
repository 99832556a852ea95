#include "bench/orbit.h"

#include <math.h>

static const double ADAPTIVE_TOLERANCE = 1e-6, NEWTON_TOLERANCE = 64 * REAL_EPSILON;

typedef struct {
    const Problem *problem;
    real registers[REGISTER_COUNT][4];
    double complex acceleration; // the latest
    int64_t evaluations;
} System;

static Point point_in(const System *system, Register index) {
    const real *values = system->registers[index];
    return (Point){values[0] + I * (double)values[1], values[2] + I * (double)values[3]};
}

static void put(real values[4], Point point) {
    values[0] = (real)creal(point.position), values[1] = (real)cimag(point.position);
    values[2] = (real)creal(point.velocity), values[3] = (real)cimag(point.velocity);
}

static double square(double complex z) {
    return creal(z) * creal(z) + cimag(z) * cimag(z);
}

// a over -x.
static double pull_at(const Problem *problem, double complex position) {
    return problem->stiffness +
           (problem->attraction > 0 ? problem->attraction / (square(position) * sqrt(square(position))) : 0);
}

static double complex accelerate(System *system, double complex position) {
    system->evaluations++;
    return system->acceleration = -pull_at(system->problem, position) * position;
}

static double energy_of(const Problem *problem, Point point) {
    const double well = problem->attraction > 0 ? -problem->attraction / sqrt(square(point.position)) : 0;
    return (square(point.velocity) + problem->stiffness * square(point.position)) / 2 + well;
}

static bool perform_stage(void *self, const Stage *stage, double dt, Step span, Error *error) {
    (void)span, (void)error;
    System *system = self;
    const Point point = point_in(system, REGISTER_STATE);
    real rate[4], *registers[REGISTER_COUNT];
    put(rate, (Point){point.velocity, accelerate(system, point.position)});
    for (int r = 0; r < REGISTER_COUNT; r++)
        registers[r] = system->registers[r];
    stage_apply(stage, dt, registers, rate, LENGTH(rate));
    return true;
}

static bool perform_leap(void *self, const Leap *leap, double dt, double time, Error *error) {
    (void)time, (void)error;
    System *system = self;
    Point point = point_in(system, REGISTER_STATE);
    point.position += leap->before * dt * point.velocity;
    point.velocity += leap->kick * dt * (leap->reuses ? system->acceleration : accelerate(system, point.position));
    point.position += leap->after * dt * point.velocity;
    put(system->registers[REGISTER_STATE], point);
    return true;
}

static void begin(void *self, Step attempt) {
    (void)attempt;
    System *system = self;
    put(system->registers[REGISTER_START], point_in(system, REGISTER_STATE));
    put(system->registers[REGISTER_ERROR], (Point){0});
}

static void undo(void *self, Step attempt) {
    (void)attempt;
    System *system = self;
    put(system->registers[REGISTER_STATE], point_in(system, REGISTER_START));
}

double orbit_size(const Problem *problem, Point point) {
    return sqrt(square(point.position) + square(point.velocity / problem->frequency));
}

static double excess(void *self, Step attempt) {
    (void)attempt;
    const System *system = self;
    return orbit_size(system->problem, point_in(system, REGISTER_ERROR)) / ADAPTIVE_TOLERANCE;
}

// With x = x0 + dt v. The Jacobian of a central force is diagonal in the radial and the sideways direction.
static double solve_linearised(void *self, Step attempt) {
    System *system = self;
    const Problem *problem = system->problem;
    const double dt = attempt.dt;
    const Point start = point_in(system, REGISTER_START);
    const double complex velocity = point_in(system, REGISTER_STATE).velocity,
                         position = start.position + dt * velocity;
    const double complex outwards = problem->attraction > 0 ? position / sqrt(square(position)) : 1;
    const double complex residual = (start.velocity + dt * accelerate(system, position) - velocity) * conj(outwards);
    const double sideways = pull_at(problem, position), radial = 3 * problem->stiffness - 2 * sideways;
    const double complex change =
        outwards * (creal(residual) / (1 + dt * dt * radial) + I * cimag(residual) / (1 + dt * dt * sideways));
    put(system->registers[REGISTER_STATE], (Point){position + dt * change, velocity + change});
    return sqrt(square(change)) / (NEWTON_TOLERANCE * problem->frequency);
}

Outcome orbit_integrate(const Integrator *integrator, const Problem *problem, double dt, int steps, double most_drift) {
    static const Dynamics DYNAMICS = {perform_stage, perform_leap, begin, undo, excess, solve_linearised};
    System system = {problem, .acceleration = -pull_at(problem, problem->start.position) * problem->start.position};
    put(system.registers[REGISTER_STATE], problem->start);
    const double energy = energy_of(problem, problem->start);
    StepControl control = {0};
    Error error = {0};
    double drift = 0;
    int n = 0;
    for (; n < steps && fabs(drift) <= most_drift; n++) {
        const bool is_taken =
            integrator_step(integrator, &DYNAMICS, &system, &control, (Step){n * dt, dt, (n + 1) * dt}, &error);
        const double change = (energy_of(problem, point_in(&system, REGISTER_STATE)) - energy) / fabs(energy);
        drift = !is_taken || isnan(change) ? INFINITY : fabs(change) > fabs(drift) ? change : drift;
    }
    return (Outcome){point_in(&system, REGISTER_STATE), drift, system.evaluations, n};
}
