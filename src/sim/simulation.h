// What a simulation is made of. Private to this folder; every function is collective.
#pragma once

#include "sim/call.h"
#include "sim/case.h"
#include "sim/ensemble.h"
#include "sim/folder.h"
#include "sim/report.h"
#include "sim/steady.h"

struct slurry_simulation {
    Team team;
    Case source;
    char *case_text;    // filled in
    bool writes;        // any files at all
    bool is_left_alone; // it was finished before it was resumed, so it has no report and touches no file
    Folder folder;
    Ensemble ensemble;
    Buffer notes; // a line on each thing that the user should know
    Clock clock;
    Steadiness steadiness;
    Output output;
    Report report;
    Saving saving;
    State state;           // what checkpoints hold beside the model's
    int64_t saved_step;    // that of the newest checkpoint; -1 if there is none
    int64_t saved_at_end;  // whether a run has ended there, and so written its last output
    bool is_saved;         // the present state is that of the checkpoint
    int64_t recorded_step; // the last whose output is written; -1 if there is none
    Error outcome;         // a failure or a stop
    slurry_grid grid;      // zero until it is asked for
};

// As call_enter(). What the caller has done since the last call is none of the run's time.
static inline locale_t simulation_enter(slurry_simulation *simulation) {
    timer_resume(&simulation->team.timer);
    return call_enter();
}

static inline bool simulation_has_ended(const slurry_simulation *simulation) {
    return simulation->outcome.status != STATUS_OK || clock_is_finished(&simulation->clock);
}

// Has one model, or all if `only` is NULL, take up what the caller has written. A failure is the run's outcome.
bool simulation_revise(slurry_simulation *simulation, const Model *only);

// startup.c. Takes a loaded case to its first state, new or resumed, with the output ready to go on from there.
// Everything that can refuse the run comes before anything on disk is touched. `output` may be NULL.
bool simulation_start(slurry_simulation *simulation, const slurry_output *output, Error *error);

// recording.c. For the first two a failure is the run's outcome.
// Writes what is due in the present state or, after a failure, what shows it.
bool recording_write_due(slurry_simulation *simulation);
// Writes a checkpoint if one is due. Returns false if the run stops here, or that fails.
bool recording_may_go_on(slurry_simulation *simulation);
bool recording_add_snapshot(slurry_simulation *simulation, Error *error);
bool recording_add_checkpoint(slurry_simulation *simulation, Error *error);
// Marks a run that its caller leaves unfinished as stopped.
void recording_abandon(slurry_simulation *simulation);
