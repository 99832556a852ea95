#include "core/timer.h"

#include <time.h>

const char *phase_name(Phase phase) {
    static const char *const names[PHASE_COUNT] = {
        [PHASE_SETUP] = "setup",
        [PHASE_MOMENTUM] = "momentum",
        [PHASE_DIFFUSION] = "diffusion",
        [PHASE_SCALARS] = "scalars",
        [PHASE_OBSTACLES] = "obstacles",
        [PHASE_PROJECTION] = "projection",
        [PHASE_PRESSURE] = "pressure",
        [PHASE_BOUNDARIES] = "boundaries",
        [PHASE_MONITORS] = "monitors",
        [PHASE_COMMUNICATION] = "communication",
        [PHASE_OUTPUT] = "output",
        [PHASE_OTHER] = "other",
        [PHASE_PARTICLES] = "particles",
        [PHASE_NEIGHBOURS] = "neighbours",
        [PHASE_COUPLING] = "coupling",
        [PHASE_TO_GRID] = "to_grid",
        [PHASE_FROM_GRID] = "from_grid",
        [PHASE_COLLISIONS] = "collisions",
        [PHASE_CONSTRAINTS] = "constraints",
    };
    return names[phase];
}

double timer_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

Timer timer_start(void) {
    return (Timer){.current = PHASE_SETUP, .since = timer_now()};
}

bool timer_is_stepping(const Timer *timer) {
    return timer->current != PHASE_SETUP && timer->current != PHASE_OUTPUT;
}

Phase timer_enter(Timer *timer, Phase phase) {
    const Phase outer = timer->current;
    if (timer_is_stepping(timer))
        timer_leave(timer, phase);
    return outer;
}

void timer_leave(Timer *timer, Phase outer) {
    const double now = timer_now();
    timer->seconds[timer->current] += now - timer->since;
    timer->since = now;
    timer->current = outer;
}

void timer_resume(Timer *timer) {
    timer->since = timer_now();
}
