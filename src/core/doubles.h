// One register of doubles in either build, for the vectors of the linear solvers. Any address will do.
#pragma once

#include "core/floats.h"

enum { DOUBLE_LANES = SIMD_BYTES / sizeof(double) };

typedef double Doubles __attribute__((vector_size(SIMD_BYTES), aligned(sizeof(double))));
typedef int64_t DoublesMask __attribute__((vector_size(SIMD_BYTES)));
typedef float HalfFloats __attribute__((vector_size(SIMD_BYTES / 2), aligned(sizeof(float))));

KERNEL Doubles doubles_load(const double *address) {
    return *(const Doubles *)address;
}

KERNEL Doubles doubles_widen(HalfFloats values) {
#if SIMD_BYTES == 64
    return _mm512_cvtps_pd(values); // GCC would convert each half, and join them in memory
#elif SIMD_BYTES == 32
    return _mm256_cvtps_pd(values);
#else
    return __builtin_convertvector(values, Doubles);
#endif
}

KERNEL Doubles doubles_load_floats(const float *address) {
    return doubles_widen(*(const HalfFloats *)address);
}

// From entry `i` on of an array of floats or of doubles.
KERNEL Doubles doubles_load_either(const void *array, size_t element_size, int64_t i) {
    return element_size == sizeof(float) ? doubles_load_floats((const float *)array + i)
                                         : doubles_load((const double *)array + i);
}

// Zeroes all but the first `count` lanes, whatever they held.
KERNEL Doubles doubles_keep_first(Doubles value, int64_t count) {
    static const double ORDER[] = {0, 1, 2, 3, 4, 5, 6, 7};
    return count >= DOUBLE_LANES ? value : (Doubles)((DoublesMask)value & (doubles_load(ORDER) < (double)count));
}

// Stores the first `count` lanes at entry `i` of an array of floats or of doubles, and leaves what follows them.
KERNEL void doubles_store_first(void *array, size_t element_size, int64_t i, Doubles value, int64_t count) {
    if (count < DOUBLE_LANES) {
        const DoublesMask is_stored = (DoublesMask)doubles_keep_first((Doubles) ~(DoublesMask){0}, count);
        value = (Doubles)(((DoublesMask)value & is_stored) |
                          ((DoublesMask)doubles_load_either(array, element_size, i) & ~is_stored));
    }
    if (element_size == sizeof(float))
        *(HalfFloats *)((float *)array + i) = __builtin_convertvector(value, HalfFloats);
    else
        *(Doubles *)((double *)array + i) = value;
}

// Adds the two halves of a register of floats.
KERNEL Doubles doubles_fold(Floats values) {
    return doubles_load_floats((const float *)&values) + doubles_load_floats((const float *)&values + DOUBLE_LANES);
}

KERNEL double doubles_sum(Doubles value) {
    double sum = 0;
    for (int lane = 0; lane < DOUBLE_LANES; lane++)
        sum += value[lane];
    return sum;
}
