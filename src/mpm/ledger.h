// The monitors of each body and of all together. Local; continuum_measure() fills them in.
#pragma once

#include "mpm/mpm.h"

void ledger_declare(Continuum *continuum);
void ledger_destroy(Continuum *continuum);
