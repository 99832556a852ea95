// Particles that the constraints of several ranks act on. Each of n such ranks solves with a copy that has 1/n of the
// mass, and after each sweep the copies take their mean, which keeps momentum and the solution (mass splitting: Tonge,
// Benevolenski and Voroshilov 2012). Local unless marked.
#pragma once

#include "particles/store/store.h"

typedef struct Sharing Sharing;

// Adds a ghosted column, `home`, to a store without rows.
Sharing *sharing_create(Store *store);
void sharing_destroy(Sharing *sharing);

// A plan is made by these four in their order. The first comes before the ghosts are gathered, and the second after.
void sharing_label(Sharing *sharing);
void sharing_find_copies(Sharing *sharing);
// Returns the one row that stands for all periodic images of a particle here, which is its own if this rank has it.
int32_t sharing_use(Sharing *sharing, int32_t row);
// Collective.
void sharing_agree(Sharing *sharing);

// For a ghost that is appended by other means, before the copies are found.
void sharing_label_ghost(Sharing *sharing, int32_t ghost, int owner, int32_t owners_row);

// For each row and ghost, the number of ranks that hold a copy. Its owner always does.
const int32_t *sharing_holders(const Sharing *sharing);
// Collective, with one exchange. `records` has `width` reals for each row and ghost. Every copy gets the same bits.
void sharing_average(Sharing *sharing, real *records, int width);
void sharing_add_up(Sharing *sharing, real *records, int width);
