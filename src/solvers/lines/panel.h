// A solve along lines, as it works through them. Private to this folder, and local.
//
// A register holds a bundle of lines, and a panel is a few bundles that are swept together while they are in cache.
// Without a current most panels lie in open water, where all lines share one factorisation and nothing is divided.
#pragma once

#include "core/memory.h"
#include "solvers/lines.h"
#include "solvers/lines/segment.h"
#include "solvers/rank_line.h"

#include <stdlib.h>

// In bundles. Along x a panel is a transposed copy, just wide enough to hide the latency of the recurrence.
enum { WIDEST_PANEL = 16, TRANSPOSED_PANEL = 4, TRANSPOSED_LINES = TRANSPOSED_PANEL * LANES };

typedef struct {
    real inverse, lower, upper;
} CommonFactors;

typedef struct {
    void *memory;
    size_t bytes;
} Scratch;

struct Lines {
    const Block *block;
    RankLine columns[3]; // for the axes that are cut
    Scratch common, uppers, values, apertures, sinks, speeds, segments[2], outsides[2], prefixes;
};

// One solve on this rank.
typedef struct {
    Lines *lines;
    const LineSystem *system;
    real *values;
    Box box;            // the unknowns
    int64_t first, end; // along the lines, within the rank's box
    bool is_ring;
    real mirror[2];              // the LineEnd where this rank has one, and otherwise 0
    const CommonFactors *common; // by row, for open water
    Wide *uppers;                // by row and bundle, for the other panels
    Segment *segments;           // by bundle, as is the next, if the lines are cut
    Outside *outsides;
} Solve;

typedef struct {
    real *values;
    const float *apertures, *sinks; // NULL where they make no difference
    ptrdiff_t stride;               // along the lines
    int64_t width;
    const real *speeds; // and `back`, as in LineCurrent
    ptrdiff_t back;
    WideMask unknown[WIDEST_PANEL];
} Panel;

typedef enum { CONDENSE, FINISH, SOLVE_WHOLE } Task;

// The contents are lost when it grows.
static inline void *scratch_reserve(Scratch *buffer, int64_t count, size_t size) {
    if (!buffer->memory || buffer->bytes < (size_t)count * size) {
        free(buffer->memory);
        *buffer = (Scratch){memory_allocate((size_t)count, size), (size_t)count * size};
    }
    return buffer->memory;
}

// elimination.c
const CommonFactors *panel_factor_open_water(const Solve *solve);
// `number` is that of the panel's first bundle.
void panel_work(Solve solve, Panel panel, int64_t number, Task task);

// panels.c. Does the task on every panel of the rank.
void panels_sweep(const Solve *solve, Task task);
