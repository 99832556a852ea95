// The forces that a calling program adds to a case. Local.
#pragma once

#include "sim/case.h"

// Checks them against the case's settings, and puts copies into its scene.
bool callbacks_keep(Case *loaded, const slurry_case *source, Error *error);

// Adds their targets to a filled-in case, as a comment, so that no run is resumed without them.
void callbacks_note(const Case *loaded, Buffer *filled);
bool callbacks_check_same(const Case *present, const char *earlier_filled, Error *error);
