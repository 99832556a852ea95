// Exponentials and powers of a register, to a few units in the last place. Unless they say so, they handle no
// infinities or NaN.
#pragma once

#include "core/simd.h"

#include <math.h>

enum { FRACTION_BITS = REAL_BYTES == 8 ? 52 : 23 };

// The bits of a register, for arithmetic that wraps.
#if REAL_BYTES == 8
typedef uint64_t WideBits __attribute__((vector_size(SIMD_BYTES)));
#else
typedef uint32_t WideBits __attribute__((vector_size(SIMD_BYTES)));
#endif

// Adding this rounds a number to a whole one, which is then in the low bits.
static const real ROUNDER = (real)(3LL << (FRACTION_BITS - 1));

static const real EXP_TAIL_RANGE = 0.35F;

// (exp(x) - 1 - x) / x^2, for |x| up to EXP_TAIL_RANGE.
KERNEL Wide wide_exp_tail(Wide x) {
    static const double TERMS[] = {1. / 2,       1. / 6,        1. / 24,        1. / 120,
                                   1. / 720,     1. / 5040,     1. / 40320,     1. / 362880,
                                   1. / 3628800, 1. / 39916800, 1. / 479001600, 1. / 6227020800};
    const Wide square = x * x;
    Wide even = {0}, odd = {0};
#pragma GCC unroll 6
    for (int i = (REAL_BYTES == 8 ? LENGTH(TERMS) : 6) - 2; i >= 0; i -= 2) {
        even = even * square + (real)TERMS[i];
        odd = odd * square + (real)TERMS[i + 1];
    }
    return even + x * odd;
}

// Writes exp(x) as 2^n (1 + the result), with n in the place of a number's exponent. |x| is at most 80.
KERNEL Wide wide_exp_parts(Wide x, WideBits *shifted_power) {
    const real short_log = 0.693359375F, rest_of_log = (real)-2.1219444005469058e-4; // of 2
    const Wide rounded = x * (real)M_LOG2E + ROUNDER, power = rounded - ROUNDER;
    const Wide rest = x - power * short_log - power * rest_of_log;
    *shifted_power = (WideBits)rounded << FRACTION_BITS;
    return rest + rest * rest * wide_exp_tail(rest);
}

// Arguments beyond 80 either way count as that.
KERNEL Wide wide_exp(Wide x) {
    WideBits power;
    const Wide fraction = 1 + wide_exp_parts(wide_min(wide_fill(80), wide_max(wide_fill(-80), x)), &power);
    return (Wide)((WideBits)fraction + power);
}

// exp(x) - 1, likewise. It keeps the digits of a small x, and a NaN.
KERNEL Wide wide_expm1(Wide x) {
    WideBits power;
    const Wide excess = wide_exp_parts(wide_min(wide_max(x, wide_fill(-80)), wide_fill(80)), &power);
    const Wide scale = (Wide)((WideBits)wide_fill(1) + power);
    return scale * excess + (scale - 1);
}

// The n for which |x| / 2^n is nearest to 1.
KERNEL WideMask wide_nearest_power(Wide x) {
    return ((WideMask)wide_abs(x) - (WideMask)wide_fill((real)M_SQRT1_2)) >> FRACTION_BITS;
}

// log(2^power m) for an m near 1, from s = (m - 1) / (m + 1): log(m) = 2 atanh(s).
KERNEL Wide wide_log_of_parts(WideMask power, Wide s) {
    const Wide square = s * s, fourth = square * square;
    Wide even = {0}, odd = {0};
#pragma GCC unroll 5
    for (int i = REAL_BYTES == 8 ? 8 : 4; i >= 0; i -= 2) {
        even = even * fourth + (real)(2. / (2 * i + 1));
        odd = odd * fourth + (real)(2. / (2 * i + 3));
    }
    return s * (even + square * odd) + ((Wide)(power + (WideMask)wide_fill(ROUNDER)) - ROUNDER) * (real)M_LN2;
}

// Of a positive number. Zero counts as tiny.
KERNEL Wide wide_log(Wide x) {
    const WideMask power = wide_nearest_power(x);
    const Wide fraction = (Wide)((WideBits)x - ((WideBits)power << FRACTION_BITS));
    return wide_log_of_parts(power, (fraction - 1) / (fraction + 1));
}

// log(1 + x), for x above -1. It keeps the digits of a small x, and gives NaN for one that is not finite.
KERNEL Wide wide_log1p(Wide x) {
    const WideMask power = wide_nearest_power(1 + x);
    const Wide scale = (Wide)((WideBits)wide_fill(1) - ((WideBits)power << FRACTION_BITS));
    const Wide excess = x * scale + (scale - 1);
    return wide_log_of_parts(power, excess / (excess + 2));
}

KERNEL Wide wide_power(Wide base, Wide exponent) {
    return wide_exp(exponent * wide_log(base));
}
