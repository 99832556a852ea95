#include "io/archive/pieces.h"

#include "core/random.h"
#include "core/real.h"

Pieces pieces_of(Box box, int64_t most_cells) {
    Pieces pieces = {.box = box, .count = box_volume(box) > 0, .cells = 1};
    for (int axis = 0; axis < 3 && pieces.count; axis++) {
        const int64_t extent = box_extent(box, axis), room = most_cells / pieces.cells;
        pieces.extent[axis] = extent < room ? extent : room;
        pieces.along[axis] = (extent + pieces.extent[axis] - 1) / pieces.extent[axis];
        pieces.count *= pieces.along[axis];
        pieces.cells *= pieces.extent[axis];
    }
    return pieces;
}

Box pieces_at(const Pieces *pieces, int64_t index) {
    Box piece = {0};
    if (index >= pieces->count)
        return piece;
    for (int axis = 0; axis < 3; axis++) {
        piece.low[axis] = pieces->box.low[axis] + index % pieces->along[axis] * pieces->extent[axis];
        piece.high[axis] = piece.low[axis] + pieces->extent[axis];
        index /= pieces->along[axis];
    }
    return box_intersection(piece, pieces->box);
}

hid_t piece_select(hid_t dataset, Box piece) {
    const hid_t space = H5Dget_space(dataset);
    hsize_t start[H5S_MAX_RANK] = {0}, count[H5S_MAX_RANK] = {0};
    const int rank = H5Sget_simple_extent_dims(space, count, NULL), axes = rank < 3 ? rank : 3;
    for (int axis = 0; axis < axes; axis++) {
        start[axes - 1 - axis] = (hsize_t)piece.low[axis];
        count[axes - 1 - axis] = (hsize_t)box_extent(piece, axis);
    }
    if (box_volume(piece) > 0)
        H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, count, NULL);
    else
        H5Sselect_none(space);
    return space;
}

hid_t piece_in_memory(hid_t selection) {
    return H5Screate_simple(1, &(hsize_t){(hsize_t)H5Sget_select_npoints(selection)}, NULL);
}

// The mixing is one to one, so a change to any single value changes the sum.
KERNEL uint64_t row_checksum(const char *values, uint64_t first, int64_t length, size_t value_bytes) {
    uint64_t sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < length; i++) {
        const uint64_t bits = value_bytes == 8   ? ((const uint64_t *)values)[i]
                              : value_bytes == 4 ? ((const uint32_t *)values)[i]
                                                 : (uint8_t)values[i];
        sum += random_mix(bits + (first + (uint64_t)i + 1) * RANDOM_INCREMENT);
    }
    return sum;
}

uint64_t piece_checksum(Box whole, Box piece, const void *values, size_t value_bytes) {
    const int64_t length = box_extent(piece, 0);
    const char *row = values;
    uint64_t sum = 0;
    for (int64_t k = piece.low[2]; k < piece.high[2]; k++)
        for (int64_t j = piece.low[1]; j < piece.high[1]; j++, row += (size_t)length * value_bytes) {
            const uint64_t first = (uint64_t)((k * whole.high[1] + j) * whole.high[0] + piece.low[0]);
            sum += value_bytes == 8   ? row_checksum(row, first, length, 8)
                   : value_bytes == 4 ? row_checksum(row, first, length, 4)
                                      : row_checksum(row, first, length, 1);
        }
    return sum;
}
