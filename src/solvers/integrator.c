#include "solvers/integrator.h"

#include "solvers/substeps.h"

#include <math.h>
#include <stddef.h>

#define STATE REGISTER_STATE
#define SUM REGISTER_SUM
#define START REGISTER_START
#define ERROR REGISTER_ERROR

// The pair RK4(3)5[2R+]C of Kennedy, Carpenter and Lewis (2000). As in Wray's scheme, a stage starts from the sum so
// far, whose weights are B, and adds A of the latest rate. E is B less the weights of the third-order companion.
#define A1 (970286171893. / 4311952581923)
#define A2 (6584761158862. / 12103376702013)
#define A3 (2251764453980. / 15575788980749)
#define A4 (26877169314380. / 34165994151039)
#define B1 (1153189308089. / 22510343858157)
#define B2 (1772645290293. / 4653164025191)
#define B3 (-1672844663538. / 4480602732383)
#define B4 (2114624349019. / 3568978502595)
#define B5 (5198255086312. / 14908931495163)
#define E1 (B1 - 1016888040809. / 7410784769900)
#define E2 (B2 - 11231460423587. / 58533540763752)
#define E3 (B3 + 1563879915014. / 6823010717585)
#define E4 (B4 - 606302364029. / 971179775848)
#define E5 (B5 - 1097981568119. / 3980877426909)

// The next step is this share of the one whose error would just be allowed, and within these factors of the last.
static const double SAFETY = 0.8, MOST_GROWTH = 4, MOST_SHRINKING = 0.1;
static const double MOST_PARTS = 1e18; // far too short to move the time on, and still an integer
// Kinks may use up many iterations before the smooth part can converge.
enum { MOST_NEWTON_ITERATIONS = 16, MOST_WITH_KINKS = 24, MOST_HALVINGS = 20, STEPS_PER_OCTAVE = 16 };

// In the order of the families' bits.
// clang-format off
static const Integrator INTEGRATORS[] = {
    {"explicit_euler", INTEGRATORS_EXPLICIT, .order = 1, .register_count = 1, .stage_count = 1,
     .stages = {{1, 1, {{STATE, STATE, 1}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1},

    {"midpoint", INTEGRATORS_EXPLICIT, .order = 2, .register_count = 2, .stage_count = 2,
     .stages = {{1. / 2, 2, {{SUM, STATE, 0}, {STATE, STATE, 1. / 2}}},
                {1,      1, {{STATE, SUM, 1}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1. / 4},

    {"heun", INTEGRATORS_EXPLICIT, .order = 2, .register_count = 2, .stage_count = 2,
     .stages = {{1, 2, {{SUM, STATE, 1. / 2}, {STATE, STATE, 1}}},
                {1, 1, {{STATE, SUM, 1. / 2}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1. / 4},

    // Wray's scheme. Its weights are (1/4, 0, 3/4), so the sum is written once and only read afterwards.
    {"rk3", INTEGRATORS_EXPLICIT, .order = 3, .register_count = 2, .stage_count = 3,
     .stages = {{8. / 15, 2, {{SUM, STATE, 1. / 4}, {STATE, STATE, 8. / 15}}},
                {2. / 3,  1, {{STATE, SUM, 5. / 12}}},
                {1,       1, {{STATE, SUM, 3. / 4}}}},
     .real_limit = 2.51, .imaginary_limit = 1.73, .upwind_limit = 2.3, .implicit_weight = 1. / 2},

    {"rk4", INTEGRATORS_EXPLICIT, .order = 4, .register_count = 3, .stage_count = 4,
     .stages = {{1. / 2, 3, {{START, STATE, 0}, {SUM, STATE, 1. / 6}, {STATE, STATE, 1. / 2}}},
                {1. / 2, 2, {{SUM, SUM, 1. / 3}, {STATE, START, 1. / 2}}},
                {1,      2, {{SUM, SUM, 1. / 3}, {STATE, START, 1}}},
                {1,      1, {{STATE, SUM, 1. / 6}}}},
     .real_limit = 2.78, .imaginary_limit = 2.82},

    {"symplectic_euler", INTEGRATORS_SYMPLECTIC, .order = 1, .leap_count = 1, .leaps = {{0, 1, 1}}},

    {"leapfrog", INTEGRATORS_SYMPLECTIC, .order = 2, .leap_count = 1, .leaps = {{1. / 2, 1, 1. / 2, .ahead = 1. / 2}}},

    {"velocity_verlet", INTEGRATORS_SYMPLECTIC, .order = 2, .leap_count = 2,
     .leaps = {{0, 1. / 2, 1, .reuses = true}, {0, 1. / 2, 0, .ahead = 1. / 2}}},

    {"implicit_euler", INTEGRATORS_IMPLICIT, .order = 1, .register_count = 3},

    {"adaptive", INTEGRATORS_ADAPTIVE, .order = 4, .register_count = 4, .stage_count = 5,
     .stages = {{A1,                3, {{ERROR, ERROR, E1}, {SUM, STATE, B1}, {STATE, STATE, A1}}},
                {B1 + A2,           3, {{ERROR, ERROR, E2}, {STATE, SUM, A2}, {SUM, SUM, B2}}},
                {B1 + B2 + A3,      3, {{ERROR, ERROR, E3}, {STATE, SUM, A3}, {SUM, SUM, B3}}},
                {B1 + B2 + B3 + A4, 3, {{ERROR, ERROR, E4}, {STATE, SUM, A4}, {SUM, SUM, B4}}},
                {1,                 2, {{ERROR, ERROR, E5}, {STATE, SUM, B5}}}},
     .real_limit = 4.8, .imaginary_limit = 3.3},

    {"xpbd", INTEGRATORS_POSITIONAL, .order = 1},

    // ROS2 (Verwer, Spee, Blom and Hundsdorfer, 1999), as two Newton iterations on the trapezoidal rule. It is second order
    // with any Jacobian, and this weight, (3 + sqrt(3)) / 6, cancels the next error where f is linear.
    // All limits but upwind_limit are for what the Jacobian leaves out.
    {"rosenbrock", INTEGRATORS_LINEARISED, .order = 2, .register_count = 2, .stage_count = 2,
     .stages = {{1, 2, {{SUM, STATE, 1. / 2}, {STATE, STATE, 1}}},
                {1, 1, {{STATE, SUM, 1. / 2}}}},
     .real_limit = 2, .imaginary_limit = 1, .growth = 1. / 4, .upwind_limit = 4, .implicit_weight = 0.7886751345948129},
};
// clang-format on

const Integrator *integrator_at(int index) {
    return index < LENGTH(INTEGRATORS) ? &INTEGRATORS[index] : NULL;
}

const char *integrator_name(int index) {
    return integrator_at(index) ? integrator_at(index)->name : NULL;
}

bool integrator_advance(const Integrator *integrator, StageFunction *perform, void *model, Step step, Error *error) {
    for (const Stage *stage = integrator->stages; stage < integrator->stages + integrator->stage_count; stage++) {
        const double part = stage->reaches * step.dt;
        const Step span = {step.start, part, stage->reaches == 1 ? step.end : step.start + part};
        if (!perform(model, stage, step.dt, span, error))
            return false;
    }
    return true;
}

bool integrator_leap(const Integrator *integrator, LeapFunction *perform, void *model, Step step, Error *error) {
    double reached = 0;
    for (const Leap *leap = integrator->leaps; leap < integrator->leaps + integrator->leap_count; leap++) {
        reached += leap->before;
        if (!perform(model, leap, step.dt, reached == 1 ? step.end : step.start + reached * step.dt, error))
            return false;
        reached += leap->after;
    }
    return true;
}

const char *integrator_tolerance_conflict(int index) {
    return integrator_at(index)->family == INTEGRATORS_ADAPTIVE ? NULL : "this is for `integrator: adaptive`";
}

void step_control_declare(StepControl *control, State *state, const char *name) {
    state_add_number(state, &control->next, NUMBER_SAVED, "%s.next_dt", name);
    state_add_number(state, &control->rejected, NUMBER_SAVED | NUMBER_MONITORED | NUMBER_IS_COUNT, "%s.rejected_steps",
                     name);
}

double integrator_round_step(double dt) {
    return exp2(floor(STEPS_PER_OCTAVE * log2(dt)) / STEPS_PER_OCTAVE);
}

// The estimate is the companion's error, which goes as dt^order. A step that was cut short for other reasons does not
// hold back the next.
static double next_step(const Integrator *integrator, double planned, double dt, double excess) {
    const double factor = fmax(SAFETY * pow(excess, -1. / integrator->order), MOST_SHRINKING);
    return fmin(integrator_round_step(factor * dt), fmax(MOST_GROWTH * dt, planned));
}

static bool step_adaptively(const Integrator *integrator, const Dynamics *dynamics, void *model, StepControl *control,
                            Step left, Error *error) {
    while (left.dt > 0) {
        const Step attempt =
            step_part(left, 0, control->next > 0 ? (int64_t)fmin(ceil(left.dt / control->next), MOST_PARTS) : 1);
        if (attempt.dt < left.dt && attempt.dt <= 4 * DBL_EPSILON * left.end)
            return error_set(error, STATUS_NUMERICAL, "no step holds the tolerance at t = %.15g", left.start);
        dynamics->begin(model, attempt);
        if (!integrator_advance(integrator, dynamics->stage, model, attempt, error))
            return false;
        const double excess = dynamics->excess(model, attempt);
        control->next = next_step(integrator, control->next, attempt.dt, excess);
        if (excess <= 1) {
            left = step_after(left, attempt.end);
        } else {
            control->rejected++;
            dynamics->undo(model, attempt);
        }
    }
    return true;
}

// Changes that shrink by a ratio q leave at most q / (1 - q) of the last one still to come.
static bool newton_converges(const Dynamics *dynamics, void *model, Step attempt) {
    double previous = NAN;
    const int most = dynamics->has_kinks ? MOST_WITH_KINKS : MOST_NEWTON_ITERATIONS;
    for (int iteration = 0; iteration < most; iteration++) {
        const double change = dynamics->solve_linearised(model, attempt), ratio = change / previous;
        if (change <= 1 || (ratio < 1 && ratio / (1 - ratio) * change <= 1))
            return true;
        if (!isfinite(change) || (ratio >= 1 && iteration > 1))
            return false;
        previous = dynamics->has_kinks ? NAN : change;
    }
    return false;
}

// A long step may have no solution, or one too far off for Newton's method. Its halves are closer to linear.
static bool step_implicitly(const Dynamics *dynamics, void *model, Step step, int halvings, Error *error) {
    dynamics->begin(model, step);
    if (newton_converges(dynamics, model, step))
        return !dynamics->accept || dynamics->accept(model, step, error);
    dynamics->undo(model, step);
    if (halvings == MOST_HALVINGS)
        return error_set(error, STATUS_NUMERICAL, "Newton's method fails at t = %.15g, even with a step of %.3g",
                         step.start, step.dt);
    const Step half = step_part(step, 0, 2);
    return step_implicitly(dynamics, model, half, halvings + 1, error) &&
           step_implicitly(dynamics, model, step_after(step, half.end), halvings + 1, error);
}

bool integrator_step(const Integrator *integrator, const Dynamics *dynamics, void *model, StepControl *control,
                     Step step, Error *error) {
    switch (integrator->family) {
    case INTEGRATORS_SYMPLECTIC:
        return integrator_leap(integrator, dynamics->leap, model, step, error);
    case INTEGRATORS_IMPLICIT:
        return step_implicitly(dynamics, model, step, 0, error);
    case INTEGRATORS_ADAPTIVE:
        return step_adaptively(integrator, dynamics, model, control, step, error);
    default:
        return integrator_advance(integrator, dynamics->stage, model, step, error);
    }
}
