// The memory of contacts, from which the solver starts. Local.
#pragma once

#include "rigid/world.h"

// A body's contacts in the last pass.
typedef struct {
    const Contact *first, *end;
} Memory;

// Gives the table links, and returns their strip of Contact.
Strip *recall_declare(Columns *rows);
// The one with a partner, now `apart`, if the two have moved by less than `allowance` since it was found; else NULL.
const Contact *recall_resting(Memory memory, uint64_t partner, Vector apart, double allowance);
// Each earlier force of a body goes to the nearest present point that has the same partner and faces the same way. A
// contact that is kept has its own.
void recall_forces(Contact present[], int64_t present_count, Memory memory);
// Puts the points that are likely to act first, as the solver passes over those that act in none of its lanes.
void recall_order_points(Contact *contact);
