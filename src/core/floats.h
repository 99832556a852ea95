// One register of floats or of 32-bit integers in either build, for work that needs no more.
#pragma once

#include "core/simd.h"

// `Floats` and `Ints` may be loaded from any address.
typedef float Floats __attribute__((vector_size(SIMD_BYTES), aligned(sizeof(float))));
typedef int32_t Ints __attribute__((vector_size(SIMD_BYTES), aligned(sizeof(int32_t))));
typedef int32_t FloatsMask __attribute__((vector_size(SIMD_BYTES)));

KERNEL Floats floats_load(const float *address) {
    return *(const Floats *)address;
}

KERNEL void floats_store(float *address, Floats value) {
    *(Floats *)address = value;
}

// FLOAT_LANES_FROM(n) lists a register's worth of lanes: n, n + 1, ...
#if SIMD_BYTES == 16
#define FLOAT_LANES_FROM(n) FOUR_FROM(n)
#elif SIMD_BYTES == 32
#define FLOAT_LANES_FROM(n) FOUR_FROM(n), FOUR_FROM((n) + 4)
#else
#define FLOAT_LANES_FROM(n) FOUR_FROM(n), FOUR_FROM((n) + 4), FOUR_FROM((n) + 8), FOUR_FROM((n) + 12)
#endif

// Each lane's neighbour in a row of registers.
KERNEL Floats floats_previous(Floats before, Floats here) {
    return __builtin_shufflevector(before, here, FLOAT_LANES_FROM(FLOAT_LANES - 1));
}

KERNEL Floats floats_next(Floats here, Floats after) {
    return __builtin_shufflevector(here, after, FLOAT_LANES_FROM(1));
}

KERNEL Floats floats_select(FloatsMask mask, Floats chosen, Floats otherwise) {
    return (Floats)(((FloatsMask)chosen & mask) | ((FloatsMask)otherwise & ~mask));
}

// Selects the first `count` lanes.
KERNEL FloatsMask floats_first(int64_t count) {
    return (FloatsMask){FLOAT_LANES_FROM(0)} < (int32_t)(count < FLOAT_LANES ? count : FLOAT_LANES);
}

// values[offsets], where the offsets are below `registers` * FLOAT_LANES, and that many values can be read.
KERNEL Floats floats_pick(const float *values, Ints offsets, int registers) {
#if defined(__AVX512F__)
    return registers == 1
               ? _mm512_permutexvar_ps((__m512i)offsets, floats_load(values))
               : _mm512_permutex2var_ps(floats_load(values), (__m512i)offsets, floats_load(values + FLOAT_LANES));
#elif defined(__AVX2__)
    const Floats low = _mm256_permutevar8x32_ps(floats_load(values), (__m256i)offsets);
    return registers == 1
               ? low
               : floats_select(offsets < FLOAT_LANES, low,
                               _mm256_permutevar8x32_ps(floats_load(values + FLOAT_LANES), (__m256i)offsets));
#else
    (void)registers;
    Floats picked = {0};
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        picked[lane] = values[offsets[lane]];
    return picked;
#endif
}

KERNEL unsigned floats_bits(FloatsMask mask) {
#if defined(__AVX512DQ__)
    return _mm512_movepi32_mask((__m512i)mask);
#elif defined(__AVX__) && !defined(__AVX512F__)
    return (unsigned)_mm256_movemask_ps((__m256)mask);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < FLOAT_LANES; lane++)
        bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
#endif
}

// Writes the lanes whose bits are set one after another, and returns how many. It may write a whole register.
KERNEL int ints_pack(int32_t *packed, Ints values, unsigned chosen) {
#if defined(__AVX512F__)
    *(Ints *)packed = (Ints)_mm512_mask_compress_epi32((__m512i)values, (__mmask16)chosen, (__m512i)values);
#else
    for (int lane = 0; lane < FLOAT_LANES; packed += chosen >> lane++ & 1)
        *packed = values[lane];
#endif
    return __builtin_popcount(chosen);
}
