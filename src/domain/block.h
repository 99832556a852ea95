// How one rank stores its box of cells: x fastest, with a halo all round. Every array of a block has the same
// indexing, whatever its element type, and a pointer to an array points at the box's first cell.
#pragma once

#include "core/state.h"
#include "domain/layout.h"

#include <stddef.h>

typedef struct Block {
    Layout layout;
    Box box;
    int dim, halo;
    int64_t size[3];     // of the box
    ptrdiff_t stride[3]; // rows start on a register boundary, and can be read in whole registers
    ptrdiff_t lead;      // elements stored before the first cell
    ptrdiff_t length;    // elements stored in all
} Block;

Block block_create(const Layout *layout, int rank, int halo);
// The bytes of one array on the rank with the most cells.
double block_largest_bytes(const Layout *layout, int halo, size_t element_size);

// A zeroed array. Freeing NULL does nothing.
void *block_allocate(const Block *block, size_t element_size);
void block_free(const Block *block, void *array, size_t element_size);
// These cover the halo too.
void block_clear(const Block *block, void *array, size_t element_size);
void block_copy(const Block *block, const void *from, void *to, size_t element_size);

static inline int field_location(const Field *field, int component) {
    return field->flags & FIELD_STAGGERED ? component : CELL_CENTRE;
}

// `cell` is in the lattice's numbering.
static inline ptrdiff_t block_index(const Block *block, const int64_t cell[3]) {
    return (cell[0] - block->box.low[0]) + (cell[1] - block->box.low[1]) * block->stride[1] +
           (cell[2] - block->box.low[2]) * block->stride[2];
}

// Walks the rows of a box in storage order:  for (Row row = row_first(block, box); row.valid; row_next(&row))
typedef struct {
    bool valid;
    int64_t cell[3]; // the row's first cell
    int64_t length;
    ptrdiff_t index; // of that cell
    const Block *block;
    Box box;
} Row;

static inline Row row_first(const Block *block, Box box) {
    return (Row){.valid = box_volume(box) > 0,
                 .cell = {box.low[0], box.low[1], box.low[2]},
                 .length = box_extent(box, 0),
                 .index = block_index(block, box.low),
                 .block = block,
                 .box = box};
}

static inline void row_next(Row *row) {
    row->index += row->block->stride[1];
    if (++row->cell[1] < row->box.high[1])
        return;
    row->index += row->block->stride[2] - (row->cell[1] - row->box.low[1]) * row->block->stride[1];
    row->cell[1] = row->box.low[1];
    row->valid = ++row->cell[2] < row->box.high[2];
}
