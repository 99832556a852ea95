#include "domain/block.h"

#include "core/memory.h"
#include "core/simd.h"

#include <stdlib.h>
#include <string.h>

Block block_create(const Layout *layout, int rank, int halo) {
    Block block = {.layout = *layout, .box = layout_box(layout, rank), .dim = layout->lattice.dim, .halo = halo};
    for (int axis = 0; axis < 3; axis++)
        block.size[axis] = box_extent(block.box, axis);

    // A row's low halo lies at the end of the padding of the row before. Rows are kept off multiples of four registers,
    // which would crowd a column into a few cache sets.
    const int64_t lanes = layout->float_rows ? FLOAT_LANES : LANES;
    const int64_t registers = (block.size[0] + 2 * (int64_t)halo + lanes - 1) / lanes;
    const int64_t halo_z = block.dim == 3 ? halo : 0;
    block.stride[0] = 1;
    block.stride[1] = (registers % 4 == 0 ? registers + 1 : registers) * lanes;
    block.stride[2] = block.stride[1] * (block.size[1] + 2 * (int64_t)halo);
    block.lead = floats_round_up(halo) + halo * block.stride[1] + halo_z * block.stride[2];
    block.length = floats_round_up(halo) + block.stride[2] * (block.size[2] + 2 * halo_z) + 2 * (int64_t)FLOAT_LANES;
    return block;
}

double block_largest_bytes(const Layout *layout, int halo, size_t element_size) {
    return (double)block_create(layout, layout_ranks(layout) - 1, halo).length * (double)element_size;
}

void *block_allocate(const Block *block, size_t element_size) {
    return (char *)memory_allocate((size_t)block->length, element_size) + (size_t)block->lead * element_size;
}

void block_free(const Block *block, void *array, size_t element_size) {
    if (array)
        free((char *)array - (size_t)block->lead * element_size);
}

void block_clear(const Block *block, void *array, size_t element_size) {
    memset((char *)array - (size_t)block->lead * element_size, 0, (size_t)block->length * element_size);
}

void block_copy(const Block *block, const void *from, void *to, size_t element_size) {
    const size_t lead = (size_t)block->lead * element_size;
    memcpy((char *)to - lead, (const char *)from - lead, (size_t)block->length * element_size);
}
