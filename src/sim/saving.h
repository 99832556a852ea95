// When a run writes a checkpoint or stops for one, and which checkpoints it keeps.
#pragma once

#include "core/option.h"
#include "core/team.h"

typedef struct {
    bool enabled;
    double every_minutes;
    int64_t keep;
} CheckpointSettings;

extern const Option CHECKPOINT_OPTIONS[];

// All times are this rank's wall seconds.
typedef struct {
    const CheckpointSettings *settings;
    double started, allowed; // the latter is infinite without a limit
    double saved_at, longest_save;
    double step_began, longest_step; // with its output
    bool stop_requested;
} Saving;

// In rising order of urgency.
typedef enum { SAVING_GO_ON, SAVING_SAVE, SAVING_STOP_FOR_TIME, SAVING_STOP_ON_REQUEST } SavingVerdict;

// `wall_seconds` is 0 for no limit.
Saving saving_start(const CheckpointSettings *settings, double wall_seconds);
// Collective. To be asked before each step.
SavingVerdict saving_decide(Saving *saving, Team *team);
// Takes note of a checkpoint that was begun at `began`.
void saving_record(Saving *saving, double began);

// Local. Removes the checkpoints of a run that are older than those to keep.
bool saving_prune(const Saving *saving, const char *run_folder, Error *error);
