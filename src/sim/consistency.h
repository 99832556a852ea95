// Whether the sections of a case fit together: each key has a model that uses it, and no two things share a name.
// Local.
#pragma once

#include "sim/case.h"

bool consistency_check(const Settings *settings, Error *error);
