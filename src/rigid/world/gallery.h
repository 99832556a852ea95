// What snapshots show of the bodies beyond their columns: their shapes, and their contacts as a set. Local.
#pragma once

#include "rigid/world.h"

// For a population that has been declared.
void gallery_create(World *world);
void gallery_destroy(struct Gallery *gallery);
