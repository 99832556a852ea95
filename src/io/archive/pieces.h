// Arrays go to and from files in pieces, which stay in cache and far below MPI's limit of 2 GB a transfer.
#pragma once

#include "domain/box.h"

#include <hdf5.h>

enum { PIECE_CELLS = 1 << 17 };

// A box cut into runs of whole layers or, if those are too large, of whole rows or parts of a row.
typedef struct {
    Box box;
    int64_t extent[3], along[3], count;
    int64_t cells; // in the largest
} Pieces;

// The values of a dataset [n] from `first` on.
static inline Box box_of_run(int64_t first, int64_t count) {
    return (Box){{first, 0, 0}, {first + count, 1, 1}};
}

Pieces pieces_of(Box box, int64_t most_cells);
// Empty past the last.
Box pieces_at(const Pieces *pieces, int64_t index);

// The dataspace of a dataset [nx], [ny,nx], [nz,ny,nx] or [nz,ny,nx,components] with a piece of it selected, to be
// closed.
hid_t piece_select(hid_t dataset, Box piece);
// A dataspace in memory for that selection, to be closed.
hid_t piece_in_memory(hid_t selection);

// A dataset's checksum is the sum of these over its pieces, however it is cut. `whole` starts at zero.
uint64_t piece_checksum(Box whole, Box piece, const void *values, size_t value_bytes);
