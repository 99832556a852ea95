// Schemes in time for du/dt = f(u, t). The integrator owns the coefficients, the order of stages, the control of the
// step and Newton's iteration; a model owns the registers and the loops, so sharing costs no extra pass over memory.
#pragma once

#include "core/model.h"

#include <stdint.h>

enum { EXPLICIT_SCHEMES = 5, SYMPLECTIC_SCHEMES = 3 }; // their rows in integrator.c

// A family is a bit for each of its schemes. A model names those that it takes in the `only` of its key.
enum {
    INTEGRATORS_EXPLICIT = (1 << EXPLICIT_SCHEMES) - 1,                           // Runge-Kutta stages
    INTEGRATORS_SYMPLECTIC = ((1 << SYMPLECTIC_SCHEMES) - 1) << EXPLICIT_SCHEMES, // leaps, of position and velocity
    INTEGRATORS_IMPLICIT = 1 << (EXPLICIT_SCHEMES + SYMPLECTIC_SCHEMES),          // linearised solves
    INTEGRATORS_ADAPTIVE = INTEGRATORS_IMPLICIT << 1,     // stages, and an estimate of their error
    INTEGRATORS_POSITIONAL = INTEGRATORS_ADAPTIVE << 1,   // sweeps over constraints, which are the model's own
    INTEGRATORS_LINEARISED = INTEGRATORS_POSITIONAL << 1, // stages, whose changes each go through a linear solve
};

// f is always evaluated at REGISTER_STATE, which holds the solution between steps. The others are free then.
typedef enum { REGISTER_STATE, REGISTER_SUM, REGISTER_START, REGISTER_ERROR, REGISTER_COUNT } Register;

enum { MAX_STAGES = 5 };

// target = source + weight * dt * f
typedef struct {
    Register target, source;
    double weight;
} Update;

// One evaluation of f and what is done with it. The updates apply in order.
typedef struct {
    double reaches; // the fraction of the step at which the state stands afterwards
    int update_count;
    Update updates[REGISTER_COUNT];
} Stage;

// One part of a symplectic step for x'' = a, in fractions of the step:
//     x += before v,    v += kick a(x),    x += after v
typedef struct {
    double before, kick, after;
    bool reuses;  // x is where the previous leap found a, which the model has kept
    double ahead; // an a that depends on v keeps the order if it is taken at v + ahead * (the a that was kept)
} Leap;

typedef struct {
    const char *name;
    unsigned family;
    int order, register_count, stage_count;
    Stage stages[MAX_STAGES];
    // Stable for eigenvalues of f with |Re| dt / real_limit + |Im| dt / imaginary_limit <= 1, apart from `growth`.
    double real_limit, imaginary_limit;
    // Below third order an undamped oscillation always grows, its square by growth * (frequency * dt)^(2 order) a step.
    double growth;
    double upwind_limit;    // in place of imaginary_limit where QUICK damps the waves; 0 if that gains nothing
    double implicit_weight; // the w of a solve with 1 - w t J after each stage; 0 if it is not stable with one
    int leap_count;         // a symplectic scheme has these in the place of stages
    Leap leaps[2];
} Integrator;

// NULL past the last one.
const Integrator *integrator_at(int index);
const char *integrator_name(int index);

// Performs one stage. `span` runs from the start of the step to the time of the new state.
typedef bool StageFunction(void *model, const Stage *stage, double dt, Step span, Error *error);

bool integrator_advance(const Integrator *integrator, StageFunction *perform, void *model, Step step, Error *error);

// Performs one leap, whose acceleration is that of `time`.
typedef bool LeapFunction(void *model, const Leap *leap, double dt, double time, Error *error);

bool integrator_leap(const Integrator *integrator, LeapFunction *perform, void *model, Step step, Error *error);

// What a model does for the families that it takes; the rest may be NULL. Each gives the same answer on every rank.
typedef struct {
    StageFunction *stage;
    LeapFunction *leap;

    // Implicit and adaptive steps are attempts. The first of these copies the state to REGISTER_START and zeroes any
    // REGISTER_ERROR, and the second goes back to that state.
    void (*begin)(void *model, Step attempt);
    void (*undo)(void *model, Step attempt);
    // Adaptive. The size of REGISTER_ERROR over that which the tolerance allows; NaN if the state is not finite.
    double (*excess)(void *model, Step attempt);
    // Implicit. With f and its Jacobian J at the state u and the attempt's end, solves
    //     (I - dt J) change = start + dt f - u,
    // and adds the change to u. Returns its size over one that no longer matters; NaN if the solve fails.
    double (*solve_linearised)(void *model, Step attempt);
    // Implicit, and may be NULL. Finishes an attempt that has converged, where the unknowns are not the whole state.
    bool (*accept)(void *model, Step attempt, Error *error);
    // Implicit. Where f has kinks, as from contact or yield, one change foretells nothing about the next.
    bool has_kinks;
} Dynamics;

// The state of an adaptive scheme. It starts zeroed.
typedef struct {
    double next;      // the step that is expected to hold the tolerance; 0 before the first
    int64_t rejected; // attempts so far
} StepControl;

// Rounds a step down to one of 16 in each octave. An estimate of an error or a slope magnifies round-off, which must
// not decide the steps if other rank counts are to take the same.
double integrator_round_step(double dt);

// For a model's key `tolerance`: its range, and its conflict with the scheme of this index.
#define TOLERANCE_RANGE FROM_TO(1e-14, 0.1)
const char *integrator_tolerance_conflict(int index);

// Lists it as NAME.next_dt and NAME.rejected_steps.
void step_control_declare(StepControl *control, State *state, const char *name);

// Takes a step by a scheme of any family. An implicit or adaptive one takes it in parts where it must, and if it fails
// leaves the state where the last good part ended. Only an adaptive one needs `control`.
bool integrator_step(const Integrator *integrator, const Dynamics *dynamics, void *model, StepControl *control,
                     Step step, Error *error);

// Applies a stage's updates to `length` values, given f there. `registers` point at the first of them.
KERNEL void stage_apply(const Stage *stage, double dt, real *const registers[REGISTER_COUNT], const real *rate,
                        int64_t length) {
    for (const Update *update = stage->updates; update < stage->updates + stage->update_count; update++) {
        real *target = registers[update->target];
        const real *source = registers[update->source];
        const real factor = (real)(update->weight * dt);
#pragma omp simd
        for (int64_t i = 0; i < length; i++)
            target[i] = source[i] + factor * rate[i];
    }
}
