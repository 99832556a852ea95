// What the history and the snapshots show of the nodes.
#pragma once

#include "particles/springs/settings.h"

// Local. The first adds columns, and the second comes after population_declare().
struct Display *display_create(Cloth *cloth);
void display_declare(Cloth *cloth);
void display_destroy(struct Display *display);
