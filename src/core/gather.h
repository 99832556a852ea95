// Records that lie anywhere in an array, as registers with one record in each lane, and back.
#pragma once

#include "core/memory.h"
#include "core/simd.h"

#include <stdlib.h>

#define OCT_LANES_FROM(n) FOUR_FROM(n), FOUR_FROM((n) + 4)

// Lane i of part c is entry c of the eight reals that start `stride` * rows[i] bytes after `first`.
KERNEL void gather_octs(const void *first, size_t stride, const int32_t rows[LANES], Wide parts[8]) {
    const char *bytes = first;
    Wide joined[8];
#pragma GCC unroll 8
    for (int64_t i = 0; i < 8; i++)
#if LANES == 16
        joined[i] = __builtin_shufflevector(*(const OctUnaligned *)(bytes + stride * rows[2 * i]),
                                            *(const OctUnaligned *)(bytes + stride * rows[2 * i + 1]),
                                            OCT_LANES_FROM(0), OCT_LANES_FROM(8));
#else
        joined[i] = wide_load_unaligned((const real *)(bytes + stride * rows[i * LANES / 8]) + i * LANES % 8);
#endif
    wide_load_records(joined, 8, parts);
}

// The way back, for an array of octs: adds `sign` times each lane's record to the one that it lists.
KERNEL void add_to_octs(Oct octs[], const int32_t rows[LANES], real sign, const Wide parts[8]) {
    Wide joined[8];
    wide_store_records(joined, 8, parts);
#pragma GCC unroll 8
    for (int64_t i = 0; i < 8; i++) {
#if LANES == 16
        octs[rows[2 * i]] += sign * __builtin_shufflevector(joined[i], joined[i], OCT_LANES_FROM(0));
        octs[rows[2 * i + 1]] += sign * __builtin_shufflevector(joined[i], joined[i], OCT_LANES_FROM(8));
#else
        ((Wide *)&octs[rows[i * LANES / 8]])[i % (8 / LANES)] += sign * joined[i];
#endif
    }
}

// Register `part` of the listed quads, one after another.
KERNEL Wide join_quads(const Quad quads[], const int32_t rows[LANES], int64_t part) {
#if LANES == 16
    const int32_t *four = rows + 4 * part;
    return __builtin_shufflevector(__builtin_shufflevector(quads[four[0]], quads[four[1]], OCT_LANES_FROM(0)),
                                   __builtin_shufflevector(quads[four[2]], quads[four[3]], OCT_LANES_FROM(0)),
                                   OCT_LANES_FROM(0), OCT_LANES_FROM(8));
#elif LANES == 8
    return __builtin_shufflevector(quads[rows[2 * part]], quads[rows[2 * part + 1]], OCT_LANES_FROM(0));
#else
    return wide_load((const real *)&quads[rows[part * LANES / 4]] + part * LANES % 4);
#endif
}

KERNEL void gather_quads(const Quad quads[], const int32_t rows[LANES], Wide parts[4]) {
    Wide joined[4];
#pragma GCC unroll 4
    for (int part = 0; part < 4; part++)
        joined[part] = join_quads(quads, rows, part);
    wide_load_records(joined, 4, parts);
}

KERNEL void scatter_quads(Quad quads[], const int32_t rows[LANES], const Wide parts[4]) {
    Quad joined[LANES];
    wide_store_quads(joined, parts);
    __asm__("" : "+r"(rows)); // or the compiler would spill all the addresses of an earlier gather, to keep them
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        quads[rows[lane]] = joined[lane];
}

// As memory_reserve(), but on a register boundary. The contents are not kept.
static inline void *registers_reserve(void *array, size_t *capacity, size_t needed, size_t size) {
    if (array && needed <= *capacity)
        return array;
    free(array);
    *capacity = needed + needed / 2 + 1;
    return memory_set_aside(*capacity, size);
}
