// The working precision. Time, coordinates and global sums are double in both builds.
#pragma once

#include <float.h>

#ifdef SLURRY_SINGLE
typedef float real;
#define REAL_BYTES 4
#define REAL_EPSILON FLT_EPSILON
#define REAL_NAME "single"
#else
typedef double real;
#define REAL_BYTES 8
#define REAL_EPSILON DBL_EPSILON
#define REAL_NAME "double"
#endif

// A kernel body. Inlining it with constant `dim` and `axis` gives each case its own vector code.
#define KERNEL static inline __attribute__((always_inline))

#define LENGTH(array) ((int)(sizeof(array) / sizeof((array)[0])))
