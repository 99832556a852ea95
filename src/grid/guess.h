// Where an iterative pressure solve starts: the same stage's pressure of the last step, plus the change that the stage
// before has just seen over one step. The guess is then wrong by the square of the step, not by the step.
#pragma once

#include "domain/block.h"
#include "solvers/integrator.h"

typedef struct {
    const Block *block;
    int stage_count, stage;
    int64_t whole_steps;
    real *last_step[MAX_STAGES];
    real *values; // for the next solve
} Guess;

// With no stages it holds nothing, and `values` is NULL.
Guess guess_create(const Block *block, int stage_count);
void guess_destroy(Guess *guess);
void guess_declare_state(Guess *guess, State *state);

// Takes in each stage's pressure in turn.
void guess_learn(Guess *guess, const real *pressure);
