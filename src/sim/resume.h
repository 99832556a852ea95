// Whether a case may go on from where an earlier run stopped. Local.
#pragma once

#include "sim/case.h"

// Refuses, by key, a change that the earlier state does not survive. `earlier` is a filled-in case, kept in `source`.
bool resume_check_case(const Case *present, const char *earlier, const char *source, Error *error);

// Refuses an end that the run has passed.
bool resume_check_end(const Clock *clock, Error *error);
