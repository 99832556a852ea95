#include "grid/guess.h"

Guess guess_create(const Block *block, int stage_count) {
    Guess guess = {block, stage_count, .values = stage_count ? block_allocate(block, sizeof(real)) : NULL};
    for (int stage = 0; stage < stage_count; stage++)
        guess.last_step[stage] = block_allocate(block, sizeof(real));
    return guess;
}

void guess_destroy(Guess *guess) {
    for (int stage = 0; stage < guess->stage_count; stage++)
        block_free(guess->block, guess->last_step[stage], sizeof(real));
    block_free(guess->block, guess->values, sizeof(real));
}

void guess_declare_state(Guess *guess, State *state) {
    if (!guess->values)
        return;
    state_add_number(state, &guess->whole_steps, NUMBER_SAVED | NUMBER_IS_COUNT, "guess.whole_steps");
    state_add_field(state, (Field){"", 1, FIELD_SAVED | FIELD_OPTIONAL, {guess->values}}, "guess.next");
    for (int stage = 0; stage < guess->stage_count; stage++)
        state_add_field(state, (Field){"", 1, FIELD_SAVED | FIELD_OPTIONAL, {guess->last_step[stage]}},
                        "guess.stage_%d", stage);
}

void guess_learn(Guess *guess, const real *pressure) {
    if (!guess->values)
        return;
    real *this_stage = guess->last_step[guess->stage], *values = guess->values;
    guess->stage = (guess->stage + 1) % guess->stage_count;
    const real *next_stage = guess->last_step[guess->stage];
    // In the first step the stored pressures are zero, so the latest one stands in; at its end there is no change yet.
    const real trust = guess->whole_steps > 0 || guess->stage > 0;
    for (Row row = row_first(guess->block, guess->block->box); row.valid; row_next(&row))
#pragma omp simd
        for (ptrdiff_t i = row.index; i < row.index + row.length; i++) {
            const real change = pressure[i] - this_stage[i];
            this_stage[i] = pressure[i];
            values[i] = next_stage[i] + trust * change;
        }
    guess->whole_steps += guess->stage == 0;
}
