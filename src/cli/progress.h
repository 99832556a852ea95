// How far a run has come: a bar on a terminal, and a plain line now and then in a log.
#pragma once

#include "slurry.h"

typedef struct {
    FILE *stream;
    bool on_terminal, shown;
    double started, next_due; // wall seconds
    double first_fraction;    // of a resumed run
} ProgressDisplay;

ProgressDisplay progress_start(FILE *stream, slurry_progress first);
void progress_update(ProgressDisplay *display, slurry_progress progress);
// Leaves the cursor on a fresh line.
void progress_end(const ProgressDisplay *display);
