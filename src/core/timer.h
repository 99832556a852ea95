// Wall time by phase. Phases nest, and each moment counts towards the innermost alone, so the phases add up.
#pragma once

#include <stdbool.h>

typedef enum {
    PHASE_SETUP,
    PHASE_MOMENTUM,
    PHASE_DIFFUSION,
    PHASE_SCALARS,
    PHASE_OBSTACLES,
    PHASE_PROJECTION,
    PHASE_PRESSURE,
    PHASE_PARTICLES,
    PHASE_NEIGHBOURS, // sorting, migration and lists
    PHASE_COLLISIONS,
    PHASE_CONSTRAINTS,
    PHASE_COUPLING,
    PHASE_TO_GRID,
    PHASE_FROM_GRID,
    PHASE_BOUNDARIES,
    PHASE_MONITORS,
    PHASE_COMMUNICATION,
    PHASE_OUTPUT,
    PHASE_OTHER,
    PHASE_COUNT
} Phase;

typedef struct {
    double seconds[PHASE_COUNT];
    Phase current;
    double since;
} Timer;

const char *phase_name(Phase phase);

// Seconds on a monotonic clock.
double timer_now(void);

// Starts in PHASE_SETUP.
Timer timer_start(void);

// Whether the present work belongs to a timed step.
bool timer_is_stepping(const Timer *timer);

// Returns the phase to go back to. Set-up and output keep the time of whatever they call, so that the other phases
// describe the time steps alone.
Phase timer_enter(Timer *timer, Phase phase);
void timer_leave(Timer *timer, Phase outer);
// Leaves out the time since the last of those.
void timer_resume(Timer *timer);
