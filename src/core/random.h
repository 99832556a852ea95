// Random numbers that are a function of a seed and an index, so that they do not depend on the layout or on the order
// in which they are drawn.
#pragma once

#include <stdint.h>

// 2^64 over the golden ratio.
static const uint64_t RANDOM_INCREMENT = 0x9e3779b97f4a7c15U;

// Scatters the bits, as in the SplitMix64 generator.
static inline uint64_t random_mix(uint64_t bits) {
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

// Turns a name into bits.
static inline uint64_t random_key(const char *name) {
    uint64_t key = 0;
    for (; *name; name++)
        key = random_mix(key + RANDOM_INCREMENT + (unsigned char)*name);
    return key;
}

// Uniform in [0, 1).
static inline double random_uniform(uint64_t seed, uint64_t index) {
    return (double)(random_mix(random_mix(seed) + (index + 1) * RANDOM_INCREMENT) >> 11) * 0x1p-53;
}
