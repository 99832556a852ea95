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

// Lane i of part c is entry c of the four reals from starts[i] on. The widest registers are filled straight from
// memory, in an order that leaves only cheap shuffles.
KERNEL void gather_fours(const real *const starts[LANES], Wide parts[4]) {
    Wide joined[4];
#if SIMD_BYTES == 64
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++) {
#if LANES == 8
        const real *const *pair = starts + i % 2 + i / 2 * 4;
        joined[i] = _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu_pd(pair[0])), _mm256_loadu_pd(pair[2]), 1);
#else
        joined[i] = _mm512_insertf32x4(_mm512_castps128_ps512(_mm_loadu_ps(starts[i])), _mm_loadu_ps(starts[4 + i]), 1);
        joined[i] = _mm512_insertf32x4(joined[i], _mm_loadu_ps(starts[8 + i]), 2);
        joined[i] = _mm512_insertf32x4(joined[i], _mm_loadu_ps(starts[12 + i]), 3);
#endif
    }
    const Wide low[] = {X86(unpacklo, joined[0], joined[1]), X86(unpacklo, joined[2], joined[3])};
    const Wide high[] = {X86(unpackhi, joined[0], joined[1]), X86(unpackhi, joined[2], joined[3])};
#if LANES == 8
    parts[0] = _mm512_shuffle_f64x2(low[0], low[1], 0x88);
    parts[1] = _mm512_shuffle_f64x2(high[0], high[1], 0x88);
    parts[2] = _mm512_shuffle_f64x2(low[0], low[1], 0xdd);
    parts[3] = _mm512_shuffle_f64x2(high[0], high[1], 0xdd);
#else
    parts[0] = _mm512_shuffle_ps(low[0], low[1], 0x44);
    parts[1] = _mm512_shuffle_ps(low[0], low[1], 0xee);
    parts[2] = _mm512_shuffle_ps(high[0], high[1], 0x44);
    parts[3] = _mm512_shuffle_ps(high[0], high[1], 0xee);
#endif
#else
#pragma GCC unroll 4
    for (int64_t i = 0; i < 4; i++)
#if LANES == 8
        joined[i] = __builtin_shufflevector(*(const QuadUnaligned *)starts[2 * i],
                                            *(const QuadUnaligned *)starts[2 * i + 1], OCT_LANES_FROM(0));
#else
        joined[i] = wide_load_unaligned(starts[i * LANES / 4] + i * LANES % 4);
#endif
    wide_load_records(joined, 4, parts);
#endif
}

KERNEL void gather_quads(const Quad quads[], const int32_t rows[LANES], Wide parts[4]) {
    const real *starts[LANES];
#pragma GCC unroll 16
    for (int lane = 0; lane < LANES; lane++)
        starts[lane] = (const real *)&quads[rows[lane]];
    gather_fours(starts, parts);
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
