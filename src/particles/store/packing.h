// Rows, with their links, on their way to another rank. Local.
#pragma once

#include "core/columns.h"
#include "domain/post.h"

// Adds a row to the parcel for a rank. A ghost is only the strips that are ghosted.
void packing_write(const Columns *table, int64_t row, bool is_ghost, Post *post, int rank);
// Adds all the rows of a parcel to the table's own, or to its ghosts.
void packing_read(Columns *table, const Parcel *parcel, bool are_ghosts);
