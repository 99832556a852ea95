// How long the steps, passes and substeps of rigid bodies are. Local, and the same on every rank, unless marked.
#pragma once

#include "particles/drives.h"
#include "rigid/substep.h"
#include "rigid/world.h"

typedef struct {
    World *world;
    Drives drives;
    const Convex *smallest; // of all sets, by outer radius
    double rate;            // of the fastest body: one over the longest pass that it allows
    double frequency;       // at which contacts and joints give
    double longest_step;    // so far
} Tempo;

// Adds its saved numbers to the world's state.
void tempo_create(Tempo *tempo, World *world);
// Collective. Finds the rate, and agrees on any failure.
bool tempo_survey(Tempo *tempo, Error *error);

double tempo_stable_step(Tempo *tempo);
// Before a step's first pass.
void tempo_begin_step(Tempo *tempo, Step step);
// The passes that the rest of a step needs; it may be huge.
double tempo_count_passes(const Tempo *tempo, Step rest, Vector gravity);
// The first substep of a pass, without its gravity. Returns how many there are.
int tempo_divide(const Tempo *tempo, Step pass, Substep *substep);
// Suits the frequency to the strain that a pass has met. Returns whether it is worth solving again with the new one.
bool tempo_adapt(Tempo *tempo, Step step, double strain);
