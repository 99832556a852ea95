#include "sim/clock.h"

#include <math.h>

// A time within this share of a step counts as reached, so that round-off never adds a sliver of a step.
static const double SLACK = 1e-6;

static const char *unless_dt_is_chosen(const void *section, const Option *option) {
    (void)option;
    const TimeSettings *settings = section;
    return isnan(settings->dt) ? NULL : "this has no effect with a fixed time.dt; remove one (--set KEY=null does so)";
}

const Option TIME_OPTIONS[] = {
    {"end", OPTION_NUMBER, offsetof(TimeSettings, end), .range = AT_LEAST(0), .unit = "time",
     .help = "Stop at this time. A case needs end, steps or until_steady, and the first reached stops the run."},
    {"steps", OPTION_INTEGER, offsetof(TimeSettings, steps), .range = AT_LEAST(0),
     .help = "Stop after this many steps."},
    {"until_steady", OPTION_NUMBER, offsetof(TimeSettings, until_steady), .range = ABOVE(0), .unit = "1/time",
     .help = "Stop once the velocity and the scalars change by less than this share of their spread per unit time, "
             "and nothing that drives them is still to change."},
    {"dt", OPTION_NUMBER, offsetof(TimeSettings, dt), .range = ABOVE(0), .unit = "time",
     .help = "A fixed step. Without it each step follows the flow, the forces and the walls."},
    {"cfl", OPTION_NUMBER, offsetof(TimeSettings, cfl), "0.9", .range = {EXCLUSIVE, INCLUSIVE, 0, 1},
     .conflict = unless_dt_is_chosen, .help = "The fraction of the stable step to take."},
    {"max_dt", OPTION_NUMBER, offsetof(TimeSettings, max_dt), .range = ABOVE(0), .unit = "time",
     .conflict = unless_dt_is_chosen, .help = "The longest step to take."},
    {"warm_up", OPTION_INTEGER, offsetof(TimeSettings, warm_up), "0", .range = AT_LEAST(0),
     .help = "The first steps to leave out of the timings; they count as set-up."},
    {0},
};

bool time_settings_validate(const TimeSettings *settings, Error *error) {
    return !isnan(settings->end) || settings->steps >= 0 || !isnan(settings->until_steady) ||
           error_at_key(error, "time", "give time.end, time.steps or time.until_steady, so that the run stops");
}

void clock_declare_state(Clock *clock, State *state) {
    state_add_number(state, &clock->steps, NUMBER_SAVED | NUMBER_IS_COUNT, "step");
    state_add_number(state, &clock->last.end, NUMBER_SAVED, "time");
    state_add_number(state, &clock->last.start, NUMBER_SAVED, "previous_time");
    state_add_number(state, &clock->last.dt, NUMBER_SAVED, "dt");
    state_add_number(state, &clock->carry, NUMBER_SAVED, "time_carry");
}

double clock_step_length(const TimeSettings *settings, double stable_step) {
    if (!isnan(settings->dt))
        return settings->dt;
    const double dt = fmin(settings->cfl * stable_step, settings->max_dt);
    // Where nothing moves or can start to, any step will do.
    return isfinite(dt) ? dt : isnan(settings->end) ? 1 : settings->end;
}

Step clock_advance(Clock *clock, double stable_step) {
    const double start = clock->last.end, end = clock->settings->end;
    const double dt = clock_step_length(clock->settings, stable_step);
    // Compensated summation: a thousand steps of 0.1 end at 100.
    const double increment = dt + clock->carry;
    clock->last = (Step){start, dt, start + increment};
    clock->carry = increment - (clock->last.end - start);
    if (clock->last.end >= end - SLACK * dt)
        clock->last = (Step){start, fabs(clock->last.end - end) <= 4 * DBL_EPSILON * end ? dt : end - start, end};
    clock->steps++;
    return clock->last;
}

bool clock_is_finished(const Clock *clock) {
    return clock->last.end >= clock->settings->end || clock->steps == clock->settings->steps || clock->is_steady ||
           clock->is_cut_short;
}

double clock_fraction(const Clock *clock) {
    if (clock_is_finished(clock))
        return 1;
    return fmax(clock->last.end / clock->settings->end,
                fmax((double)clock->steps / (double)clock->settings->steps, clock->settling));
}

bool schedule_is_set(Schedule schedule) {
    return !isnan(schedule.every) || schedule.every_steps > 0;
}

bool schedule_is_due(Schedule schedule, const Clock *clock) {
    return clock_is_finished(clock) || schedule_recurs(schedule, clock);
}

bool schedule_recurs(Schedule schedule, const Clock *clock) {
    if (clock->steps == 0)
        return true;
    if (schedule.every_steps > 0)
        return clock->steps % schedule.every_steps == 0;
    // Both ends of a step get the same slack as in the neighbouring steps, so no time is met twice or missed.
    const double scale = (1 + 8 * DBL_EPSILON) / schedule.every;
    return clock->last.dt >= schedule.every || floor(clock->last.end * scale) > floor(clock->last.start * scale);
}

const char *schedule_conflict(const void *section, const Option *option) {
    const Schedule *schedule = (const void *)((const char *)section + option->offset - offsetof(Schedule, every_steps));
    return isnan(schedule->every) ? NULL : "give every or every_steps, not both (--set KEY=null removes one)";
}
