// For `check`. Some faults show only once the models have their first state: particles that overlap or find no room, a
// joint that starts past its limits, an inflow that obstacles seal off. So a case that is small enough is started as a
// run would start it, on one rank and without any output.
#pragma once

#include "sim/case.h"

// Collective. `initial` is the file to inherit from, or empty. On rank 0 `is_too_large` tells if nothing was tried.
bool rehearsal_check(Case *loaded, Team *team, const char *initial, bool *is_too_large, Error *error);
