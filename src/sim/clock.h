// Simulated time: how long the next step is, when the run ends, and when periodic output falls due.
#pragma once

#include "core/model.h"
#include "core/option.h"

extern const Option TIME_OPTIONS[];

bool time_settings_validate(const TimeSettings *settings, Error *error);

typedef struct {
    const TimeSettings *settings;
    int64_t steps;
    Step last;                       // the step that led here; its end is the present time
    double carry;                    // what rounding has left out of the time so far
    bool is_steady, is_cut_short;    // the latter by the calling program
    double rate_of_change, settling; // for time.until_steady: the last one measured, and the share of the way
} Clock;

void clock_declare_state(Clock *clock, State *state);

// The length of a full step, given the models' stable one.
double clock_step_length(const TimeSettings *settings, double stable_step);
// Moves on by one step, which only the end of the run shortens.
Step clock_advance(Clock *clock, double stable_step);
bool clock_is_finished(const Clock *clock);
double clock_fraction(const Clock *clock);

// Absent values are NaN and -1. With both absent, only the first and last states are due.
typedef struct {
    double every;
    int64_t every_steps;
} Schedule;

bool schedule_is_set(Schedule schedule);
// Follows from the clock alone, so it needs no state of its own.
bool schedule_is_due(Schedule schedule, const Clock *clock);
// Whether it would be due if the run went on.
bool schedule_recurs(Schedule schedule, const Clock *clock);

// The two rows of an option table whose struct has a Schedule at `offset`.
#define SCHEDULE_OPTIONS(offset, default_steps)                                                                        \
    {"every",           OPTION_NUMBER,  (offset) + offsetof(Schedule, every),                                          \
     .range = ABOVE(0), .unit = "time", .help = "Write at the first step at or after each multiple of this time."},    \
    {                                                                                                                  \
        "every_steps", OPTION_INTEGER, (offset) + offsetof(Schedule, every_steps), default_steps,                      \
            .range = AT_LEAST(1), .conflict = schedule_conflict, .help = "Write after every so many steps."            \
    }

const char *schedule_conflict(const void *section, const Option *option);
