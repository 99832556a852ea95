// Keeps carried particles in about the order in which the fluid lies in memory. Local.
#pragma once

#include "particles/carried/carrier.h"
#include "particles/population.h"

// For every step; it sorts in one of so many.
void order_keep(Population *population, const Carrier *carrier);
