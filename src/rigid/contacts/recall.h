// The memory of contacts, from which the solver starts. Local.
#pragma once

#include "rigid/world.h"

// Gives the table links, and returns their strip of Contact.
Strip *recall_declare(Columns *rows);
// Each earlier force of a body goes to the nearest present point that has the same partner and faces the same way.
void recall_forces(Contact present[], int64_t present_count, const Contact earlier[], int64_t earlier_count);
