// The integrators on three small problems with known solutions. Every figure is measured.
#include "bench/benchmarks.h"

#include "bench/orbit.h"
#include "core/text.h"

#include <math.h>

enum { DRIFT_PERIODS = 10, STABILITY_STEPS = 4000, BISECTIONS = 14, TIMING_ROUNDS = 3 };
// Frequency times step. A scheme that is stable at the last counts as stable for any.
static const double SHORTEST_STEP = 0.01, LONGEST_STEP = 100;
// The most that a stable scheme multiplies the energy by in STABILITY_STEPS; a leap's swings come close near its limit.
static const double STABLE_GAIN = 1000;

// The stiff spring takes the oscillator's step, so a step is longer than its period.
static const Problem PROBLEMS[] = {
    {"oscillator", 1, 0, 2 * M_PI, {1, 0}, 100, 1},
    {"orbit", 0, 1, 2 * M_PI, {0.5, 1.7320508075688772 * I}, 6000, 4},
    {"stiff_spring", 1e6, 0, 2e-3 * M_PI, {1, 0}, 0, 1000},
};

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
        ends[level] = orbit_integrate(&plain, problem, time / (coarsest << level), coarsest << level, INFINITY).end;
    for (int level = 0; level < 2; level++)
        differences[level] = orbit_size(problem, (Point){ends[level].position - ends[level + 1].position,
                                                         ends[level].velocity - ends[level + 1].velocity});
    return log2(differences[0] / differences[1]);
}

// A spring's energy must stay bounded, and an orbit must neither escape nor shrink to half its size.
static bool is_stable(const Integrator *integrator, const Problem *problem, double angle) {
    const double most_gain = problem->attraction > 0 ? 1 : STABLE_GAIN;
    return fabs(orbit_integrate(integrator, problem, angle / problem->frequency, STABILITY_STEPS, most_gain).drift) <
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
    const Outcome outcome = orbit_integrate(integrator, problem, dt, steps, 1 / REAL_EPSILON);
    Figures figures = {measure_order(integrator, problem),
                       dt,
                       fabs(outcome.drift) > 1 / REAL_EPSILON ? INFINITY : outcome.drift,
                       measure_limit(integrator, problem),
                       (double)outcome.evaluations / outcome.steps,
                       INFINITY};
    for (int round = 0; round < TIMING_ROUNDS; round++) {
        const double began = timer_now();
        const Outcome timed = orbit_integrate(integrator, problem, dt, steps, 1 / REAL_EPSILON);
        figures.seconds = fmin(figures.seconds, (timer_now() - began) / timed.steps);
    }
    return figures;
}

static json_t *to_json(const Integrator *integrator, const Problem *problem, Figures figures) {
    return json_pack("{ss ss so sf so so sf sf}", "integrator", integrator->name, "problem", problem->name, "order",
                     bench_json_number(figures.order), "dt", figures.dt, "energy_drift",
                     bench_json_number(figures.energy_drift), "stability_limit",
                     bench_json_number(figures.stability_limit), "evaluations_per_step", figures.evaluations,
                     "seconds_per_step", figures.seconds);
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

bool bench_integrators(Team *team, const BenchOptions *options, Error *error) {
    (void)error;
    if (team->rank > 0)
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
    if (options->json)
        bench_print_json(list);
    json_decref(list);
    return true;
}
