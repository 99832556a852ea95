// What a model shows of itself. Snapshots, probes and the history are driven by these lists alone.
#pragma once

#include "core/error.h"
#include "core/real.h"

typedef enum {
    FIELD_STAGGERED = 1, // component `axis` lives on the low face of each cell along that axis
    FIELD_PROBED = 2,    // probes report it, so its halo is kept valid
} FieldFlags;

// Values on the model's cells.
typedef struct {
    const char *name;
    int components; // 1 or 3
    unsigned flags;
    real *arrays[3]; // laid out as the model's block; NULL for a component that is zero everywhere
    // Collective. Brings a derived field up to date, which holds until the next refresh or step; NULL for one that
    // always is. It never changes the trajectory.
    bool (*refresh)(void *model, Error *error);
} Field;

// A column of the history. The value is the same on every rank.
typedef struct {
    const char *name;
    const double *value;
} Monitor;

enum { MAX_FIELDS = 16, MAX_MONITORS = 32 };

typedef struct {
    const struct Block *block;
    int field_count, monitor_count;
    Field fields[MAX_FIELDS];
    Monitor monitors[MAX_MONITORS];
    double pressure_solves, pressure_iterations; // in the timed steps so far
} State;
