// What seeding asks of bodies: how far they reach into each other and into the solids. Local.
#pragma once

#include "particles/seeding/figure.h"
#include "rigid/world.h"

// Gives the population its figures.
void fitting_create(World *world);
void fitting_destroy(struct Fitting *fitting);
