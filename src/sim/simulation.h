// What a simulation is made of. Private to this folder; every function is collective.
#pragma once

#include "sim/case.h"
#include "sim/ensemble.h"
#include "sim/folder.h"
#include "sim/report.h"
#include "sim/steady.h"

struct slurry_simulation {
    Team team;
    Case source;
    char *case_text; // filled in
    Folder folder;
    Ensemble ensemble;
    Buffer notes; // a line on each thing that the user should know
    Clock clock;
    Steadiness steadiness;
    Output output;
    Report report;
    Saving saving;
    State state;          // what checkpoints hold beside the model's
    int64_t saved_step;   // that of the newest checkpoint; -1 if there is none
    int64_t saved_at_end; // whether the run ended there
    Error outcome;        // a failure or a stop
};

// startup.c. Takes a loaded case to its first state, new or resumed, with the output ready to go on from there.
// Everything that can refuse the run comes before anything on disk is touched.
bool simulation_start(slurry_simulation *simulation, const slurry_output *output, Error *error);
