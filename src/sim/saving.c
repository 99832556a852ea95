#include "sim/saving.h"

#include "io/archive/checkpoint.h"

#include <math.h>
#include <stdlib.h>

// Steps and writes vary, so room is left for this many times the longest so far.
static const double SAFETY_FACTOR = 2;
// For the report and the end of MPI, but no more than a share of a very short limit.
static const double EXIT_SECONDS = 2, EXIT_SHARE = 0.2;
// Under a limit the first checkpoint comes no later than this share of it, to show how long one takes.
static const double TRIAL_SHARE = 0.25;

const Option CHECKPOINT_OPTIONS[] = {
    {"every_minutes", OPTION_NUMBER, offsetof(CheckpointSettings, every_minutes), "30", .range = ABOVE(0),
     .unit = "minutes", .help = "The wall time from one checkpoint to the next."},
    {"keep", OPTION_INTEGER, offsetof(CheckpointSettings, keep), "2", .range = AT_LEAST(1),
     .help = "How many of the newest to keep. The disk needs room for one more."},
    {0},
};

Saving saving_start(const CheckpointSettings *settings, double wall_seconds) {
    const double now = timer_now();
    return (Saving){settings, now, wall_seconds > 0 ? wall_seconds : INFINITY, .saved_at = now, .step_began = NAN};
}

static SavingVerdict own_verdict(const Saving *saving, double now) {
    const double spent = now - saving->started;
    const double exit_seconds = fmin(EXIT_SECONDS, EXIT_SHARE * saving->allowed);
    const bool is_due =
        saving->settings->enabled && (now - saving->saved_at >= 60 * saving->settings->every_minutes ||
                                      (saving->longest_save == 0 && spent > TRIAL_SHARE * saving->allowed));
    const double needed = SAFETY_FACTOR * (saving->longest_step + (1 + is_due) * saving->longest_save) + exit_seconds;
    return saving->stop_requested             ? SAVING_STOP_ON_REQUEST
           : spent + needed > saving->allowed ? SAVING_STOP_FOR_TIME
           : is_due                           ? SAVING_SAVE
                                              : SAVING_GO_ON;
}

SavingVerdict saving_decide(Saving *saving, Team *team) {
    const double now = timer_now();
    saving->longest_step = fmax(saving->longest_step, now - saving->step_began);
    saving->step_began = now;
    double verdict = own_verdict(saving, now);
    team_max(team, &verdict, 1);
    return (SavingVerdict)verdict;
}

void saving_record(Saving *saving, double began) {
    saving->saved_at = saving->step_began = timer_now();
    saving->longest_save = fmax(saving->longest_save, saving->saved_at - began);
}

bool saving_prune(const Saving *saving, const char *run_folder, Error *error) {
    size_t count;
    int64_t *steps = checkpoint_list(run_folder, &count, error);
    // Checkpoints that were asked for by an earlier part of the run are not this part's to thin out.
    for (size_t i = saving->settings->enabled ? (size_t)saving->settings->keep : count; i < count; i++)
        file_remove(checkpoint_path(run_folder, steps[i]).text, error);
    free(steps);
    return error->status == STATUS_OK;
}
