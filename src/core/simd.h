// One register of reals, as wide as the target allows. Arithmetic uses the ordinary operators.
#pragma once

#include "core/real.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#ifdef __SSE2__
#include <immintrin.h>
#endif

#if defined(__AVX512F__)
#define SIMD_BYTES 64
#elif defined(__AVX__)
#define SIMD_BYTES 32
#else
#define SIMD_BYTES 16
#endif
#define LANES (SIMD_BYTES / REAL_BYTES)

typedef real Wide __attribute__((vector_size(SIMD_BYTES)));
typedef real WideUnaligned __attribute__((vector_size(SIMD_BYTES), aligned(REAL_BYTES)));
typedef __typeof__((Wide){0} < (Wide){0}) WideMask;

// Of a register of floats, in either build; see floats.h.
enum { FLOAT_LANES = SIMD_BYTES / sizeof(float) };

// EACH_PAIR(f) lists f(0), f(1), ... for every pair of lanes.
#if LANES == 2
#define EACH_PAIR(f) f(0)
#elif LANES == 4
#define EACH_PAIR(f) f(0), f(1)
#elif LANES == 8
#define EACH_PAIR(f) f(0), f(1), f(2), f(3)
#else
#define EACH_PAIR(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#endif
#define PAIR_IN_ORDER(p) 2 * (p), 2 * (p) + 1
#define PAIR_SWAPPED(p) 2 * (p) + 1, 2 * (p)
#define PAIR_SIGNS(p) -1, 1
#define PAIR_ZIP_LOW(p) (p), LANES + (p)
#define PAIR_ZIP_HIGH(p) LANES / 2 + (p), LANES + LANES / 2 + (p)
#define PAIR_EVENS(p) 4 * (p), 4 * (p) + 2
#define PAIR_ODDS(p) 4 * (p) + 1, 4 * (p) + 3
#define FOUR_FROM(n) (n), (n) + 1, (n) + 2, (n) + 3

// Three registers as three arrays of reals.
#define WIDE_ARRAYS(wides) ((real *[3]){(real *)&(wides)[0], (real *)&(wides)[1], (real *)&(wides)[2]})

// Subtracting zero, unlike adding it, keeps the sign of -0 and so costs nothing.
KERNEL Wide wide_fill(real value) {
    return value - (Wide){0};
}

// `address` is a multiple of SIMD_BYTES.
KERNEL Wide wide_load(const real *address) {
    return *(const Wide *)address;
}

KERNEL Wide wide_load_unaligned(const real *address) {
    return *(const WideUnaligned *)address;
}

KERNEL void wide_store(real *address, Wide value) {
    *(Wide *)address = value;
}

KERNEL void wide_store_unaligned(real *address, Wide value) {
    *(WideUnaligned *)address = value;
}

// As many floats as a register has reals, at any address.
typedef float NarrowFloats __attribute__((vector_size(LANES * sizeof(float)), aligned(sizeof(float))));

KERNEL Wide wide_load_floats(const float *address) {
#if LANES == 8 && REAL_BYTES == 8
    return _mm512_cvtps_pd(_mm256_loadu_ps(address)); // GCC would convert each half, and join them in memory
#else
    return __builtin_convertvector(*(const NarrowFloats *)address, Wide);
#endif
}

KERNEL void wide_store_floats(float *address, Wide value) {
    *(NarrowFloats *)address = __builtin_convertvector(value, NarrowFloats);
}

KERNEL void wide_unzip(Wide low, Wide high, Wide *evens, Wide *odds) {
    *evens = __builtin_shufflevector(low, high, EACH_PAIR(PAIR_EVENS));
    *odds = __builtin_shufflevector(low, high, EACH_PAIR(PAIR_ODDS));
}

KERNEL void wide_zip(Wide evens, Wide odds, Wide *low, Wide *high) {
    *low = __builtin_shufflevector(evens, odds, EACH_PAIR(PAIR_ZIP_LOW));
    *high = __builtin_shufflevector(evens, odds, EACH_PAIR(PAIR_ZIP_HIGH));
}

// Fills a register with the pairs of neighbours that start at LANES / 2 offsets.
KERNEL Wide wide_load_pairs(const real *values, const ptrdiff_t offsets[]) {
#if REAL_BYTES == 4
    typedef double Pair __attribute__((aligned(REAL_BYTES), may_alias));
    double pairs __attribute__((vector_size(SIMD_BYTES))) = {0};
#pragma GCC unroll 8
    for (int pair = 0; pair < LANES / 2; pair++)
        pairs[pair] = *(const Pair *)(values + offsets[pair]);
    return (Wide)pairs;
#elif LANES == 8
    return _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_loadu2_m128d(values + offsets[1], values + offsets[0])),
                              _mm256_loadu2_m128d(values + offsets[3], values + offsets[2]), 1);
#elif LANES == 4
    return _mm256_loadu2_m128d(values + offsets[1], values + offsets[0]);
#else
    return wide_load_unaligned(values + offsets[0]);
#endif
}

// Gives each lane the value at its offset and the one after it, in about half the time of a single gather.
KERNEL void wide_gather_neighbours(const real *values, const ptrdiff_t offsets[LANES], Wide *first, Wide *second) {
    wide_unzip(wide_load_pairs(values, offsets), wide_load_pairs(values, offsets + LANES / 2), first, second);
}

// Selects the first `count` lanes.
KERNEL WideMask wide_first(int64_t count) {
    return (Wide){EACH_PAIR(PAIR_IN_ORDER)} < (real)count;
}

// Zeroes the lanes outside the mask, whatever they held.
KERNEL Wide wide_keep(Wide value, WideMask mask) {
    return (Wide)((WideMask)value & mask);
}

KERNEL Wide wide_select(WideMask mask, Wide chosen, Wide otherwise) {
    return (Wide)(((WideMask)chosen & mask) | ((WideMask)otherwise & ~mask));
}

// X86(name, ...) is that instruction for registers of reals, where there is one.
#if defined(__AVX512F__) && REAL_BYTES == 8
#define X86(name, ...) _mm512_##name##_pd(__VA_ARGS__)
#elif defined(__AVX512F__)
#define X86(name, ...) _mm512_##name##_ps(__VA_ARGS__)
#elif defined(__AVX__) && REAL_BYTES == 8
#define X86(name, ...) _mm256_##name##_pd(__VA_ARGS__)
#elif defined(__AVX__)
#define X86(name, ...) _mm256_##name##_ps(__VA_ARGS__)
#elif defined(__SSE2__) && REAL_BYTES == 8
#define X86(name, ...) _mm_##name##_pd(__VA_ARGS__)
#elif defined(__SSE2__)
#define X86(name, ...) _mm_##name##_ps(__VA_ARGS__)
#endif

// A NaN in `b` is passed over. Compilers do not find the instruction that does just this.
KERNEL Wide wide_max(Wide a, Wide b) {
#ifdef X86
    return X86(max, b, a);
#else
    return wide_select(b > a, b, a);
#endif
}

KERNEL Wide wide_min(Wide a, Wide b) {
#ifdef X86
    return X86(min, b, a);
#else
    return wide_select(b < a, b, a);
#endif
}

KERNEL Wide wide_sqrt(Wide value) {
#ifdef X86
    return X86(sqrt, value);
#else
#pragma omp simd
    for (int lane = 0; lane < LANES; lane++)
        value[lane] = REAL_BYTES == 4 ? __builtin_sqrtf((float)value[lane]) : (real)__builtin_sqrt(value[lane]);
    return value;
#endif
}

KERNEL Wide wide_abs(Wide value) {
    return (Wide)((WideMask)value & ~(WideMask)(-(Wide){0}));
}

KERNEL double wide_sum(Wide value) {
    double sum = 0;
    for (int lane = 0; lane < LANES; lane++)
        sum += value[lane];
    return sum;
}

KERNEL double wide_largest(Wide value) {
    double largest = value[0];
    for (int lane = 1; lane < LANES; lane++)
        largest = value[lane] > largest ? value[lane] : largest;
    return largest;
}

// A bit for each lane, with the first lowest.
KERNEL unsigned wide_bits(WideMask mask) {
#if defined(__AVX512DQ__)
    return REAL_BYTES == 4 ? _mm512_movepi32_mask((__m512i)mask) : _mm512_movepi64_mask((__m512i)mask);
#elif defined(X86) && !defined(__AVX512F__)
    return (unsigned)X86(movemask, (Wide)mask);
#else
    unsigned bits = 0;
    for (int lane = 0; lane < LANES; lane++)
        bits |= (unsigned)(mask[lane] & 1) << lane;
    return bits;
#endif
}

KERNEL bool wide_all(WideMask mask) {
    return wide_bits(mask) == (1U << LANES) - 1;
}

// Four or eight reals that belong together, such as a vector and a number. Kernels gather whole records, and then part
// them into registers with one in each lane.
typedef real Quad __attribute__((vector_size(4 * REAL_BYTES)));
typedef real Oct __attribute__((vector_size(8 * REAL_BYTES)));
typedef real QuadUnaligned __attribute__((vector_size(sizeof(Quad)), aligned(REAL_BYTES)));
typedef real OctUnaligned __attribute__((vector_size(sizeof(Oct)), aligned(REAL_BYTES), may_alias));

// Records of `width` reals, a power of two up to 16, become as many registers: lane i of part c is entry c of record i.
KERNEL void wide_load_records(const void *records, int width, Wide parts[]) {
    Wide before[16];
#pragma GCC unroll 16
    for (int i = 0; i < width; i++)
        parts[i] = ((const WideUnaligned *)records)[i];
#pragma GCC unroll 4
    for (int round = 1; round < width; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < width; i++)
            before[i] = parts[i];
#pragma GCC unroll 8
        for (int64_t i = 0; i < width / 2; i++)
            wide_unzip(before[2 * i], before[2 * i + 1], &parts[i], &parts[i + width / 2]);
    }
}

KERNEL void wide_store_records(void *records, int width, const Wide parts[]) {
    Wide before[16], after[16];
#pragma GCC unroll 16
    for (int i = 0; i < width; i++)
        after[i] = parts[i];
#pragma GCC unroll 4
    for (int round = 1; round < width; round *= 2) {
#pragma GCC unroll 16
        for (int i = 0; i < width; i++)
            before[i] = after[i];
#pragma GCC unroll 8
        for (int64_t i = 0; i < width / 2; i++)
            wide_zip(before[i], before[i + width / 2], &after[2 * i], &after[2 * i + 1]);
    }
#pragma GCC unroll 16
    for (int i = 0; i < width; i++)
        ((WideUnaligned *)records)[i] = after[i];
}

KERNEL void wide_load_quads(const Quad quads[LANES], Wide parts[4]) {
    wide_load_records(quads, 4, parts);
}

KERNEL void wide_store_quads(Quad quads[LANES], const Wide parts[4]) {
    wide_store_records(quads, 4, parts);
}

// Register `part` of a row in which a quad repeats.
KERNEL Wide wide_repeat(const Quad *quad, int part) {
#if LANES == 16
    return (void)part, _mm512_broadcast_f32x4(*quad);
#elif LANES == 8 && REAL_BYTES == 8
    return (void)part, _mm512_broadcast_f64x4(*quad);
#elif LANES == 8
    return (void)part, _mm256_broadcast_ps((const __m128 *)quad);
#else
    return wide_load((const real *)quad + part * LANES % 4);
#endif
}

#define PAIR_OF_EVEN_QUADS(p) (p) / 2 * 8 + (p) % 2 * 2, (p) / 2 * 8 + (p) % 2 * 2 + 1
#define PAIR_OF_ODD_QUADS(p) (p) / 2 * 8 + (p) % 2 * 2 + 4, (p) / 2 * 8 + (p) % 2 * 2 + 5

// The registers that a quad needs.
enum { QUAD_PARTS = LANES < 4 ? 4 / LANES : 1 };

// Adds up the quads in each of four rows of QUAD_PARTS registers.
KERNEL void wide_sum_quads(const Wide rows[], Quad sums[4]) {
    Wide partial[4 * QUAD_PARTS];
    for (int i = 0; i < 4 * QUAD_PARTS; i++)
        partial[i] = rows[i];
#if LANES > 4
    for (int64_t count = 2; count >= 16 / LANES; count /= 2)
        for (int64_t i = 0; i < count; i++)
            partial[i] = __builtin_shufflevector(partial[2 * i], partial[2 * i + 1], EACH_PAIR(PAIR_OF_EVEN_QUADS)) +
                         __builtin_shufflevector(partial[2 * i], partial[2 * i + 1], EACH_PAIR(PAIR_OF_ODD_QUADS));
#endif
    for (int i = 0; i < 16 / LANES; i++)
        ((WideUnaligned *)sums)[i] = partial[i];
}

KERNEL Wide wide_dot(const Wide a[3], const Wide b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

KERNEL void wide_cross(const Wide a[3], const Wide b[3], Wide product[3]) {
    product[0] = a[1] * b[2] - a[2] * b[1];
    product[1] = a[2] * b[0] - a[0] * b[2];
    product[2] = a[0] * b[1] - a[1] * b[0];
}

// Reads each pair of lanes as a complex number and multiplies it by i.
KERNEL Wide wide_times_i(Wide value) {
    return __builtin_shufflevector(value, value, EACH_PAIR(PAIR_SWAPPED)) * (Wide){EACH_PAIR(PAIR_SIGNS)};
}

// Transposes a square of registers by log2(LANES) perfect shuffles.
KERNEL void wide_transpose(Wide square[LANES]) {
#pragma GCC unroll 4
    for (int span = 1; span < LANES; span *= 2) {
        Wide zipped[LANES];
#pragma GCC unroll 8
        for (int64_t i = 0; i < LANES / 2; i++)
            wide_zip(square[i], square[i + LANES / 2], &zipped[2 * i], &zipped[2 * i + 1]);
#pragma GCC unroll 16
        for (int i = 0; i < LANES; i++)
            square[i] = zipped[i];
    }
}

// The next whole number of registers.
KERNEL int64_t wide_round_up(int64_t count) {
    return (count + LANES - 1) / LANES * LANES;
}

KERNEL int64_t floats_round_up(int64_t count) {
    return (count + FLOAT_LANES - 1) / FLOAT_LANES * FLOAT_LANES;
}
