// The integrators on three small problems with known solutions. Every figure is measured, by the code that steps the
// models, on a point in a plane.
#include "cli/bench.h"

#include "core/team.h"
#include "core/text.h"
#include "solvers/integrator.h"

#include <complex.h>
#include <jansson.h>
#include <math.h>

enum { DRIFT_PERIODS = 10, STABILITY_STEPS = 4000, BISECTIONS = 14, TIMING_ROUNDS = 3 };
static const double ADAPTIVE_TOLERANCE = 1e-6, NEWTON_TOLERANCE = 64 * REAL_EPSILON;
// Frequency times step. A scheme that is stable at the last counts as stable for any.
static const double SHORTEST_STEP = 0.01, LONGEST_STEP = 100;
// The most that a stable scheme multiplies the energy by in STABILITY_STEPS; a leap's swings come close near its limit.
static const double STABLE_GAIN = 1000;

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

// The stiff spring takes the oscillator's step, so a step is longer than its period.
static const Problem PROBLEMS[] = {
    {"oscillator", 1, 0, 2 * M_PI, {1, 0}, 100, 1},
    {"orbit", 0, 1, 2 * M_PI, {0.5, 1.7320508075688772 * I}, 6000, 4},
    {"stiff_spring", 1e6, 0, 2e-3 * M_PI, {1, 0}, 0, 1000},
};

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

// A length in phase space, in which the start has about 1.
static double size_of(const Problem *problem, Point point) {
    return sqrt(square(point.position) + square(point.velocity / problem->frequency));
}

static double excess(void *self, Step attempt) {
    (void)attempt;
    const System *system = self;
    return size_of(system->problem, point_in(system, REGISTER_ERROR)) / ADAPTIVE_TOLERANCE;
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

typedef struct {
    Point end;
    double drift; // the change of energy that is largest in size, over the size of the first energy
    int64_t evaluations;
    int steps;
} Outcome;

// Stops early once the drift is past `most_drift`.
static Outcome integrate(const Integrator *integrator, const Problem *problem, double dt, int steps,
                         double most_drift) {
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

// The adaptive scheme's stages at a fixed step, as its control would hide their order and their limit.
static Integrator without_control(const Integrator *integrator) {
    Integrator plain = *integrator;
    plain.family = plain.family == INTEGRATORS_ADAPTIVE ? INTEGRATORS_EXPLICIT : plain.family;
    return plain;
}

// From the differences between three runs, each with half the step. They end short of a period, after which some errors
// cancel.
static double measure_order(const Integrator *integrator, const Problem *problem) {
    const Integrator plain = without_control(integrator);
    const double time = 0.3 * problem->period;
    const int coarsest = (int)(time * problem->frequency * (REAL_BYTES == 8 ? 1024 : 64)) >> integrator->order;
    Point ends[3];
    double differences[2];
    for (int level = 0; level < 3; level++)
        ends[level] = integrate(&plain, problem, time / (coarsest << level), coarsest << level, INFINITY).end;
    for (int level = 0; level < 2; level++)
        differences[level] = size_of(problem, (Point){ends[level].position - ends[level + 1].position,
                                                      ends[level].velocity - ends[level + 1].velocity});
    return log2(differences[0] / differences[1]);
}

// A spring's energy must stay bounded, and an orbit must neither escape nor shrink to half its size.
static bool is_stable(const Integrator *integrator, const Problem *problem, double angle) {
    const double most_gain = problem->attraction > 0 ? 1 : STABLE_GAIN;
    return fabs(integrate(integrator, problem, angle / problem->frequency, STABILITY_STEPS, most_gain).drift) <
           most_gain;
}

// The first step that is not stable, coming from below: 0 if the shortest is not, and infinite if the longest is.
static double measure_limit(const Integrator *integrator, const Problem *problem) {
    const Integrator plain = without_control(integrator);
    double stable = 0, unstable = SHORTEST_STEP;
    while (is_stable(&plain, problem, unstable)) {
        if (unstable > LONGEST_STEP)
            return INFINITY;
        stable = unstable;
        unstable *= 2;
    }
    for (int round = 0; round < BISECTIONS && stable > 0; round++) {
        const double middle = (stable + unstable) / 2;
        *(is_stable(&plain, problem, middle) ? &stable : &unstable) = middle;
    }
    return stable / problem->frequency;
}

typedef struct {
    double order, dt, energy_drift, stability_limit, evaluations, seconds; // the last two for a step
} Figures;

static Figures measure(const Integrator *integrator, const Problem *problem) {
    const Problem *pacer = problem->steps_per_period ? problem : &PROBLEMS[0];
    const double dt = pacer->period / pacer->steps_per_period;
    const int steps = DRIFT_PERIODS * pacer->steps_per_period;
    const Outcome outcome = integrate(integrator, problem, dt, steps, 1 / REAL_EPSILON);
    Figures figures = {measure_order(integrator, problem),
                       dt,
                       fabs(outcome.drift) > 1 / REAL_EPSILON ? INFINITY : outcome.drift,
                       measure_limit(integrator, problem),
                       (double)outcome.evaluations / outcome.steps,
                       INFINITY};
    for (int round = 0; round < TIMING_ROUNDS; round++) {
        const double began = timer_now();
        const Outcome timed = integrate(integrator, problem, dt, steps, 1 / REAL_EPSILON);
        figures.seconds = fmin(figures.seconds, (timer_now() - began) / timed.steps);
    }
    return figures;
}

static json_t *finite_or_null(double value) {
    return isfinite(value) ? json_real(value) : json_null();
}

static json_t *to_json(const Integrator *integrator, const Problem *problem, Figures figures) {
    return json_pack("{ss ss so sf so so sf sf}", "integrator", integrator->name, "problem", problem->name, "order",
                     finite_or_null(figures.order), "dt", figures.dt, "energy_drift",
                     finite_or_null(figures.energy_drift), "stability_limit", finite_or_null(figures.stability_limit),
                     "evaluations_per_step", figures.evaluations, "seconds_per_step", figures.seconds);
}

static void print_row(const Integrator *integrator, const Problem *problem, Figures figures) {
    if (integrator == integrator_at(0))
        printf("%s%s, with dt = %.3g\n%-17s %6s %13s %16s %12s %12s\n", problem == PROBLEMS ? "" : "\n", problem->name,
               figures.dt, "integrator", "order", "energy drift", "stability limit", "evaluations", "ns per step");
    printf("%-17s %6.2f %13s %16s %12.1f %12.0f\n", integrator->name, figures.order,
           isinf(figures.energy_drift) ? "blows up" : text_format("%+.2e", figures.energy_drift).text,
           isinf(figures.stability_limit) ? "unlimited" : text_format("%.3g", figures.stability_limit).text,
           figures.evaluations, 1e9 * figures.seconds);
}

bool bench_integrators(const BenchOptions *options, Error *error) {
    (void)error;
    int rank;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank > 0)
        return true;
    json_t *list = json_array();
    for (const Problem *problem = PROBLEMS; problem < PROBLEMS + LENGTH(PROBLEMS); problem++)
        for (int index = 0; integrator_at(index)->family != INTEGRATORS_POSITIONAL; index++) {
            const Figures figures = measure(integrator_at(index), problem);
            if (options->json)
                json_array_append_new(list, to_json(integrator_at(index), problem, figures));
            else
                print_row(integrator_at(index), problem, figures);
        }
    if (options->json) {
        json_dumpf(list, stdout, JSON_INDENT(1));
        putchar('\n');
    }
    json_decref(list);
    return true;
}
